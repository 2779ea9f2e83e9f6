//! A member is the server that a client is connected to. It answers reads and fires watches.

mod backlog;
mod clients;
mod copy;
mod lag;
mod role;

use zoolet_protocol::SessionId;

use self::backlog::Backlog;
pub(crate) use self::backlog::{Awaited, Unapplied};
use self::clients::Clients;
pub(crate) use self::clients::DeferredReplies;
pub(crate) use self::copy::DatabaseCopy;
pub use self::lag::Lag;
pub use self::role::Role;
use crate::ids::ConnectionId;
use crate::now::Now;
use crate::sessions::{LocalSessions, Session};
use crate::watches::Watches;

#[derive(Debug)]
pub struct Member {
    pub id: u8,
    pub role: Role,
    pub(crate) clients: Clients,
    pub(crate) next_session: SessionId,
    /// What it serves from, if that is not the leader's database.
    pub(crate) copy: Option<Box<DatabaseCopy>>,
    pub(crate) backlog: Backlog,
    /// The leader whom it last joined, that leader's epoch, and when that was on the steady clock.
    pub leader_id: u8,
    pub(crate) epoch: u32,
    pub joined_ms: i64,
    pub(crate) is_observer: bool,
    /// Since when it has been cut off from the other members, on the steady clock.
    pub(crate) isolated_ms: Option<i64>,
    /// Set while its new sessions are local.
    pub(crate) local_sessions: Option<LocalSessions>,
    /// The number of the last proposal that it has logged and that is not settled, or else zero.
    pub(crate) last_proposal: u64,
}

impl Member {
    pub(crate) fn new(id: u8, now: Now) -> Self {
        // Its id, then 40 bits of the time, so that ids from before a restart do not come again.
        let next_session = SessionId(i64::from(id) << 56 | (now.wall_ms & ((1 << 40) - 1)) << 16);
        Self {
            id,
            role: Role::Standalone,
            clients: Clients::default(),
            next_session,
            copy: None,
            backlog: Backlog::default(),
            leader_id: id,
            epoch: 0,
            joined_ms: 0,
            is_observer: false,
            isolated_ms: None,
            local_sessions: None,
            last_proposal: 0,
        }
    }

    #[inline]
    pub fn watches(&self) -> &Watches {
        &self.clients.watches
    }

    #[inline]
    pub fn connection_of(&self, session: SessionId) -> Option<ConnectionId> {
        self.clients.get(session).map(|client| client.connection)
    }

    pub fn client_count(&self) -> usize {
        self.clients.len()
    }

    #[inline]
    pub fn is_isolated(&self) -> bool {
        self.isolated_ms.is_some()
    }

    /// How many committed transactions it has not applied.
    pub fn missing_transactions(&self) -> u64 {
        self.backlog.missing
    }

    pub(crate) fn is_reachable(&self) -> bool {
        self.role != Role::Stopped && !self.is_isolated()
    }

    pub(crate) fn new_session_id(&mut self, is_taken: impl Fn(SessionId) -> bool) -> SessionId {
        loop {
            let id = self.next_session;
            self.next_session.0 += 1;
            if !is_taken(id) && id != SessionId(0) {
                return id;
            }
        }
    }

    #[inline]
    pub fn is_lagging(&self) -> bool {
        self.backlog.lag.is_some() && self.role != Role::Leader
    }

    /// Whether it applies each transaction as the leader commits it.
    pub(crate) fn keeps_up(&self) -> bool {
        self.role.has_leader() && !self.is_isolated() && !self.is_lagging()
    }

    pub(crate) fn next_due_ms(&self) -> Option<i64> {
        self.backlog.transactions.front().filter(|_| !self.is_isolated())?.due_ms
    }

    #[inline]
    pub(crate) fn local_session(&self, id: SessionId) -> Option<&Session> {
        self.local_sessions.as_ref()?.by_id.get(&id)
    }

    /// Whether a handshake that names `id`, or zero for a new session, concerns this member alone.
    pub(crate) fn is_local(&self, id: SessionId) -> bool {
        let sessions = self.local_sessions.as_ref();
        sessions.is_some_and(|sessions| id == SessionId(0) || sessions.by_id.contains_key(&id))
    }

    pub fn local_session_count(&self) -> usize {
        self.local_sessions.as_ref().map_or(0, |sessions| sessions.by_id.len())
    }

    /// Sorted.
    pub(crate) fn local_session_ids(&self) -> impl Iterator<Item = SessionId> {
        self.local_sessions.iter().flat_map(|sessions| sessions.by_id.keys().copied())
    }
}

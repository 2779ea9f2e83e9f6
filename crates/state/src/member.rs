//! A member is the server that a client is connected to. It answers reads and fires watches.

use serde::Serialize;
use zoolet_protocol::SessionId;

use super::clients::Clients;
use super::ensemble::{Backlog, DatabaseCopy, LocalSessions};
use super::{ConnectionId, Now, Watches};

/// A member's place among the members. A standalone server is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemberIndex(pub usize);

/// What a member takes itself to be. One that is isolated keeps its role until it notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// It is the only server, and there is no ensemble.
    Standalone,
    /// It orders the writes.
    Leader,
    /// It follows the leader, and votes unless a reconfig has removed it.
    Follower,
    /// It follows the leader, and has no vote.
    Observer,
    /// It has no leader, and serves no client.
    Looking,
    /// It has no leader, and serves only read-only clients.
    ReadOnly,
    /// It refuses connections.
    Stopped,
}

impl Role {
    /// Whether it leads or follows in an ensemble.
    #[doc(hidden)]
    pub fn has_leader(self) -> bool {
        matches!(self, Self::Leader | Self::Follower | Self::Observer)
    }
}

#[derive(Debug)]
pub struct Member {
    pub id: u8,
    pub role: Role,
    pub(super) clients: Clients,
    pub(super) next_session: SessionId,
    /// What it serves from, if that is not the leader's database.
    pub(super) copy: Option<Box<DatabaseCopy>>,
    pub(super) backlog: Backlog,
    /// The leader whom it last joined, that leader's epoch, and when that was on the steady clock.
    pub leader_id: u8,
    pub(super) epoch: u32,
    pub joined_ms: i64,
    pub(super) is_observer: bool,
    /// Since when it has been cut off from the other members, on the steady clock.
    pub(super) isolated_ms: Option<i64>,
    /// Set while its new sessions are local.
    pub(super) local_sessions: Option<LocalSessions>,
    /// The number of the last proposal that it has logged and that is not settled, or else zero.
    pub(super) last_proposal: u64,
}

impl Member {
    pub(super) fn new(id: u8, now: Now) -> Self {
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

    pub fn watches(&self) -> &Watches {
        &self.clients.watches
    }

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

    pub(super) fn is_reachable(&self) -> bool {
        self.role != Role::Stopped && !self.is_isolated()
    }

    pub(super) fn new_session_id(&mut self, is_taken: impl Fn(SessionId) -> bool) -> SessionId {
        loop {
            let id = self.next_session;
            self.next_session.0 += 1;
            if !is_taken(id) && id != SessionId(0) {
                return id;
            }
        }
    }
}

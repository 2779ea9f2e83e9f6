//! The gate: the one place where a fault meets a handshake, a request or a watch event.
//!
//! It gives a [`Verdict`], and changes nothing outside itself. It also keeps what faults leave
//! behind: the items that are [`held`], and the sessions that are partitioned.

mod held;
mod interceptor;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::SessionId;
use zoolet_state::ConnectionId;
use zoolet_trace::FaultAction;
use zoolet_trace::pattern::Message;

pub(crate) use self::held::NO_RULE;
pub use self::held::{Held, HeldKind};
pub(super) use self::held::{HeldItem, HeldItems, HeldReply, HeldRequest};
pub(crate) use self::interceptor::{Interceptor, Reaction};
use super::connections::ConnectionState;
use super::endpoints::Endpoint;
use crate::faults::{Interruption, Rules, Subject, Verdict};

#[derive(Debug, Default)]
pub(crate) struct Gate {
    pub rules: Rules,
    /// Set on a server of the explorer.
    pub(super) interceptor: Option<Box<dyn Interceptor>>,
    pub(super) held: HeldItems,
    /// These may have expired: their clients stay cut off all the same.
    pub partitioned: BTreeSet<SessionId>,
    /// Set off in the middle of a transaction, and carried out after it.
    pub(super) due_interruptions: VecDeque<(ConnectionId, Interruption)>,
    origins: HashMap<SessionId, Origin>,
    sessions_opened: u64,
}

/// What rules and controls can know a session by, besides its id.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// 1 for the first session since the start or reset.
    pub nth: u64,
    /// Where it last connected.
    pub endpoint: Arc<Endpoint>,
}

impl Gate {
    /// Whether every message passes unseen, but for the handshake of a partitioned session.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.rules.is_empty() && self.interceptor.is_none()
    }

    pub(super) fn screen_partition(&self, session: SessionId) -> Option<Verdict> {
        self.partitioned.contains(&session).then(|| Verdict::unruled(FaultAction::Partition, false))
    }

    /// `None` lets the message pass. `seq` is the place that it is about to get in the trace.
    #[cold]
    pub(super) fn screen(
        &mut self,
        (id, connection): (ConnectionId, &ConnectionState),
        message: Message<'_>,
        seq: u64,
        is_failing_write: &dyn Fn() -> bool,
    ) -> Option<Verdict> {
        let (session, endpoint) = (connection.session, connection.endpoint.index);
        let nth_session = match self.origin(session) {
            None if session == SessionId(0) => Some(self.sessions_opened + 1),
            origin => origin.map(|origin| origin.nth),
        };
        let subject = Subject { seq, session, nth_session, endpoint, message };
        match self.interceptor.as_mut().and_then(|it| it.screen(&subject)) {
            Some(Reaction::Act(verdict)) => return Some(verdict),
            Some(Reaction::CutAfterwards(how)) => self.due_interruptions.push_back((id, how)),
            None => {}
        }
        self.rules.fire(&subject, is_failing_write, self.held.has_room())
    }

    /// Oldest first.
    pub fn held(&self) -> impl ExactSizeIterator<Item = &Held> {
        self.held.listed()
    }

    pub fn origin(&self, session: SessionId) -> Option<&Origin> {
        self.origins.get(&session)
    }

    /// Notes a connection that has just been given its session.
    pub(super) fn note_connected(&mut self, connection: &ConnectionState) {
        let nth = self.origin(connection.session).map(|origin| origin.nth).unwrap_or_else(|| {
            self.sessions_opened += 1;
            self.sessions_opened
        });
        let endpoint = Arc::clone(&connection.endpoint);
        self.origins.insert(connection.session, Origin { nth, endpoint });
    }

    pub(super) fn note_session_ended(&mut self, session: SessionId) {
        self.origins.remove(&session);
    }

    /// Forgets the rules and what they hold, and counts sessions from 1 again.
    pub(super) fn reset(&mut self) {
        self.rules.notices().for_each(|notice| tracing::warn!("before this reset, {notice}"));
        self.rules.reset();
        self.held.clear();
        self.sessions_opened = 0;
    }
}

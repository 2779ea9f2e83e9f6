//! The gate: the one place where a fault rule acts, on a handshake, a request, a reply or an event.
//!
//! [`screen`] and [`Gate::screen_event`] ask the rules. [`actions`] does what a rule says, and
//! [`held`] keeps what a rule holds or delays, until [`release`](mod@release) lets it go on.

mod actions;
mod held;
mod interceptor;
mod partitions;
mod release;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::SessionId;

pub(super) use self::actions::{act, run_interruptions};
use self::held::HeldItems;
pub(crate) use self::held::NO_RULE;
pub use self::held::{Held, HeldKind};
pub(crate) use self::interceptor::{Interceptor, Reaction};
pub(super) use self::partitions::mute;
pub(crate) use self::partitions::{heal, partition};
pub(super) use self::release::{commit_in_flight, end_delays};
pub(crate) use self::release::{drop_held, release, release_all};
use super::connections::ConnectionState;
use super::dispatch::Incoming;
use super::{Core, Endpoint, EndpointState};
use crate::faults::{FaultAction, FaultMatch, Message, Rules, Subject};
use crate::state::{ConnectionId, Event, Now, Role};

#[derive(Debug, Default)]
pub(crate) struct Gate {
    pub rules: Rules,
    /// Set on a server of the explorer.
    pub interceptor: Option<Box<dyn Interceptor>>,
    held: HeldItems,
    /// These may have expired: their clients stay cut off all the same.
    partitioned: BTreeSet<SessionId>,
    origins: HashMap<SessionId, Origin>,
    sessions_opened: u64,
    /// Set off by an event, in the middle of a transaction, and carried out after it.
    interruptions: VecDeque<(ConnectionId, FaultAction)>,
    is_interrupting: bool,
}

/// What rules and controls can know a session by, besides its id.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// 1 for the first session since the start or reset.
    pub nth: u64,
    /// Where it last connected.
    pub endpoint: Arc<Endpoint>,
}

/// What becomes of an event that a rule has fired on.
pub(super) enum EventFate {
    Held(u64),
    Lost,
}

/// The fault that acts on a frame, if any. One that has been released passes the rules.
#[inline]
pub(super) fn screen(
    core: &mut Core,
    id: ConnectionId,
    incoming: Incoming<'_>,
    is_released: bool,
) -> Option<FaultMatch> {
    let message = match incoming {
        Incoming::Handshake(handshake) if core.gate.is_partitioned(handshake.session) => {
            return Some(FaultMatch::partitioned());
        }
        _ if is_released || core.gate.is_open() => return None,
        Incoming::Handshake(_) => Message::Handshake,
        Incoming::Request { request, .. } => Message::Request(request?),
    };
    if let Some(interceptor) = &mut core.gate.interceptor {
        interceptor.note_journal(&core.journal);
    }
    let is_failing_write = || match incoming {
        Incoming::Request { call, request: Some(request), .. } => core.state.refuses(call, request),
        _ => false,
    };
    core.gate.ask_rules(id, &core.connections[id], message, &is_failing_write)
}

/// Hands a new connection to the follower that the explorer wants, as a load balancer would.
pub(super) fn steer(core: &mut Core, id: ConnectionId, session: SessionId) {
    let Some(turn) = core.gate.interceptor.as_ref().and_then(|it| it.follower_for(session)) else {
        return;
    };
    let followers = core.endpoints.configured().filter(|endpoint| {
        endpoint.state() == EndpointState::Running
            && core.state.member(endpoint.member).role == Role::Follower
    });
    let followers: Vec<_> = followers.collect();
    let connection = &mut core.connections[id];
    // A test that has added an endpoint for one client means it to stay there.
    if connection.endpoint.name.is_none() && !followers.is_empty() {
        connection.endpoint = Arc::clone(followers[turn % followers.len()]);
        connection.member = connection.endpoint.member;
    }
}

/// Notes a connection that has just been given its session.
pub(super) fn note_connected(core: &mut Core, id: ConnectionId) {
    let (gate, connection) = (&mut core.gate, &core.connections[id]);
    let nth = gate.origin(connection.session).map(|origin| origin.nth).unwrap_or_else(|| {
        if let Some(interceptor) = &mut gate.interceptor {
            let timeout_ms = core.state.session(connection.session).map_or(0, |it| it.timeout_ms);
            interceptor.note_session_opened(connection.session, timeout_ms);
        }
        gate.sessions_opened += 1;
        gate.sessions_opened
    });
    gate.origins.insert(connection.session, Origin { nth, endpoint: connection.endpoint.clone() });
    release::resume_behind_held(core, id);
}

impl Gate {
    pub fn origin(&self, session: SessionId) -> Option<&Origin> {
        self.origins.get(&session)
    }

    pub fn is_partitioned(&self, session: SessionId) -> bool {
        self.partitioned.contains(&session)
    }

    pub fn partitions(&self) -> Vec<SessionId> {
        self.partitioned.iter().copied().collect()
    }

    /// Forgets the rules and what they hold, and counts sessions from 1 again.
    pub fn reset(&mut self) {
        self.rules.notices().for_each(|notice| tracing::warn!("before this reset, {notice}"));
        self.rules.reset();
        self.held.clear();
        self.sessions_opened = 0;
    }

    pub(super) fn note_session_ended(&mut self, session: SessionId) {
        self.origins.remove(&session);
    }

    #[inline]
    pub(super) fn has_interruptions(&self) -> bool {
        !self.interruptions.is_empty() && !self.is_interrupting
    }

    #[inline]
    pub(super) fn screen_event(
        &mut self,
        id: ConnectionId,
        connection: &ConnectionState,
        event: &Event<'_>,
        now: Now,
    ) -> Option<(FaultMatch, EventFate)> {
        if self.is_open() {
            return None;
        }
        let fault = self.ask_rules(id, connection, Message::Event(event.path), &|| false)?;
        let fate = if fault.action.holds() {
            EventFate::Held(self.held.hold_event(id, event, &fault, now))
        } else {
            self.interruptions.push_back((id, fault.action));
            EventFate::Lost
        };
        Some((fault, fate))
    }

    /// Whether every message passes unseen.
    #[inline]
    fn is_open(&self) -> bool {
        self.rules.is_empty() && self.interceptor.is_none()
    }

    fn ask_rules(
        &mut self,
        id: ConnectionId,
        connection: &ConnectionState,
        message: Message<'_>,
        is_failing_write: &dyn Fn() -> bool,
    ) -> Option<FaultMatch> {
        let session = connection.session;
        let nth_session = match self.origin(session) {
            None if session == SessionId(0) => Some(self.sessions_opened + 1),
            origin => origin.map(|origin| origin.nth),
        };
        let subject =
            Subject { session, nth_session, endpoint: connection.endpoint.index, message };
        match self.interceptor.as_mut().and_then(|it| it.screen(&subject)) {
            Some(Reaction::Act(fault)) => return Some(fault),
            Some(Reaction::CutAfterwards(action)) => self.interruptions.push_back((id, action)),
            None => {}
        }
        self.rules.fire(&subject, is_failing_write, self.held.has_room())
    }
}

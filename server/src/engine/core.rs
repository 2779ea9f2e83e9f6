//! All that is under the engine's lock.

use std::sync::Arc;
use std::time::Instant;

use slab::Slab;
use zoolet_security::sasl::Users;

use super::connections::{Connections, Phase};
use super::delivery::Delivery;
use super::gate::{self, Gate};
use super::log::Log;
use super::stats::{APACHE_TRACE_MASK, Totals};
use super::{Endpoint, Endpoints};
use crate::clock::Clock;
use crate::config::Config;
use crate::journal::Journal;
use crate::state::{ConnectionId, Effects, Now, State};
use crate::storage::Storage;

pub(crate) type Observer = Box<dyn Fn(&Core) + Send>;

/// Each part has one job, and knows nothing of the others. [`dispatch`](super::dispatch) takes a
/// request through them, and [`Delivery`] takes the state machine's output through them.
pub(crate) struct Core {
    pub state: State,
    pub connections: Connections,
    pub gate: Gate,
    pub log: Log,
    pub journal: Journal,
    pub endpoints: Endpoints,
    /// By member.
    pub totals: Vec<Totals>,
    /// As of the taking of the lock.
    pub now: Now,
    /// Whether any handshake has come.
    pub has_had_client: bool,
    /// They see the core after each step, so that no passing state escapes a wait.
    pub observers: Slab<Observer>,
    pub(super) instant: Instant,
    pub(super) clock: Arc<Clock>,
    pub(super) config: Arc<Config>,
    pub(super) users: Option<Users>,
    /// What `stmk` sets and `gtmk` tells. It has no other effect.
    pub(super) trace_mask: i64,
    /// When the timer next wakes, on the steady clock.
    pub(super) alarm_ms: Option<i64>,
    /// How many controls wait for a change.
    pub(super) waiters: usize,
    pub(super) is_stopped: bool,
    /// A thread has panicked under the lock, so the state may be half changed.
    pub(super) is_poisoned: bool,
}

impl Core {
    pub(super) fn new(
        config: &Arc<Config>,
        state: State,
        storage: Option<Storage>,
        endpoints: Endpoints,
        clock: &Arc<Clock>,
        users: Option<Users>,
    ) -> Self {
        Self {
            connections: Connections::new(&config.limits),
            gate: Gate::default(),
            log: Log::new(storage, state.zxid()),
            journal: Journal::new(config.limits.journal_entries),
            totals: vec![Totals::default(); state.members().len()],
            state,
            endpoints,
            now: Now::default(),
            has_had_client: false,
            observers: Slab::new(),
            instant: Instant::now(),
            clock: Arc::clone(clock),
            config: Arc::clone(config),
            users,
            trace_mask: APACHE_TRACE_MASK,
            alarm_ms: None,
            waiters: 0,
            is_stopped: false,
            is_poisoned: false,
        }
    }

    /// Runs the state machine, and delivers its output.
    #[inline]
    pub fn step<T>(&mut self, work: impl FnOnce(&mut State, Now, &mut Delivery<'_>) -> T) -> T {
        let Self { state, connections, gate, log, journal, totals, now, .. } = self;
        let mut delivery = Delivery { connections, gate, log, journal, totals, now: *now };
        let result = work(state, *now, &mut delivery);
        if !self.observers.is_empty() {
            self.observers.iter().for_each(|(_, observer)| observer(self));
        }
        if self.gate.has_interruptions() {
            gate::run_interruptions(self);
        }
        result
    }

    pub(super) fn read_clock(&mut self) {
        self.instant = Instant::now();
        self.now = self.clock.read(self.instant);
        self.journal.time_ms = self.now.wall_ms;
    }

    /// Closes a connection at once. Its session lives on.
    pub(super) fn close(&mut self, id: ConnectionId, reason: &'static str) {
        self.detach(id);
        self.step(|_, _, delivery| delivery.close(id, reason));
    }

    /// Closes a connection that has done something wrong, with one line in the log that says what.
    pub(super) fn expel(&mut self, id: ConnectionId, reason: &str) {
        self.detach(id);
        self.step(|_, _, delivery| delivery.refuse(id, reason));
    }

    /// Closes the connections that `wanted` picks by their endpoint and phase.
    pub(super) fn close_all(
        &mut self,
        reason: &'static str,
        wanted: impl Fn(&Endpoint, Phase) -> bool,
    ) {
        for id in self.connections.ids(|connection| wanted(&connection.endpoint, connection.phase))
        {
            self.close(id, reason);
        }
    }

    /// Tells the state machine of the end of a connection, unless it knows.
    pub(super) fn detach(&mut self, id: ConnectionId) {
        let (member, session) = (self.connections[id].member, self.connections[id].session);
        if self.state.member(member).connection_of(session) == Some(id) {
            self.state.detach(member, session);
        }
    }
}

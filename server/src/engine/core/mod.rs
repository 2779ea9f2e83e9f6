//! All that is under the engine's lock, and all that can be done to it.
//!
//! Other modules may look at the parts, and change them only through the methods of [`Core`].

mod apply;
mod availability;
mod backpressure;
mod deadlines;
mod dispatch;
mod ensemble;
mod exchange;
mod holds;
mod incoming;
mod interruptions;
mod observers;
mod operator;
#[cfg(feature = "cluster")]
mod replica;
mod sasl;
mod traced;

use std::sync::Arc;
use std::time::Instant;

use slab::Slab;
use zoolet_security::sasl::Users;
use zoolet_state::{ConnectionId, Effects, Now, State};
use zoolet_storage::Storage;
use zoolet_trace::Trace;

pub(super) use self::backpressure::SMALL_BYTES;
pub(crate) use self::ensemble::MemberChange;
pub(crate) use self::exchange::{ConnectionStatus, ReadInterest, Stage};
use super::clock::Clock;
use super::connections::{ConnectionState, Connections, Phase};
use super::delivery::Delivery;
use super::endpoints::{Endpoint, Endpoints};
use super::gate::Gate;
use super::log::Log;
use super::needs::Needs;
use super::stats::{APACHE_TRACE_MASK, Totals};
use crate::config::Config;

type Observer = Box<dyn Fn(&Core) + Send>;

/// Each part has one job, and knows nothing of the others. [`dispatch`] takes a request through
/// them, and [`Delivery`] takes the state machine's output through them.
pub(crate) struct Core {
    state: State,
    connections: Connections,
    gate: Gate,
    log: Log,
    trace: Trace,
    endpoints: Endpoints,
    needs: Needs,
    /// By member.
    totals: Vec<Totals>,
    /// They see the core after each step, so that no passing state escapes a wait.
    observers: Slab<Observer>,
    /// As of the taking of the lock.
    now: Now,
    instant: Instant,
    clock: Arc<Clock>,
    config: Arc<Config>,
    users: Option<Users>,
    /// What `stmk` sets and `gtmk` tells. It has no other effect.
    trace_mask: i64,
    /// When the timer next wakes, on the steady clock.
    alarm_ms: Option<i64>,
    /// Who votes by the log, on a member in a process of its own.
    #[cfg(feature = "cluster")]
    voters: Vec<u8>,
    has_had_client: bool,
    has_refused_ttl: bool,
    is_interrupting: bool,
    is_stopped: bool,
    /// A thread has panicked under the lock, so the state may be half changed.
    is_poisoned: bool,
}

/// What can be seen of it.
impl Core {
    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn connection(&self, id: ConnectionId) -> &ConnectionState {
        &self.connections[id]
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    pub(super) fn log(&self) -> &Log {
        &self.log
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn endpoints(&self) -> &Endpoints {
        &self.endpoints
    }

    pub fn needs(&self) -> &Needs {
        &self.needs
    }

    pub fn totals(&self) -> &[Totals] {
        &self.totals
    }

    pub fn now(&self) -> Now {
        self.now
    }

    pub(super) fn trace_mask(&self) -> i64 {
        self.trace_mask
    }

    /// Whether any handshake has come.
    pub fn has_had_client(&self) -> bool {
        self.has_had_client
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    #[inline]
    pub(super) fn is_poisoned(&self) -> bool {
        self.is_poisoned
    }
}

/// Its life.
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
            trace: Trace::new(config.limits.journal_entries),
            totals: vec![Totals::default(); state.members().len()],
            state,
            endpoints,
            needs: Needs::default(),
            observers: Slab::new(),
            now: Now::default(),
            instant: Instant::now(),
            clock: Arc::clone(clock),
            config: Arc::clone(config),
            users,
            trace_mask: APACHE_TRACE_MASK,
            alarm_ms: None,
            #[cfg(feature = "cluster")]
            voters: Vec::new(),
            has_had_client: false,
            has_refused_ttl: false,
            is_interrupting: false,
            is_stopped: false,
            is_poisoned: false,
        }
    }

    /// To be called once all is loaded.
    pub(super) fn begin(&mut self) {
        self.form_ensemble();
        // The time that loading took is not the clients' fault.
        self.state.restart_timeouts(self.now);
    }

    #[inline]
    pub(super) fn read_clock(&mut self) {
        self.instant = Instant::now();
        self.now = self.clock.read(self.instant);
        self.trace.set_time(self.now.wall_ms, self.clock.uptime_ms(self.instant));
    }

    pub(super) fn poison(&mut self) {
        self.is_poisoned = true;
    }

    /// Closes the ports.
    pub(super) fn stop(&mut self) {
        self.is_stopped = true;
        self.endpoints.close();
    }

    /// For closing it. The state, if it is sound, may go into a last snapshot.
    pub(super) fn take_storage(&mut self) -> Option<Storage> {
        self.log.take_storage(Some(&self.state).filter(|_| !self.is_poisoned))
    }
}

/// What all its changes are made of.
impl Core {
    /// Runs the state machine, and delivers its output.
    #[inline(always)]
    fn step<T>(&mut self, work: impl FnOnce(&mut State, Now, &mut Delivery<'_>) -> T) -> T {
        let Self { state, connections, gate, log, trace, totals, now, .. } = self;
        let mut delivery = Delivery { connections, gate, log, trace, totals, now: *now };
        let result = work(state, *now, &mut delivery);
        if !self.observers.is_empty() || !self.gate.due_interruptions.is_empty() {
            self.follow_step();
        }
        result
    }

    #[cold]
    fn follow_step(&mut self) {
        self.observers.iter().for_each(|(_, observer)| observer(self));
        self.run_due_interruptions();
    }

    /// Closes a connection at once. Its session lives on.
    fn close(&mut self, id: ConnectionId, reason: &'static str) {
        self.detach(id);
        self.step(|_, _, delivery| delivery.close(id, reason));
    }

    /// Closes a connection that has done something wrong, with one line in the log that says what.
    fn expel(&mut self, id: ConnectionId, reason: &str) {
        self.detach(id);
        self.step(|_, _, delivery| delivery.refuse(id, reason));
    }

    /// Closes the connections that `wanted` picks by their endpoint and phase.
    fn close_all(&mut self, reason: &'static str, wanted: impl Fn(&Endpoint, Phase) -> bool) {
        for id in self.connections.ids(|it| wanted(&it.endpoint, it.phase)) {
            self.close(id, reason);
        }
    }

    /// Tells the state machine of the end of a connection, unless it knows.
    fn detach(&mut self, id: ConnectionId) {
        let (member, session) = (self.connections[id].member, self.connections[id].session);
        if self.state.member(member).connection_of(session) == Some(id) {
            self.state.detach(member, session);
        }
    }
}

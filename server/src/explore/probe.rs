//! The explorer's part in the gate. It notes every message, and begins each planned fault at the
//! message that it names. [`injector`](super::injector) does the rest of a fault.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use zoolet_explore::{Class, Counter, FaultKind, Firing, Plan, PlannedFault, Step, When};
use zoolet_protocol::{ErrorCode, SessionId};
use zoolet_trace::{Event, EventKind, FaultAction};

use super::timeline::Timeline;
use crate::engine::gate::{Interceptor, Reaction};
use crate::faults::{Interruption, Subject, Verdict};

/// Later messages are counted, but are no points for faults.
pub(super) const STEPS_MAX: usize = 200_000;
/// Requests put a hang off by at most this many times its patience.
const EXTENSIONS_MAX: u32 = 10;

/// A server's lock is taken before this one, and never after.
#[derive(Debug)]
pub(super) struct SharedProbe {
    probe: Mutex<Probe>,
    fired: Condvar,
}

/// One server's connection to its run's probe.
#[derive(Debug)]
pub(super) struct Tap {
    probe: Arc<SharedProbe>,
    server: usize,
    is_ensemble: bool,
}

#[derive(Debug)]
pub(super) struct Probe {
    pub started: Instant,
    pub steps: Vec<Step>,
    pub step_count: usize,
    /// Goes up with each message that is let through, and with each step of a fault.
    pub activity: u64,
    pub latest_message: Instant,
    /// In the order in which they were opened.
    pub sessions: Vec<SessionId>,
    pub longest_timeout: Duration,
    pub faults: Vec<ArmedFault>,
    /// By server.
    pub timelines: BTreeMap<usize, Timeline>,
    /// So many requests after the start or a fault are progress. Further ones may be an endless loop.
    requests_max: usize,
    requests: usize,
    latest_progress: Instant,
    has_run_ended: bool,
}

#[derive(Debug)]
pub(super) struct ArmedFault {
    pub planned: PlannedFault,
    counter: Counter,
    pub firing: Option<Firing>,
    /// Whether its client may not come back yet.
    pub is_barring: bool,
    /// Whether another session has since sent what may conflict with its message.
    pub has_met_rival: bool,
    /// The sessions that have a reason to make a request, and have not yet: the others that have since
    /// had an event, and its own after a failover.
    pub awaited: BTreeSet<SessionId>,
    /// How long its client may wait before it tries again, which is about as long as it was cut off.
    pub backoff: Duration,
    pub ended: Option<Instant>,
}

impl SharedProbe {
    pub fn new(plan: &Plan) -> Self {
        let arm = |planned: &PlannedFault| ArmedFault {
            counter: Counter::new(&planned.shape()),
            planned: planned.clone(),
            firing: None,
            is_barring: false,
            has_met_rival: false,
            awaited: BTreeSet::new(),
            backoff: Duration::ZERO,
            ended: None,
        };
        let started = Instant::now();
        let probe = Probe {
            started,
            steps: Vec::new(),
            step_count: 0,
            activity: 0,
            latest_message: started,
            sessions: Vec::new(),
            longest_timeout: Duration::ZERO,
            faults: plan.faults.iter().map(arm).collect(),
            timelines: BTreeMap::new(),
            // A program may begin again after a fault.
            requests_max: plan.requests.unwrap_or(0).saturating_mul(2),
            requests: 0,
            latest_progress: started,
            has_run_ended: false,
        };
        Self { probe: Mutex::new(probe), fired: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Probe> {
        self.probe.lock()
    }

    /// `None` if the run ends first.
    pub fn wait_for_firing(&self, fault: usize) -> Option<Firing> {
        let mut probe = self.lock();
        let is_armed = |it: &mut Probe| it.faults[fault].firing.is_none() && !it.has_run_ended;
        self.fired.wait_while(&mut probe, is_armed);
        probe.faults[fault].firing.clone()
    }

    pub fn end_run(&self) {
        self.lock().has_run_ended = true;
        self.fired.notify_all();
    }

    /// To be called with each event of the server's trace.
    pub fn note(&self, server: usize, event: &Event<'_>) {
        let probe = &mut *self.lock();
        if let EventKind::Connect { handshake, result: Some(ErrorCode::OK), timeout_ms, .. } =
            event.kind
        {
            probe.longest_timeout = probe.longest_timeout.max(duration_of(timeout_ms));
            let is_new =
                handshake.session == SessionId(0) || !probe.sessions.contains(&event.session);
            if is_new && probe.sessions.len() < STEPS_MAX {
                probe.sessions.push(event.session);
            }
        }
        if !probe.faults.is_empty() {
            probe.timelines.entry(server).or_default().note(event);
        }
    }
}

impl Tap {
    pub fn new(probe: &Arc<SharedProbe>, server: usize, is_ensemble: bool) -> Self {
        Self { probe: Arc::clone(probe), server, is_ensemble }
    }
}

impl Interceptor for Tap {
    fn screen(&mut self, subject: &Subject<'_>) -> Option<Reaction> {
        let mut probe = self.probe.lock();
        let step = Step::of(
            subject.session,
            subject.message,
            self.server,
            self.is_ensemble,
            probe.started.elapsed(),
        )?;
        let barrier = probe.faults.iter().find_map(|fault| fault.barrier_for(&step));
        if barrier.is_none() {
            probe.note_passage(&step);
        }
        let reaction = probe.fire(&step, subject.seq);
        if reaction.is_some() {
            self.probe.fired.notify_all();
        }
        probe.step_count += 1;
        if probe.steps.len() < STEPS_MAX {
            probe.steps.push(step);
        }
        reaction.or(barrier.map(|action| Reaction::Act(Verdict::unruled(action, false))))
    }

    /// Clients pick a member at random, so a plan that depends on their members gives each session
    /// the next follower.
    fn follower_for(&self, session: SessionId) -> Option<usize> {
        let probe = &*self.probe.lock();
        let of_kind = |kind| probe.faults.iter().filter(move |fault| fault.planned.kind == kind);
        of_kind(FaultKind::Lag).chain(of_kind(FaultKind::Failover)).next()?;
        let place = probe.sessions.iter().position(|id| *id == session);
        let moves = of_kind(FaultKind::Failover).filter(|it| it.victim() == Some(session)).count();
        Some(place.unwrap_or(probe.sessions.len()) + moves)
    }
}

impl Probe {
    /// Whether some fault keeps the session from connecting.
    pub fn bars(&self, server: usize, session: SessionId) -> bool {
        self.faults.iter().any(|fault| fault.bars(server, session))
    }

    /// When the clients should have got over the faults so far.
    pub fn recovery(&self) -> Instant {
        let fired = self.faults.iter().filter(|fault| fault.firing.is_some());
        let recoveries = fired.map(|it| it.ended.unwrap_or_else(Instant::now) + it.backoff);
        recoveries.max().unwrap_or(self.started)
    }

    /// When the test counts as hung.
    pub fn deadline(&self, hang_after: Duration) -> Instant {
        let recovery = self.recovery();
        self.latest_progress.clamp(recovery, recovery + EXTENSIONS_MAX * hang_after) + hang_after
    }

    fn note_passage(&mut self, step: &Step) {
        self.activity += 1;
        self.latest_message = self.started + step.time;
        if step.class.is_ordinary() {
            self.requests += 1;
            if self.requests <= self.requests_max {
                self.latest_progress = self.latest_message;
            }
        }
        for fault in &mut self.faults {
            let firing = fault.firing.as_mut().filter(|it| it.step.server == step.server);
            let Some(firing) = firing else { continue };
            firing.is_followed_by_request |= step.class.is_ordinary();
            fault.has_met_rival |= step.conflicts_with(&firing.step);
            if step.class == Class::Event && step.session != firing.step.session {
                fault.awaited.insert(step.session);
            } else if step.class.is_ordinary() || step.class == Class::Close {
                fault.awaited.remove(&step.session);
            }
        }
    }

    /// Begins the fault that names this step, if one does.
    fn fire(&mut self, step: &Step, seq: u64) -> Option<Reaction> {
        let mut reaction = None;
        for fault in &mut self.faults {
            let kind = fault.planned.kind;
            let is_named = fault.counter.count(step) == Some(fault.planned.place());
            if is_named && reaction.is_none() && (step.is_in_ensemble || !kind.needs_ensemble()) {
                fault.firing = Some(Firing {
                    step: step.clone(),
                    index: self.step_count,
                    instant: Instant::now(),
                    seq,
                    sessions_opened: self.sessions.len(),
                    timeout: Duration::ZERO,
                    has_played_out: !kind.outlasts_timeout(),
                    is_followed_by_request: false,
                });
                self.requests = 0;
                self.timelines.entry(step.server).or_default().note_fault(seq);
                reaction = Some(fault.begin(step));
            }
        }
        reaction
    }
}

impl ArmedFault {
    fn begin(&mut self, step: &Step) -> Reaction {
        let PlannedFault { kind, when, .. } = self.planned;
        self.awaited.extend((kind == FaultKind::Failover).then_some(step.session));
        let action = match (kind, when) {
            // The injector makes the members lag before it lets the write go on.
            (FaultKind::Lag | FaultKind::Failover, _) => {
                return Reaction::Act(Verdict::unruled(FaultAction::Hold, false));
            }
            (FaultKind::Hold, _) => FaultAction::Hold,
            (FaultKind::Election, _) => FaultAction::Elect,
            (FaultKind::Silence | FaultKind::Partition, _) => FaultAction::Partition,
            (_, When::After) => FaultAction::DropReply,
            _ => FaultAction::DropRequest,
        };
        let is_dropped = matches!(action, FaultAction::DropRequest | FaultAction::DropReply);
        // Clients without a session cannot be told apart, so barring one bars them all.
        self.is_barring =
            is_dropped && (step.class != Class::Connect || kind == FaultKind::LongDisconnect);
        match (when, Interruption::of(action)) {
            (When::Idle, Some(how)) => Reaction::CutAfterwards(how),
            _ => Reaction::Act(Verdict::unruled(action, when == When::After)),
        }
    }

    pub fn victim(&self) -> Option<SessionId> {
        self.firing.as_ref().map(|firing| firing.step.session)
    }

    fn bars(&self, server: usize, session: SessionId) -> bool {
        let is_its = |Firing { step, .. }: &Firing| {
            step.server == server
                && (step.session == session || self.planned.kind == FaultKind::Outage)
        };
        self.is_barring && self.firing.as_ref().is_some_and(is_its)
    }

    /// A handshake is held where it can be, because a client that is turned away backs off.
    fn barrier_for(&self, step: &Step) -> Option<FaultAction> {
        let is_held = matches!(step.class, Class::Connect | Class::Reconnect)
            && self.planned.kind != FaultKind::LongDisconnect;
        let action = if is_held { FaultAction::Hold } else { FaultAction::DropRequest };
        self.bars(step.server, step.session).then_some(action)
    }
}

pub(super) fn duration_of(ms: i32) -> Duration {
    Duration::from_millis(ms.unsigned_abs().into())
}

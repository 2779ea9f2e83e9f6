//! What is known of the run that is under way. It begins each planned fault at the message that it
//! names, and the [`injector`](super::injector) does the rest of a fault.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use zoolet_explore::{Firing, ItemKind, Plan, Remains, Step};
use zoolet_protocol::{ErrorCode, SessionId};
use zoolet_trace::{Event, EventKind};

use super::armed::ArmedFault;
use super::timeline::Timeline;
use crate::SessionInfo;
use crate::engine::gate::Reaction;

/// Later messages are counted, but are no points for faults.
const STEPS_MAX: usize = 200_000;
/// Requests put a hang off by at most this many times its patience.
const EXTENSIONS_MAX: u32 = 10;
/// Clients that never go quiet are given this many pauses.
pub(super) const PAUSES_MAX: u32 = 10;

/// A server's lock is taken before this one, and never after.
#[derive(Debug)]
pub(super) struct SharedProbe {
    probe: Mutex<Probe>,
    pub changed: Condvar,
}

#[derive(Debug)]
pub(super) struct Probe {
    pub plan: Plan,
    pub started: Instant,
    pub steps: Vec<Step>,
    pub step_count: usize,
    /// Goes up with each message that is let through, and with each step of a fault.
    pub activity: u64,
    pub latest_message: Instant,
    /// Of the handshakes that were granted.
    pub latest_connect: Instant,
    /// In the order in which the run first met them.
    pub sessions: Vec<SessionId>,
    /// Of those sessions.
    pub timeouts: HashMap<SessionId, Duration>,
    /// The sessions from before the run, with their timeouts.
    shared: HashMap<SessionId, Duration>,
    pub has_shared_session_expired: bool,
    /// In this run or an earlier one, since a client may outlive its run.
    pub has_read_only_client: bool,
    /// The sessions of clients that earlier runs have left open. They pass unseen.
    pub leftovers: HashSet<SessionId>,
    pub faults: Vec<ArmedFault>,
    pub delays: Vec<Delay>,
    pub remains: Remains,
    /// By server.
    pub timelines: BTreeMap<usize, Timeline>,
    /// Since the start or the latest fault.
    requests: usize,
    latest_progress: Instant,
    /// When the test was let go on, after a wait for its faults.
    pub settled: Option<Instant>,
    pub has_run_ended: bool,
}

/// A session that is being [held up](super::linger).
#[derive(Debug)]
pub(super) struct Delay {
    pub server: usize,
    pub session: SessionId,
    /// `None` for a close, since nothing is lost if its client gives up.
    pub end: Option<Instant>,
}

impl SharedProbe {
    /// It notes nothing until it is armed.
    pub fn new() -> Self {
        let probe = Probe { has_run_ended: true, ..Probe::new(&Plan::default(), &[]) };
        Self { probe: Mutex::new(probe), changed: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Probe> {
        self.probe.lock()
    }

    pub fn arm(&self, plan: &Plan, shared: &[SessionInfo]) {
        let probe = &mut *self.lock();
        let leftovers = std::mem::take(&mut probe.leftovers);
        let has_read_only_client = probe.has_read_only_client;
        *probe = Probe { leftovers, has_read_only_client, ..Probe::new(plan, shared) };
    }

    /// `None` if the run ends first.
    pub fn wait_for_firing(&self, fault: usize) -> Option<Firing> {
        let mut probe = self.lock();
        let is_armed = |it: &mut Probe| it.faults[fault].firing.is_none() && !it.has_run_ended;
        self.changed.wait_while(&mut probe, is_armed);
        probe.faults[fault].firing.clone()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Probe) -> T) -> T {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }
}

impl Probe {
    fn new(plan: &Plan, shared: &[SessionInfo]) -> Self {
        let (started, mut remains) = (Instant::now(), Remains::default());
        for SessionInfo { id, ephemerals, watches, .. } in shared {
            ephemerals.iter().for_each(|path| remains.add_earlier(*id, ItemKind::Ephemeral, path));
            watches.iter().for_each(|it| remains.add_earlier(*id, ItemKind::Watch, &it.path));
        }
        Self {
            plan: plan.clone(),
            started,
            steps: Vec::new(),
            step_count: 0,
            activity: 0,
            latest_message: started,
            latest_connect: started,
            sessions: Vec::new(),
            timeouts: HashMap::new(),
            shared: shared.iter().map(|it| (it.id, duration_of(it.timeout_ms))).collect(),
            has_shared_session_expired: false,
            has_read_only_client: false,
            leftovers: HashSet::new(),
            faults: plan.faults.iter().map(ArmedFault::new).collect(),
            delays: Vec::new(),
            remains,
            timelines: BTreeMap::new(),
            requests: 0,
            latest_progress: started,
            settled: None,
            has_run_ended: false,
        }
    }

    pub fn sees(&self, session: SessionId) -> bool {
        !self.has_run_ended && !self.leftovers.contains(&session)
    }

    /// To be called with each event of the server's trace.
    pub fn note_event(&mut self, server: usize, event: &Event<'_>) {
        if let EventKind::Connect { handshake, .. } = event.kind {
            self.has_read_only_client |= handshake.read_only == Some(true);
        }
        if !self.sees(event.session) {
            return;
        }
        match event.kind {
            EventKind::Connect { result: Some(ErrorCode::OK), timeout_ms, .. } => {
                self.latest_connect = Instant::now();
                self.meet(event.session, duration_of(timeout_ms));
            }
            EventKind::Expire => {
                self.has_shared_session_expired |= self.shared.contains_key(&event.session);
            }
            _ => {}
        }
        self.steps.last_mut().into_iter().for_each(|step| step.note(event));
        self.remains.note(event);
        self.timelines.entry(server).or_default().note(event);
    }

    /// To be called with each message at the gate. One that a fault keeps out has not passed.
    pub fn note_arrival(&mut self, step: &Step, has_passed: bool) {
        if let Some(timeout) = self.shared.get(&step.session) {
            self.meet(step.session, *timeout);
        }
        self.faults.iter_mut().for_each(|fault| fault.note(step, has_passed));
        if !has_passed {
            return;
        }
        self.activity += 1;
        self.latest_message = self.started + step.time;
        if step.class.is_ordinary() {
            self.requests += 1;
            // A program may begin again after a fault. Further requests may be an endless loop.
            if self.requests <= self.plan.requests.unwrap_or(0).saturating_mul(2) {
                self.latest_progress = self.latest_message;
            }
        }
    }

    pub fn keep(&mut self, step: Step) {
        self.step_count += 1;
        if self.steps.len() < STEPS_MAX {
            self.steps.push(step);
        }
    }

    /// Whether some fault keeps the session from connecting.
    pub fn bars(&self, server: usize, session: SessionId) -> bool {
        self.faults.iter().any(|fault| fault.bars(server, session))
    }

    /// Whether a fault has cut it off, or it may have taken the place of one that was.
    pub fn may_be_recovering(&self, session: SessionId) -> bool {
        let opened =
            self.remains.opening_of(session).filter(|_| !self.shared.contains_key(&session));
        self.faults.iter().any(|fault| {
            fault.victim() == Some(session) || fault.lifted.is_some() && opened >= fault.lifted
        })
    }

    pub fn is_shared_client_hit(&self) -> bool {
        self.faults.iter().filter_map(ArmedFault::victim).any(|it| self.shared.contains_key(&it))
    }

    pub fn longest_timeout(&self) -> Duration {
        self.timeouts.values().copied().max().unwrap_or_default()
    }

    /// When the clients should have got over the faults so far.
    pub fn recovery(&self) -> Instant {
        let fired = self.faults.iter().filter(|fault| fault.firing.is_some());
        let recoveries = fired.map(|it| it.ended.unwrap_or_else(Instant::now) + it.backoff);
        let delayed = (!self.delays.is_empty()).then(Instant::now);
        recoveries.chain(self.settled).chain(delayed).max().unwrap_or(self.started)
    }

    /// When the test counts as hung.
    pub fn deadline(&self, hang_after: Duration) -> Instant {
        let recovery = self.recovery();
        self.latest_progress.clamp(recovery, recovery + EXTENSIONS_MAX * hang_after) + hang_after
    }

    fn meet(&mut self, session: SessionId, timeout: Duration) {
        if self.sessions.len() < STEPS_MAX && !self.timeouts.contains_key(&session) {
            self.sessions.push(session);
            self.timeouts.insert(session, timeout);
        }
    }

    /// Begins the fault that names this step, if one does.
    pub fn fire(&mut self, step: &Step, seq: u64) -> Option<Reaction> {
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
                    rival_gap: None,
                });
                self.requests = 0;
                self.timelines.entry(step.server).or_default().note_fault(seq);
                reaction = Some(fault.begin(step));
            }
        }
        reaction
    }
}

pub(super) fn duration_of(ms: i32) -> Duration {
    Duration::from_millis(ms.unsigned_abs().into())
}

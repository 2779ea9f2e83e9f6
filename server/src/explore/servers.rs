//! The servers that one [`Probe`](super::probe::Probe) watches: those of one run of a command, or all
//! those of a suite.

use std::collections::{BTreeMap, VecDeque};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use zoolet_explore::{ExploreError, Plan};

use super::probe::{PAUSES_MAX, SharedProbe};
use super::tap::Tap;
use crate::check::Finding as Check;
use crate::{Config, ControlError, Controls, Server, SessionInfo};

const RUNNING_MAX: usize = 256;
/// A smaller ensemble has no two followers for a client to move between.
const ENSEMBLE_MIN: usize = 3;
const PORTS_REMEMBERED: usize = 2000;
const CHECKS_MAX: usize = 100;
const STARTS_MAX: usize = 10;

#[doc(hidden)]
impl From<crate::Error> for ExploreError {
    fn from(error: crate::Error) -> Self {
        Self::Server(error.into())
    }
}

/// The servers that a run's faults apply to.
pub struct Servers {
    pub(super) probe: Arc<SharedProbe>,
    running: Mutex<Running>,
}

#[derive(Default)]
struct Running {
    by_number: BTreeMap<usize, Arc<Server>>,
    started: usize,
    /// The longest session timeout that they grant during this run.
    timeout_ms_max: Option<u64>,
    is_closed: bool,
    /// The servers numbered below this are from before the run.
    first_of_run: usize,
    /// What the checker has found on the run's servers that have stopped.
    checks: Vec<Check>,
    failure: Option<crate::Error>,
}

/// A server that runs until this is dropped, or its run is over.
pub struct Started {
    servers: Arc<Servers>,
    number: usize,
}

impl Servers {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self { probe: Arc::new(SharedProbe::new()), running: Mutex::default() })
    }

    /// Starts a server that the run's faults apply to, and gives what `look` takes from it.
    pub fn start<T>(
        self: &Arc<Self>,
        config: Config,
        look: impl FnOnce(&Arc<Server>) -> T,
    ) -> Result<(Started, T), ExploreError> {
        let mut running = self.running.lock();
        if running.is_closed {
            return Err(ExploreError::Invalid("the run has ended".into()));
        }
        if running.by_number.len() >= RUNNING_MAX {
            let reason = format!("at most {RUNNING_MAX} servers can run at once");
            return Err(ExploreError::Invalid(reason));
        }
        let number = running.started;
        if number > 0 {
            // Session ids come from the millisecond of the start, and the probe needs them apart.
            thread::sleep(Duration::from_millis(1));
        }
        let server = Arc::new(start_on_unused_ports(&config)?);
        {
            let mut core = server.engine.lock();
            let is_ensemble = core.state().members().len() >= ENSEMBLE_MIN;
            core.intercept(Tap { probe: Arc::clone(&self.probe), server: number, is_ensemble });
            let probe = Arc::clone(&self.probe);
            core.subscribe(move |event| probe.change(|it| it.note_event(number, event)));
        }
        limit_timeouts(&server, running.timeout_ms_max);
        let seen = look(&server);
        running.started += 1;
        running.by_number.insert(number, server);
        Ok((Started { servers: Arc::clone(self), number }, seen))
    }

    /// `None` if it has stopped.
    pub(super) fn controls(&self, number: usize) -> Option<Controls> {
        self.running.lock().by_number.get(&number).map(|server| Controls::clone(server))
    }

    /// By number.
    pub(super) fn running(&self) -> BTreeMap<usize, Controls> {
        self.running.lock().by_number.iter().map(|(key, it)| (*key, Controls::clone(it))).collect()
    }

    /// For servers that outlive a run.
    pub(super) fn clear_checks(&self) {
        let running = &mut *self.running.lock();
        (running.first_of_run, running.checks) = (running.started, Vec::new());
        running.by_number.values().for_each(|server| _ = server.clear_findings());
    }

    /// What the checker has found in this run, errors first.
    pub(super) fn checks(&self) -> Result<Vec<Check>, ControlError> {
        let running = &*self.running.lock();
        let mut checks = running.checks.clone();
        for (number, server) in &running.by_number {
            checks.extend(running.checks_of(*number, server)?);
        }
        checks.sort_by_key(|check| check.level);
        Ok(checks)
    }

    /// Begins a run.
    pub(super) fn arm(&self, plan: &Plan, shared_sessions: &[SessionInfo]) {
        // Late replies need room in a timeout. An expiry is still hurried.
        self.limit_timeouts(plan.session_timeout_ms.filter(|_| !plan.lingers));
        self.probe.arm(plan, shared_sessions);
    }

    /// Ends a run, and with it each wait of its faults.
    pub(super) fn disarm(&self) {
        self.probe.change(|probe| probe.has_run_ended = true);
        // This takes each server's lock, which wakes whoever waits on it.
        self.limit_timeouts(None);
    }

    /// Between runs. Returns when no client has sent anything for `pause`.
    pub(super) fn wait_until_quiet(&self, pause: Duration) {
        self.probe.arm(&Plan::default(), &[]);
        let mut probe = self.probe.lock();
        let last = probe.started + PAUSES_MAX * pause;
        loop {
            let end = probe.latest_message.min(last) + pause;
            if Instant::now() >= end {
                return;
            }
            self.probe.changed.wait_until(&mut probe, end);
        }
    }

    /// Stops those whose numbers `wanted` picks. Gives the error of the first that has failed.
    pub(super) fn stop(&self, wanted: impl Fn(usize) -> bool) -> Result<(), crate::Error> {
        let running = &mut *self.running.lock();
        let all = std::mem::take(&mut running.by_number).into_iter();
        let stopping: BTreeMap<_, _>;
        (stopping, running.by_number) = all.partition(|(number, _)| wanted(*number));
        stopping.values().for_each(|server| running.stop(server));
        running.failure.take().map_or(Ok(()), Err)
    }

    /// Stops them all, and starts no more.
    pub(super) fn close(&self) -> Result<(), crate::Error> {
        self.running.lock().is_closed = true;
        self.stop(|_| true)
    }

    fn limit_timeouts(&self, ms_max: Option<u64>) {
        let running = &mut *self.running.lock();
        running.timeout_ms_max = ms_max;
        running.by_number.values().for_each(|server| limit_timeouts(server, ms_max));
    }
}

fn limit_timeouts(server: &Controls, ms_max: Option<u64>) {
    let ms_max = ms_max.and_then(|ms| ms.try_into().ok()).unwrap_or(i32::MAX);
    let (shortest_ms, longest_ms) = server.engine.config.state.session_timeout_range();
    server.engine.lock().set_session_timeout_range(shortest_ms.min(ms_max), longest_ms.min(ms_max));
}

impl Running {
    fn checks_of(&self, number: usize, server: &Server) -> Result<Vec<Check>, ControlError> {
        match server.engine.checker {
            None => Ok(Vec::new()),
            Some(_) if number < self.first_of_run => server.findings(),
            Some(_) => server.findings_since_start(),
        }
    }

    fn stop(&mut self, server: &Server) {
        self.failure = self.failure.take().or(server.engine.failure());
        // A hung test may keep its share of the server for ever.
        server.ask_to_stop();
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // Locked until the server is gone, so that the next run finds its ports and files free.
        let mut running = self.servers.running.lock();
        if let Some(server) = running.by_number.remove(&self.number) {
            let checks = running.checks_of(self.number, &server).unwrap_or_default();
            running.checks.extend(checks);
            running.checks.sort_by_key(|check| !check.fails);
            running.checks.truncate(CHECKS_MAX);
            running.stop(&server);
        }
    }
}

/// A run that fails may leave a client behind, which dials its port for as long as the process
/// lives. It must not find a later run's server there.
fn start_on_unused_ports(config: &Config) -> Result<Server, crate::Error> {
    static USED: Mutex<VecDeque<u16>> = Mutex::new(VecDeque::new());
    config.refuse_to_be_a_member()?;
    let is_free_to_choose = config.endpoints().iter().all(|it| it.address.port() == 0);
    let mut starts = 0;
    loop {
        let server = Server::with_config(config.clone())?;
        starts += 1;
        let ports: Vec<_> = server.endpoints().iter().map(|it| it.address.port()).collect();
        let mut used = USED.lock();
        if !is_free_to_choose || starts == STARTS_MAX || !ports.iter().any(|it| used.contains(it)) {
            used.extend(ports);
            let excess = used.len().saturating_sub(PORTS_REMEMBERED);
            used.drain(..excess);
            return Ok(server);
        }
    }
}

/// For the server that every test is given. Runs share neither ports nor data.
pub(super) fn on_free_ports(config: &Config) -> Config {
    config.clone().throwaway().listen((Ipv4Addr::LOCALHOST, 0).into())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_port_is_not_given_to_a_second_run() {
        let start = |_| start_on_unused_ports(&Config::default()).unwrap().address().port();
        assert_eq!((0..500).map(start).collect::<HashSet<_>>().len(), 500);
    }
}

//! The servers of one run: the one that every test is given, and those that it starts with options
//! of its own. One [`Probe`] watches them all.

use std::collections::{BTreeMap, VecDeque};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use zoolet_explore::{ExploreError, Plan};

use super::probe::{SharedProbe, Tap};
use crate::{Config, Controls, Server};

const RUNNING_MAX: usize = 64;
/// A smaller ensemble has no two followers for a client to move between.
const ENSEMBLE_MIN: usize = 3;
const PORTS_REMEMBERED: usize = 2000;
const STARTS_MAX: usize = 10;

#[doc(hidden)]
impl From<crate::Error> for ExploreError {
    fn from(error: crate::Error) -> Self {
        Self::Server(error.into())
    }
}

/// The servers of one run.
pub struct Servers {
    pub(super) probe: Arc<SharedProbe>,
    session_timeout_ms: Option<u64>,
    running: Mutex<Running>,
}

#[derive(Default)]
struct Running {
    by_number: BTreeMap<usize, Arc<Server>>,
    started: usize,
    has_run_ended: bool,
    failure: Option<crate::Error>,
}

/// A server that runs until this is dropped, or its run ends.
pub struct Started {
    servers: Arc<Servers>,
    number: usize,
}

impl Servers {
    pub(super) fn new(plan: &Plan) -> Arc<Self> {
        Arc::new(Self {
            probe: Arc::new(SharedProbe::new(plan)),
            session_timeout_ms: plan.session_timeout_ms,
            running: Mutex::default(),
        })
    }

    /// Starts a server that the run's faults apply to, and gives what `look` takes from it.
    pub fn start<T>(
        self: &Arc<Self>,
        mut config: Config,
        look: impl FnOnce(&Arc<Server>) -> T,
    ) -> Result<(Started, T), ExploreError> {
        let mut running = self.running.lock();
        if running.has_run_ended {
            return Err(ExploreError::Invalid("the run has ended".into()));
        }
        if running.by_number.len() >= RUNNING_MAX {
            let reason = format!("a run has at most {RUNNING_MAX} servers at once");
            return Err(ExploreError::Invalid(reason));
        }
        if let Some(cap_ms) = self.session_timeout_ms {
            let (settings, cap_ms) = (&mut config.state, cap_ms.try_into().unwrap_or(i32::MAX));
            let (shortest_ms, longest_ms) = settings.session_timeout_range();
            settings.session_timeout_ms_min = Some(shortest_ms.min(cap_ms));
            settings.session_timeout_ms_max = Some(longest_ms.min(cap_ms));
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
            core.intercept(Tap::new(&self.probe, number, is_ensemble));
            let probe = Arc::clone(&self.probe);
            core.subscribe(move |event| probe.note(number, event));
        }
        let seen = look(&server);
        running.started += 1;
        running.by_number.insert(number, server);
        Ok((Started { servers: Arc::clone(self), number }, seen))
    }

    /// `None` if it has stopped.
    pub(super) fn controls(&self, number: usize) -> Option<Controls> {
        self.running.lock().by_number.get(&number).map(|server| Controls::clone(server))
    }

    /// Stops them all. Gives the error of the first that has failed.
    pub(super) fn end_run(&self) -> Result<(), crate::Error> {
        self.probe.end_run();
        let mut running = self.running.lock();
        running.has_run_ended = true;
        for server in std::mem::take(&mut running.by_number).into_values() {
            running.stop(&server);
        }
        running.failure.take().map_or(Ok(()), Err)
    }
}

impl Running {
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
            running.stop(&server);
        }
    }
}

/// A run that fails may leave a client behind, which dials its port for as long as the process
/// lives. It must not find a later run's server there.
fn start_on_unused_ports(config: &Config) -> Result<Server, crate::Error> {
    static USED: Mutex<VecDeque<u16>> = Mutex::new(VecDeque::new());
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

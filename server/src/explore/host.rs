//! The tests of another process, whose servers and clients may outlive a run.
//!
//! Between runs, each server is as a clean run leaves it. At the start of one, it is put back to what
//! the test's first run met.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

use parking_lot::Mutex;
use zoolet_explore::{
    Ending, ExploreError, Limits, Options, Outcome, Plan, Progress, Record, Report, Runner, Suite,
    Summary,
};

use super::Explorer;
use super::run::{Run, carry_out};
use super::servers::Servers;
use super::snapshot::{Snapshot, delete_paths, is_connected};
use crate::engine::Core;
use crate::{SessionId, SessionInfo};

/// For a shared client to come back after a run.
const RETURN_PATIENCE: Duration = Duration::from_secs(5);
const TESTS_MAX: usize = 100_000;

/// The process that runs the tests.
pub trait Caller: Sync {
    /// Has it set up what the test shares with others.
    fn prepare(&self, order: Order<'_>) -> io::Result<Prepared>;

    /// Has it run the test that it has prepared.
    fn run(&self, run: &Run<'_>) -> io::Result<Outcome>;

    /// Whether the user has asked to stop.
    fn is_interrupted(&self) -> bool;
}

/// Asks for one run.
pub struct Order<'a> {
    /// Its name.
    pub test: &'a str,
    /// Whether any fault is planned.
    pub has_faults: bool,
    /// Whether a fault lasts for a session's timeout, for which the test's own may leave no room.
    pub is_untimed: bool,
    /// Whether what the test shares must be made anew.
    pub must_renew: bool,
    /// How far the suite is.
    pub progress: Progress,
}

/// What came of setting a test up.
pub enum Prepared {
    /// It is about to start.
    Ready {
        /// Whether anything that it shares is new.
        is_rebuilt: bool,
    },
    /// It never will.
    Ended(Outcome),
}

/// Holds all the servers of a suite, and explores its tests.
pub struct Host {
    servers: Arc<Servers>,
    suite: Suite,
    /// Those that have had their first run, and wait to be explored.
    tests: HashMap<String, Mutex<Setting>>,
    clients: Mutex<SharedClients>,
    /// Those that were connected when the caller was told to renew before its next test.
    before_renewal: Vec<SessionInfo>,
    progress: Mutex<Progress>,
}

/// What a test's runs start from. The snapshots are by server.
struct Setting {
    before: BTreeMap<usize, Snapshot>,
    /// As a clean run leaves them.
    after: BTreeMap<usize, Snapshot>,
    /// The paths that a clean run has added. Its threads may add them again after it has ended.
    additions: BTreeMap<usize, HashSet<String>>,
    can_renew: bool,
    /// The shared sessions that its latest run has used.
    used: Vec<SessionId>,
}

/// What is known of the clients that tests share.
#[derive(Default)]
struct SharedClients {
    health: Health,
    /// For the sessions that were there after the latest renewal, whether it had made them. One that
    /// it leaves alone, such as a static field's, must never expire.
    is_renewable: HashMap<SessionId, bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Health {
    #[default]
    Sound,
    /// A run has ended early, and may have left them in another state.
    Doubtful,
    Broken,
}

impl Host {
    /// The explorer's own config is not used, since every server comes from [`Servers::start`].
    pub fn new(explorer: &Explorer) -> Result<Self, ExploreError> {
        Ok(Self {
            servers: Servers::new(),
            suite: Suite::new(Options { jobs: Some(1), ..explorer.options.clone() })?,
            tests: HashMap::new(),
            clients: Mutex::default(),
            before_renewal: Vec::new(),
            progress: Mutex::default(),
        })
    }

    /// Where the process starts its servers.
    pub fn servers(&self) -> &Arc<Servers> {
        &self.servers
    }

    /// For the test's ordinary run. `can_renew` says whether the caller can make anew what it shares.
    pub fn start_first_run(&mut self, test: &str, can_renew: bool) -> Result<(), ExploreError> {
        if self.tests.len() >= TESTS_MAX {
            return Err(ExploreError::Invalid(format!("a suite has at most {TESTS_MAX} tests")));
        }
        end_abandoned_sessions(&self.servers, &mem::take(&mut self.before_renewal));
        let setting = Setting {
            before: snapshots(&self.servers),
            after: BTreeMap::new(),
            additions: BTreeMap::new(),
            can_renew,
            used: Vec::new(),
        };
        self.tests.insert(test.into(), Mutex::new(setting));
        self.servers.arm(&Plan::default(), &[]);
        Ok(())
    }

    /// Whether the test can be explored, as it has passed and used a server.
    pub fn end_first_run(&mut self, test: &str, has_passed: bool) -> bool {
        let has_talked = self.servers.probe.lock().step_count > 0;
        self.servers.disarm();
        match self.tests.get_mut(test) {
            Some(setting) if has_passed && has_talked => {
                setting.get_mut().after = snapshots(&self.servers);
            }
            _ => drop(self.tests.remove(test)),
        }
        self.tests.contains_key(test)
    }

    /// Gives a result for each test. `later` is how many more will come, if that is known.
    pub fn explore(
        &mut self,
        names: &[String],
        later: Option<usize>,
        caller: &dyn Caller,
    ) -> Result<Vec<Result<Report, ExploreError>>, ExploreError> {
        let Self { servers, suite, tests, clients, progress, .. } = self;
        let mut runners = Vec::new();
        for test in names {
            let unknown = || format!("{test:?} has had no first run that passed and used a server");
            let setting = tests.remove(test).ok_or_else(|| ExploreError::Invalid(unknown()))?;
            runners.push(OnStandingServers { test, setting, caller, servers, clients, progress });
        }
        let tests: Vec<_> = runners.iter().map(|it| (it.test, it as &dyn Runner)).collect();
        Ok(suite.explore(&tests, later))
    }

    /// For a test that the caller cannot run again.
    pub fn decline(&mut self, test: &str, reason: &str) {
        self.tests.remove(test);
        self.suite.decline(test, reason);
    }

    /// Whether the caller should make the shared clients anew before it goes on. It is told once.
    pub fn take_need_to_renew(&mut self) -> bool {
        let must_renew = mem::take(&mut self.clients.get_mut().health) != Health::Sound;
        if must_renew {
            self.before_renewal = connected_sessions(&self.servers);
        }
        must_renew
    }

    /// Of the tests so far.
    pub fn summary(&self) -> &Summary {
        self.suite.summary()
    }
}

struct OnStandingServers<'a> {
    test: &'a str,
    setting: Mutex<Setting>,
    caller: &'a dyn Caller,
    servers: &'a Servers,
    clients: &'a Mutex<SharedClients>,
    progress: &'a Mutex<Progress>,
}

impl Runner for OnStandingServers<'_> {
    fn run(&self, plan: &Plan, limits: Limits<'_>) -> Result<Option<Record>, ExploreError> {
        // To break a test off is risky, so a run outlasts its turn.
        let limits = Limits { is_cut_short: &|| self.is_interrupted(), ..limits };
        let setting = &mut *self.setting.lock();
        let (health, must_renew) = {
            let SharedClients { health, is_renewable } = &*self.clients.lock();
            // The faults are planned from a clean run, so that is when it must be known.
            let is_untried = setting.used.iter().any(|id| !is_renewable.contains_key(id));
            (*health, *health == Health::Broken || is_untried && plan.faults.is_empty())
        };
        let record = self.run_once(setting, setting.can_renew && must_renew, plan, limits)?;
        let may_be_spoilt = |record: &Record| match record.last_firing() {
            _ if must_renew => false,
            Some(_) => health == Health::Doubtful && is_unexplained(record),
            None => record.has_failed(),
        };
        match setting.can_renew && record.as_ref().is_some_and(may_be_spoilt) {
            true => self.run_once(setting, true, plan, limits),
            false => Ok(record),
        }
    }

    fn show_progress(&self, progress: Progress) {
        *self.progress.lock() = progress;
    }

    fn is_interrupted(&self) -> bool {
        self.caller.is_interrupted()
    }
}

impl OnStandingServers<'_> {
    fn run_once(
        &self,
        setting: &mut Setting,
        must_renew: bool,
        plan: &Plan,
        limits: Limits<'_>,
    ) -> Result<Option<Record>, ExploreError> {
        let Self { test, servers, caller, .. } = *self;
        let (has_faults, progress) = (!plan.faults.is_empty(), *self.progress.lock());
        if self.is_interrupted() {
            return Ok(None);
        }
        let earlier = connected_sessions(servers);
        let is_untimed = plan.faults.iter().any(|fault| fault.kind.outlasts_timeout());
        let prepared =
            caller.prepare(Order { test, has_faults, is_untimed, must_renew, progress })?;
        let is_rebuilt = match prepared {
            Prepared::Ready { is_rebuilt } => is_rebuilt,
            Prepared::Ended(outcome) => {
                return carry_out(servers, plan, &[], limits, |_| Ok(outcome));
            }
        };
        if is_rebuilt {
            end_abandoned_sessions(servers, &earlier);
        }
        setting.return_to_start(servers, is_rebuilt, plan.pause());
        let shared = connected_sessions(servers);
        if must_renew {
            let is_new = |id| earlier.iter().all(|it| it.id != id);
            let is_renewable = shared.iter().map(|it| (it.id, is_new(it.id))).collect();
            *self.clients.lock() = SharedClients { health: Health::Sound, is_renewable };
        }
        servers.clear_checks();
        let mut record = carry_out(servers, plan, &shared, limits, |run| caller.run(run))?;

        let has_passed = record.as_ref().is_some_and(Record::has_passed);
        // What is shared may start its server only when it is first used.
        servers
            .stop(|number| !(setting.before.contains_key(&number) || is_rebuilt && has_passed))?;
        let health = match &record {
            _ if !self.wait_for_shared_clients(&shared) => Health::Broken,
            _ if shared.is_empty() || has_passed => Health::Sound,
            Some(record) if !is_unexplained(record) => Health::Doubtful,
            _ => Health::Broken,
        };
        make_room_for_open_clients(servers, &shared);
        // What is shared may also connect only when it is first used.
        if !(is_rebuilt && has_passed) {
            note_leftovers(servers, &shared);
        }
        let clients = &mut *self.clients.lock();
        clients.health = clients.health.max(health);
        match has_passed && !has_faults {
            true => setting.after = snapshots(servers),
            false => setting.return_to_end(servers),
        }
        if let Some(record) = &mut record {
            let is_kept =
                |id: &_| !setting.can_renew || clients.is_renewable.get(id) == Some(&false);
            setting.used = record.sessions.clone();
            setting.used.retain(|id| shared.iter().any(|it| it.id == *id));
            record.irreplaceable_sessions = setting.used.iter().copied().filter(is_kept).collect();
        }
        Ok(record)
    }

    /// Whether they are as they were. The run's own sessions that have no client left are ended.
    fn wait_for_shared_clients(&self, shared: &[SessionInfo]) -> bool {
        let (seen, has_lost_one) = {
            let probe = self.servers.probe.lock();
            (probe.sessions.clone(), probe.has_shared_session_expired)
        };
        let mut are_sound = !has_lost_one;
        for server in self.servers.running().into_values() {
            let is_back = |core: &Core, old: &SessionInfo| {
                core.state().session(old.id).is_none() || is_connected(core, old.id)
            };
            let look = |core: &Core| Ok(shared.iter().all(|it| is_back(core, it)).then_some(()));
            are_sound &= server.engine.wait_for(RETURN_PATIENCE, look, |_| String::new()).is_ok();
            for session in server.sessions() {
                match shared.iter().find(|old| old.id == session.id) {
                    Some(old) => are_sound &= old.timeout_ms == session.timeout_ms,
                    None if session.address.is_none() && seen.contains(&session.id) => {
                        _ = server.expire(session.id);
                    }
                    None => {}
                }
            }
        }
        are_sound
    }
}

impl Setting {
    /// Where the shared clients are new, all that is known is what the test itself has left.
    fn return_to_start(&mut self, servers: &Servers, is_rebuilt: bool, pause: Duration) {
        let (running, mut may_react) = (servers.running(), false);
        self.before.retain(|number, _| running.contains_key(number));
        self.after.retain(|number, _| running.contains_key(number));
        self.additions.retain(|number, _| running.contains_key(number));
        for (number, server) in running {
            match self.before.get(&number) {
                Some(before) if !is_rebuilt && before.fits(&server) => {
                    may_react |= before.restore(&server);
                }
                before => {
                    if let (Some(before), Some(after)) = (before, self.after.remove(&number)) {
                        self.additions.insert(number, after.paths_added_since(before));
                    }
                    if let Some(additions) = self.additions.get(&number) {
                        delete_paths(&server, additions);
                    }
                    self.before.insert(number, Snapshot::of(&server));
                }
            }
        }
        if may_react || is_rebuilt {
            servers.wait_until_quiet(pause);
        }
    }

    fn return_to_end(&self, servers: &Servers) {
        for (number, server) in servers.running() {
            let snapshot = self.after.get(&number).or(self.before.get(&number));
            snapshot.iter().for_each(|snapshot| _ = snapshot.restore(&server));
        }
    }
}

/// But for the leftovers.
fn connected_sessions(servers: &Servers) -> Vec<SessionInfo> {
    let sessions = servers.running().into_values().flat_map(|server| server.sessions());
    let is_leftover = |id| servers.probe.lock().leftovers.contains(&id);
    sessions.filter(|session| session.address.is_some() && !is_leftover(session.id)).collect()
}

/// A tear-down may drop its client with no close, whose nodes would then be in the next run's way.
fn end_abandoned_sessions(servers: &Servers, before_tear_down: &[SessionInfo]) {
    for server in servers.running().into_values() {
        let mut sessions = server.sessions();
        sessions.retain(|it| {
            it.address.is_none() && before_tear_down.iter().any(|old| old.id == it.id)
        });
        sessions.iter().for_each(|session| _ = server.expire(session.id));
    }
}

/// Run after run may leave some, and later tests must still get in.
fn make_room_for_open_clients(servers: &Servers, shared: &[SessionInfo]) {
    for server in servers.running().into_values() {
        let mut left = server.sessions();
        left.retain(|it| it.address.is_some() && !shared.iter().any(|old| old.id == it.id));
        left.retain(|it| !servers.probe.lock().leftovers.contains(&it.id));
        server.engine.leave_uncounted(left.len());
    }
}

/// Unless a shared session has ended, since a new one may then be its client's.
fn note_leftovers(servers: &Servers, shared: &[SessionInfo]) {
    let sessions = connected_sessions(servers).into_iter().map(|session| session.id);
    let (old, new): (Vec<_>, Vec<_>) =
        sessions.partition(|id| shared.iter().any(|it| it.id == *id));
    if old.len() == shared.len() {
        servers.probe.lock().leftovers.extend(new);
    }
}

fn snapshots(servers: &Servers) -> BTreeMap<usize, Snapshot> {
    servers.running().into_iter().map(|(number, it)| (number, Snapshot::of(&it))).collect()
}

/// Whether it has failed with something other than the error that a fault has given it.
fn is_unexplained(record: &Record) -> bool {
    let Outcome { ending, thrown, .. } = &record.outcome;
    let is_passed_on = thrown.as_ref().is_some_and(|it| it.connection_error().is_some());
    record.has_failed() && !(is_passed_on && *ending == Ending::Failed)
}

//! One run of a test: a fresh server, a plan, and a record of what came of it.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use zoolet_protocol::SessionId;

use super::ExploreError;
use super::injector::{inject, probe};
use super::plan::Plan;
use super::point::Step;
use super::probe::{Firing, Probe};
use crate::clock::millis;
use crate::{Config, JournalEntry, JournalFilter, Server};

/// How soon a run sees that the exploration has been cut short.
const WAIT_MAX: Duration = Duration::from_millis(100);

/// A test that can be run again and again: a command, a function, or a test of another process.
pub trait Test: Sync {
    /// Runs the test against the run's server, until it ends or [`Run::time_left`] is `None`.
    fn run(&self, run: &Run<'_>) -> io::Result<Outcome>;

    /// Called after each plan of the search.
    fn show_progress(&self, _progress: Progress) {}

    /// Whether the user has asked to stop.
    fn is_interrupted(&self) -> bool {
        false
    }
}

/// How far the search is.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The plans that have been run.
    pub tried: usize,
    /// All that are known so far.
    pub planned: usize,
    /// The findings so far.
    pub found: usize,
}

/// What came of a test.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// The end of what it printed, or the message that it failed with.
    pub output: String,
}

/// How a test ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With success.
    Passed,
    /// In words such as `exited with code 1`.
    Failed(String),
    /// It was still running when its time was up.
    Unfinished,
}

/// What a test is given.
pub struct Run<'a> {
    server: Arc<Server>,
    hang_after: Duration,
    is_cut_short: &'a dyn Fn() -> bool,
}

impl Run<'_> {
    /// The server of this run alone.
    pub fn server(&self) -> &Arc<Server> {
        &self.server
    }

    /// How long to wait for the test before asking again. `None` once it is to be ended.
    pub fn time_left(&self) -> Option<Duration> {
        let deadline = probe(&self.server.engine.lock()).deadline(self.hang_after);
        let left = deadline.checked_duration_since(Instant::now());
        left.filter(|_| !(self.is_cut_short)()).map(|left| left.min(WAIT_MAX))
    }
}

/// All that is known of a run that has ended.
#[derive(Debug)]
pub(super) struct Record {
    pub plan: Plan,
    pub outcome: Outcome,
    pub length: Duration,
    pub steps: Vec<Step>,
    pub step_count: usize,
    pub sessions: Vec<SessionId>,
    /// For each fault of the plan.
    pub firings: Vec<Option<Firing>>,
    /// Empty if the test passed.
    pub journal: Vec<JournalEntry>,
}

impl Record {
    pub fn has_passed(&self) -> bool {
        self.outcome.ending == Ending::Passed
    }

    pub fn have_all_fired(&self) -> bool {
        self.firings.iter().all(Option::is_some)
    }

    /// Leaves only the faults that fired in the plan.
    pub fn forget_unfired(&mut self) {
        let mut firings = self.firings.iter();
        self.plan.faults.retain(|_| firings.next().is_some_and(Option::is_some));
        self.firings.retain(Option::is_some);
    }
}

/// `None` if the run was cut short.
pub(super) fn run(
    test: &dyn Test,
    config: &Config,
    plan: &Plan,
    is_cut_short: &dyn Fn() -> bool,
) -> Result<Option<Record>, ExploreError> {
    let server = Arc::new(Server::with_config(config_for(plan, config.clone()))?);
    server.engine.lock().gate.interceptor = Some(Box::new(Probe::new(plan)));
    let run = Run { server, hang_after: Duration::from_millis(plan.hang_after_ms), is_cut_short };
    let (server, started) = (&*run.server, Instant::now());
    thread::scope(|scope| {
        for index in 0..plan.faults.len() {
            scope.spawn(move || inject(server, plan, index));
        }
        let record = test.run(&run).map(|outcome| record(server, plan, outcome, started.elapsed()));
        // A hung test may keep its share of the server for ever.
        server.ask_to_stop();
        if let Some(error) = server.engine.failure() {
            return Err(error.into());
        }
        Ok(Some(record?).filter(|it| it.outcome.ending != Ending::Unfinished || !is_cut_short()))
    })
}

fn record(server: &Server, plan: &Plan, outcome: Outcome, length: Duration) -> Record {
    let core = server.engine.lock();
    let Probe { steps, step_count, sessions, faults, .. } = probe(&core);
    let journal = match outcome.ending {
        Ending::Passed => Vec::new(),
        _ => core.journal.select(&JournalFilter::default()).expect("the default is valid"),
    };
    Record {
        plan: plan.clone(),
        outcome,
        length,
        steps: steps.clone(),
        step_count: *step_count,
        sessions: sessions.clone(),
        firings: faults.iter().map(|fault| fault.firing.clone()).collect(),
        journal,
    }
}

/// Runs share neither ports nor data.
fn config_for(plan: &Plan, config: Config) -> Config {
    let mut config = config.throwaway();
    // The server refuses an ensemble that is too large.
    for _ in 0..config.ensemble.size.unwrap_or(1).min(u8::MAX.into()) {
        config = config.listen((Ipv4Addr::LOCALHOST, 0).into());
    }
    if let Some(cap_ms) = plan.session_timeout_ms {
        let (settings, cap_ms) = (&mut config.state, cap_ms.try_into().unwrap_or(i32::MAX));
        let (shortest_ms, longest_ms) = settings.session_timeout_range();
        settings.session_timeout_ms_min = Some(shortest_ms.min(cap_ms));
        settings.session_timeout_ms_max = Some(longest_ms.min(cap_ms));
        settings.tick_ms = settings.tick_ms.min(cap_ms / 4).max(1);
    }
    config
}

pub(super) fn whole_ms(duration: Duration) -> u64 {
    millis(duration).unsigned_abs()
}

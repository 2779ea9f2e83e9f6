//! One run of a test: fresh servers, a plan, and a record of what came of it.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use zoolet_protocol::SessionId;

use super::ExploreError;
use super::injector::inject;
use super::plan::Plan;
use super::point::Step;
use super::probe::Firing;
use super::servers::{Servers, on_free_ports};
use super::thrown::Thrown;
use crate::engine::clock::millis;
use crate::{Config, JournalEntry, Server};

/// How soon a run sees that the exploration has been cut short.
const WAIT_MAX: Duration = Duration::from_millis(100);
/// The least patience with a test that has met no fault yet. It may be slow to start.
const PATIENCE_WITHOUT_FAULT: Duration = Duration::from_secs(30);

/// A test that can be run again and again: a command, a function, or a test of another process.
pub trait Test: Sync {
    /// Runs the test against the run's servers, until it ends or [`Run::time_left`] is `None`.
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
    /// What it failed with, or where it hung, if that is known.
    pub thrown: Option<Thrown>,
    /// The end of what it printed, or the message that it failed with.
    pub output: String,
}

/// How a test ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With success.
    Passed,
    /// With an exception or a panic.
    Failed,
    /// With this exit code, which is not 0.
    Exited(i32),
    /// With no verdict, for this reason.
    Skipped(String),
    /// By a timeout of its own.
    TimedOut,
    /// It was still running when its time was up.
    Unfinished,
}

/// When a run is ended.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    /// For a test whose usual length is not known yet. Until then, any sign of life is progress.
    pub length_max: Option<Duration>,
    pub is_cut_short: &'a dyn Fn() -> bool,
}

/// What a test is given.
pub struct Run<'a> {
    server: Arc<Server>,
    servers: Arc<Servers>,
    plan: &'a Plan,
    limits: Limits<'a>,
}

impl Run<'_> {
    /// The server that the test is given.
    pub fn server(&self) -> &Arc<Server> {
        &self.server
    }

    /// Starts further servers.
    pub fn servers(&self) -> &Arc<Servers> {
        &self.servers
    }

    /// Whether any fault is planned.
    pub fn has_faults(&self) -> bool {
        !self.plan.faults.is_empty()
    }

    /// How long to wait for the test before asking again. `None` once it is to be ended.
    pub fn time_left(&self, latest_output: Option<Instant>) -> Option<Duration> {
        let mut hang_after = Duration::from_millis(self.plan.hang_after_ms);
        let deadline = {
            let probe = self.servers.probe.lock();
            if probe.faults.iter().all(|fault| fault.firing.is_none()) {
                hang_after = hang_after.max(PATIENCE_WITHOUT_FAULT);
            }
            let latest = probe.latest_message.max(latest_output.unwrap_or(probe.started));
            match self.limits.length_max {
                Some(length) => (latest + hang_after).min(probe.started + length),
                None => probe.deadline(hang_after),
            }
        };
        let left = deadline.checked_duration_since(Instant::now());
        left.filter(|_| !(self.limits.is_cut_short)()).map(|left| left.min(WAIT_MAX))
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
    pub longest_timeout: Duration,
    /// For each fault of the plan.
    pub firings: Vec<Option<Firing>>,
    /// What the server of the last fault saw around its faults.
    pub journal: Vec<JournalEntry>,
}

impl Record {
    pub fn has_passed(&self) -> bool {
        self.outcome.ending == Ending::Passed
    }

    pub fn has_failed(&self) -> bool {
        !matches!(self.outcome.ending, Ending::Passed | Ending::Skipped(_))
    }

    pub fn have_all_fired(&self) -> bool {
        self.firings.iter().all(Option::is_some)
    }

    pub fn have_all_played_out(&self) -> bool {
        self.firings.iter().all(|it| it.as_ref().is_some_and(|firing| firing.has_played_out))
    }

    pub fn last_firing(&self) -> Option<&Firing> {
        self.firings.iter().flatten().max_by_key(|firing| firing.index)
    }

    /// Whether a client may have been granted less than the test's own server would grant.
    pub fn were_sessions_cut(&self) -> bool {
        self.plan.session_timeout_ms.is_some_and(|ms| whole_ms(self.longest_timeout) >= ms)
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
    limits: Limits<'_>,
) -> Result<Option<Record>, ExploreError> {
    let servers = Servers::new(plan);
    let (_started, server) = servers.start(on_free_ports(config), Arc::clone)?;
    let run = Run { server, servers, plan, limits };
    let servers = &*run.servers;
    thread::scope(|scope| {
        let start = |index| {
            thread::Builder::new()
                .spawn_scoped(scope, move || inject(servers, plan, index))
                .map(drop)
        };
        let outcome = (0..plan.faults.len()).try_for_each(start).and_then(|()| test.run(&run));
        let record = outcome.map(|outcome| record(servers, plan, outcome));
        servers.end_run()?;
        let mut record = record?;
        let server = record.last_firing().map(|firing| firing.step.server);
        let timeline = server.and_then(|it| servers.probe.lock().timelines.remove(&it));
        record.journal = timeline.unwrap_or_default().into_entries();
        let is_cut_short = record.outcome.ending == Ending::Unfinished && (limits.is_cut_short)();
        Ok((!is_cut_short).then_some(record))
    })
}

fn record(servers: &Servers, plan: &Plan, mut outcome: Outcome) -> Record {
    let mut probe = servers.probe.lock();
    let length = probe.started.elapsed();
    // A test cannot be blamed for the time that its faults have taken.
    if outcome.ending == Ending::TimedOut && probe.recovery().elapsed() < length / 2 {
        outcome.ending = Ending::Skipped("its own timeout left no room for the fault".into());
    }
    Record {
        plan: plan.clone(),
        outcome,
        length,
        steps: mem::take(&mut probe.steps),
        step_count: probe.step_count,
        sessions: probe.sessions.clone(),
        longest_timeout: probe.longest_timeout,
        firings: probe.faults.iter().map(|fault| fault.firing.clone()).collect(),
        journal: Vec::new(),
    }
}

pub(super) fn whole_ms(duration: Duration) -> u64 {
    millis(duration).unsigned_abs()
}

pub(super) fn duration_of(ms: i32) -> Duration {
    Duration::from_millis(ms.unsigned_abs().into())
}

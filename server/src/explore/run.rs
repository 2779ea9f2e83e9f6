//! One run of a test: fresh servers, a plan, and a record of what came of it.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use zoolet_explore::{Ending, ExploreError, Limits, Outcome, Plan, Progress, Record, Runner};

use super::injector::inject;
use super::servers::{Servers, on_free_ports};
use crate::{Config, Server};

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

/// Gives each run of a test its own servers.
pub(super) struct OnFreshServers<'a> {
    pub test: &'a dyn Test,
    pub config: &'a Config,
}

impl Runner for OnFreshServers<'_> {
    fn run(&self, plan: &Plan, limits: Limits<'_>) -> Result<Option<Record>, ExploreError> {
        let Self { test, config } = *self;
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
            let is_cut_short =
                record.outcome.ending == Ending::Unfinished && (limits.is_cut_short)();
            Ok((!is_cut_short).then_some(record))
        })
    }

    fn show_progress(&self, progress: Progress) {
        self.test.show_progress(progress);
    }

    fn is_interrupted(&self) -> bool {
        self.test.is_interrupted()
    }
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

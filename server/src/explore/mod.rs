//! Finding the fault that breaks a test, with no hint from its author.
//!
//! The test is run twice to learn what it asks of the server. Then it is run again and again, each
//! time on a fresh server, with a fault at one of those points. [`explore()`](crate::explore()) does
//! that with the defaults, and an [`Explorer`] with options.

// The search is in `zoolet-explore`. Here, `run` tries each of its plans on `servers`, which are fresh
// or belong to a suite's `host`. Through a `tap` in each gate, the `probe` begins a fault at its
// message, and the `injector` carries it through.
mod armed;
mod function;
mod host;
mod injector;
mod linger;
mod probe;
mod run;
mod servers;
mod settle;
mod snapshot;
mod tap;
mod timeline;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use zoolet_explore::Options;
#[doc(hidden)]
pub use zoolet_explore::{
    Ending, JOBS_MAX, Outcome, Progress, Status, Thrown, USUAL_JOBS_MAX, shell_word,
};
pub use zoolet_explore::{ExploreError, FaultKind, Finding, FindingKind, Plan, Report, Shard};

use self::function::Function;
#[doc(hidden)]
pub use self::host::{Caller, Host, Order, Prepared};
use self::run::OnFreshServers;
#[doc(hidden)]
pub use self::run::{Run, Test};
#[doc(hidden)]
pub use self::servers::{Servers, Started};
use crate::{Config, Server};

/// Runs `test` under one fault after another, and panics with a report if one makes it panic or
/// hang. It is [`Explorer::check`] with the defaults.
///
/// ```no_run
/// use zookeeper_client::Client;
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn one_job_is_queued_once(server: &zoolet::Server) {
///     let client = Client::connect(&server.connect_string()).await.unwrap();
///     // Use the client, and assert what must hold whatever happens to it.
/// }
///
/// zoolet::explore(one_job_is_queued_once);
/// ```
#[track_caller]
pub fn explore(test: impl Fn(&Server) + Send + Sync + 'static) {
    Explorer::default().check(test);
}

/// The options of an exploration.
#[derive(Clone, Debug, Default)]
#[must_use = "an explorer does nothing until it is given a test"]
pub struct Explorer {
    config: Config,
    options: Options,
}

impl Explorer {
    /// Sets up each run's server, which is always in memory and on free ports of 127.0.0.1.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// Ends the search after this long, though a failure is still confirmed. Unless set, the first
    /// pass takes as long as it needs, and less likely faults are tried until two minutes have passed.
    pub fn time_limit(mut self, time_limit: Duration) -> Self {
        self.options.time_limit = Some(time_limit);
        self
    }

    /// Has this many runs under way at once. Unless set, there are as many as keep the cores busy, and
    /// one if they get in each other's way.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.options.jobs = Some(jobs);
        self
    }

    /// Runs only this part of the search, so that machines can share it.
    pub fn shard(mut self, shard: Shard) -> Self {
        self.options.shard = Some(shard);
        self
    }

    /// Notes in `file` each plan that was harmless, and passes over those that it has already. Delete
    /// the file when the code changes.
    pub fn resume(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.resume = Some(file.into());
        self
    }

    /// Rules a kind of fault out.
    pub fn skip(mut self, kind: FaultKind) -> Self {
        self.options.skipped.push(kind);
        self
    }

    /// Begins no fault at the paths that fit `glob`: `*` stays within a name, and `**` spans names.
    pub fn skip_path(mut self, glob: impl Into<String>) -> Self {
        self.options.skipped_paths.push(glob.into());
        self
    }

    /// Puts at most this many faults in one run, two unless set.
    pub fn max_faults(mut self, faults_max: usize) -> Self {
        self.options.faults_max = faults_max;
        self
    }

    /// Tries this many of the messages that repeat one another, as in a loop. One unless set.
    pub fn repeats(mut self, repeats: usize) -> Self {
        self.options.repeats = repeats;
        self
    }

    /// Lets the test fail with the connection or session error that a fault has given it.
    pub fn allow_errors(mut self) -> Self {
        self.options.allows_errors = true;
        self
    }

    /// Lets an assertion fail after an expiry has taken a lock from its holder, unless the checker has
    /// an error. It is for tests that were written with no thought of faults.
    pub fn allow_lost_locks(mut self) -> Self {
        self.options.allows_lost_locks = true;
        self
    }

    /// Stops at the first wrong result or hang.
    pub fn fail_fast(mut self) -> Self {
        self.options.is_fail_fast = true;
        self
    }

    /// Calls it a hang when the test goes on this long after its last fault. Unless set, it is five
    /// seconds and a few times the length of a clean run.
    pub fn hang_after(mut self, length: Duration) -> Self {
        self.options.hang_after = Some(length);
        self
    }

    /// Gives clients this long to react to each step of a fault. Unless set, it is a tenth of a
    /// clean run, and from 10 to 200 ms.
    pub fn pause(mut self, length: Duration) -> Self {
        self.options.pause = Some(length);
        self
    }

    /// Grants sessions at most this timeout, up to two seconds unless set, in the runs whose fault must
    /// outlast one. A search confirms their failures with the timeouts that the clients ask for.
    pub fn session_timeout(mut self, session_timeout: Duration) -> Self {
        self.options.session_timeout = Some(session_timeout);
        self
    }

    /// Runs this one plan, and no search.
    pub fn replay(mut self, plan: Plan) -> Self {
        self.options.replay = Some(plan);
        self
    }

    /// Explores `test`, which fails by panicking. Each run is on a thread of its own, and one that
    /// hangs is left behind with its server stopped.
    ///
    /// # Errors
    ///
    /// If the test fails with no fault, or an option is bad. Also if nothing was found and the first
    /// pass is [unfinished](ExploreError::Unfinished), so a report with no finding is a pass.
    pub fn run(
        &self,
        test: impl Fn(&Server) + Send + Sync + 'static,
    ) -> Result<Report, ExploreError> {
        let report = self.run_test(&test_name(), &Function::new(test))?;
        match report.findings().is_empty() && report.shortfall().is_some() {
            true => Err(ExploreError::Unfinished(Box::new(report))),
            false => Ok(report),
        }
    }

    /// As [`run`](Self::run), for a `#[test]`. It saves the findings in `zoolet-findings`. If the
    /// variable `ZOOLET_REPLAY` names a plan file, it runs only that plan.
    ///
    /// # Panics
    ///
    /// With the report, if there is a finding or an error, or the first pass does not finish.
    #[track_caller]
    pub fn check(&self, test: impl Fn(&Server) + Send + Sync + 'static) {
        let explore = || -> Result<Report, ExploreError> {
            let plan = env::var_os("ZOOLET_REPLAY").map(Plan::from_file).transpose()?;
            let explorer = plan.into_iter().fold(self.clone(), Self::replay);
            let mut report = explorer.run_test(&test_name(), &Function::new(test))?;
            let name = shell_word(&test_name());
            report.set_replay_command("ZOOLET_REPLAY=".into(), format!(" cargo test {name}"));
            if explorer.options.replay.is_none() {
                self.save(&mut report, &env::current_dir()?.join("zoolet-findings"))?;
            }
            Ok(report)
        };
        match explore() {
            Ok(report) if report.findings().is_empty() && report.shortfall().is_none() => {
                print!("{report}")
            }
            Ok(report) => panic!("{report}"),
            Err(error) => panic!("cannot explore: {error}"),
        }
    }

    /// As [`Report::save`], and with a page for each failure.
    #[doc(hidden)]
    pub fn save(&self, report: &mut Report, directory: &Path) -> io::Result<()> {
        report.save_with_pages(directory, Some(&|it| crate::report::of_finding(it, &self.config)))
    }

    /// The caller must look at the report's shortfall.
    #[doc(hidden)]
    pub fn run_test(&self, name: &str, test: &dyn Test) -> Result<Report, ExploreError> {
        zoolet_explore::explore(&self.options, name, &OnFreshServers { test, config: &self.config })
    }
}

/// Rust's test harness names each test's thread after it.
fn test_name() -> String {
    thread::current().name().unwrap_or_default().into()
}

//! Finding the fault that breaks a test, with no hint from its author.
//!
//! The test is run twice to learn what it asks of the server. Then it is run again and again, each
//! time on a fresh server, with a fault at one of those points. [`explore()`](crate::explore()) does
//! that with the defaults, and an [`Explorer`] with options.

// After the `baseline`, `search` asks the `planner` for each `plan`, and has `run` try it on `servers`
// with a `probe` in their gates. The probe begins a fault at its `point`, and the `injector` carries it
// through. A failure is grouped by its `symptom`, and after its `examination` becomes a `finding` in
// the `report`.
mod baseline;
mod coverage;
mod examination;
mod finding;
mod function;
mod injector;
mod plan;
mod planner;
mod point;
mod probe;
mod report;
mod run;
mod search;
mod servers;
mod symptom;
mod thrown;
mod timeline;

use std::time::Duration;
use std::{env, io, thread};

use self::finding::last_lines;
pub use self::finding::{Finding, FindingKind};
use self::function::Function;
pub use self::plan::{FaultKind, Plan};
pub use self::report::Report;
#[doc(hidden)]
pub use self::report::shell_word;
#[doc(hidden)]
pub use self::run::{Ending, Outcome, Progress, Run, Test};
#[doc(hidden)]
pub use self::servers::{Servers, Started};
#[doc(hidden)]
pub use self::thrown::Thrown;
use crate::{Config, Server};
use zoolet_trace::pattern::PathPattern;

#[doc(hidden)]
pub const JOBS_MAX: usize = 256;
const LENGTH_MAX: Duration = Duration::from_secs(12 * 3600);
const OUTPUT_LINES: usize = 30;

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

/// Why an exploration could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExploreError {
    /// The test is broken or flaky by itself.
    #[error("with no fault, the test {how}{}", ending_of(output))]
    FailsWithoutFault {
        /// Such as `exited with code 1`.
        how: String,
        /// The end of what it printed.
        output: String,
    },
    /// Nothing was found, but that is no pass: some point has not met its likeliest faults, or a
    /// failure could not be confirmed. The report says which.
    #[error("{}", .0.to_string().trim_end())]
    Unfinished(Box<Report>),
    /// With no fault, the test skipped itself for this reason.
    #[error("with no fault, the test was skipped: {0}")]
    Skipped(String),
    /// The test passed without using the server.
    #[error(
        "the test never connected: it must use the server that it is given, \
         which for a command is at ZOOKEEPER_CONNECT"
    )]
    NoClient,
    /// The plan to replay names a message that the test did not send.
    #[error("the fault never fired, as no such message came: {fault}{}", ending_of(output))]
    NeverFired {
        /// The fault and its point.
        fault: String,
        /// The end of what the test printed.
        output: String,
    },
    /// An option or a plan file is bad.
    #[error("{0}")]
    Invalid(String),
    /// The user stopped it before there was anything to report.
    #[error("interrupted")]
    Interrupted,
    /// A server could not start, or failed.
    #[error(transparent)]
    Server(#[from] crate::Error),
    /// The test could not be started.
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn ending_of(output: &str) -> String {
    match last_lines(output, OUTPUT_LINES).trim_end() {
        "" => String::new(),
        lines => format!(". Its output ends with:\n{lines}"),
    }
}

/// The options of an exploration.
#[derive(Clone, Debug)]
#[must_use = "an explorer does nothing until it is given a test"]
pub struct Explorer {
    config: Config,
    time_limit: Option<Duration>,
    jobs: usize,
    skipped: Vec<FaultKind>,
    skipped_paths: Vec<String>,
    faults_max: usize,
    repeats: usize,
    allows_errors: bool,
    is_fail_fast: bool,
    hang_after: Option<Duration>,
    pause: Option<Duration>,
    session_timeout: Option<Duration>,
    replay: Option<Plan>,
}

impl Default for Explorer {
    fn default() -> Self {
        Self {
            config: Config::default(),
            time_limit: None,
            jobs: 1,
            skipped: Vec::new(),
            skipped_paths: Vec::new(),
            faults_max: 2,
            repeats: 1,
            allows_errors: false,
            is_fail_fast: false,
            hang_after: None,
            pause: None,
            session_timeout: None,
            replay: None,
        }
    }
}

impl Explorer {
    /// Sets up each run's server, which is always in memory and on free ports of 127.0.0.1.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// Ends the search after this long, though a failure is still confirmed. Unless set, the first
    /// pass takes as long as it needs, and less likely faults are tried until two minutes have passed.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit: Some(time_limit), ..self }
    }

    /// Has this many runs under way at once, one unless set.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Rules a kind of fault out.
    pub fn skip(mut self, kind: FaultKind) -> Self {
        self.skipped.push(kind);
        self
    }

    /// Begins no fault at the paths that fit `glob`: `*` stays within a name, and `**` spans names.
    pub fn skip_path(mut self, glob: impl Into<String>) -> Self {
        self.skipped_paths.push(glob.into());
        self
    }

    /// Puts at most this many faults in one run, two unless set.
    pub fn max_faults(self, faults_max: usize) -> Self {
        Self { faults_max, ..self }
    }

    /// Tries this many of the messages that repeat one another, as in a loop. One unless set.
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Lets the test fail with the connection or session error that a fault has given it.
    pub fn allow_errors(self) -> Self {
        Self { allows_errors: true, ..self }
    }

    /// Stops at the first wrong result or hang.
    pub fn fail_fast(self) -> Self {
        Self { is_fail_fast: true, ..self }
    }

    /// Calls it a hang when the test goes on this long after its last fault. Unless set, it is five
    /// seconds and a few times the length of a clean run.
    pub fn hang_after(self, length: Duration) -> Self {
        Self { hang_after: Some(length), ..self }
    }

    /// Gives clients this long to react to each step of a fault. Unless set, it is a tenth of a
    /// clean run, and from 10 to 200 ms.
    pub fn pause(self, length: Duration) -> Self {
        Self { pause: Some(length), ..self }
    }

    /// Grants sessions at most this timeout, two seconds unless set, in the runs whose fault must
    /// outlast one. A search confirms their failures with the timeouts that the clients ask for.
    pub fn session_timeout(self, session_timeout: Duration) -> Self {
        Self { session_timeout: Some(session_timeout), ..self }
    }

    /// Runs this one plan, and no search.
    pub fn replay(self, plan: Plan) -> Self {
        Self { replay: Some(plan), ..self }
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
        let report = self.run_test(&Function::new(test))?;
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
            let explorer = Self { replay: plan.or(self.replay.clone()), ..self.clone() };
            let mut report = explorer.run_test(&Function::new(test))?;
            let name = shell_word(thread::current().name().unwrap_or_default());
            report.set_replay_command("ZOOLET_REPLAY=".into(), format!(" cargo test {name}"));
            if explorer.replay.is_none() {
                report.save(env::current_dir()?.join("zoolet-findings"))?;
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

    /// The caller must look at the report's shortfall.
    #[doc(hidden)]
    pub fn run_test(&self, test: &dyn Test) -> Result<Report, ExploreError> {
        self.check_options()?;
        match &self.replay {
            Some(plan) => search::replay(self, test, plan.clone()),
            None => search::search(self, test),
        }
    }

    fn check_options(&self) -> Result<(), ExploreError> {
        let lengths = [self.time_limit, self.session_timeout, self.hang_after, self.pause];
        let is_length = |length| (Duration::from_millis(1)..=LENGTH_MAX).contains(&length);
        #[rustfmt::skip]
        let checks = [
            ((1..=JOBS_MAX).contains(&self.jobs), format!("jobs: must be from 1 to {JOBS_MAX}")),
            ((1..=plan::FAULTS_MAX).contains(&self.faults_max), format!("max-faults: must be from 1 to {}", plan::FAULTS_MAX)),
            (self.repeats > 0, "repeats: must be at least 1".into()),
            (lengths.into_iter().flatten().all(is_length), "a length of time is from 1 ms to 12 hours".into()),
        ];
        match checks.into_iter().find(|(is_met, _)| !is_met) {
            Some((_, reason)) => Err(ExploreError::Invalid(reason)),
            None => self.skipped_patterns().map(drop),
        }
    }

    fn skipped_patterns(&self) -> Result<Vec<PathPattern>, ExploreError> {
        let patterns = self.skipped_paths.iter().map(|glob| PathPattern::new(glob));
        patterns
            .map(|it| it.map_err(|error| ExploreError::Invalid(format!("skip-{error}"))))
            .collect()
    }

    fn tries(&self, kind: FaultKind) -> bool {
        !self.skipped.contains(&kind)
    }

    fn reports(&self, kind: FindingKind) -> bool {
        !self.allows_errors || kind != FindingKind::PassedOn
    }
}

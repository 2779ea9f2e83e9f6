//! The clean runs with which a search begins, and the timing that its plans get from them.

use std::thread;
use std::time::Duration;

use crate::error::ExploreError;
use crate::options::{Options, USUAL_LENGTH};
use crate::plan::{Plan, whole_ms};
use crate::record::{Ending, Record};
use crate::runner::{Limits, Runner};

const HANG_AFTER_MIN: Duration = Duration::from_secs(5);
const PAUSE_MIN: Duration = Duration::from_millis(10);
const PAUSE_MAX: Duration = Duration::from_millis(200);
const SHORT_SESSION_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Baseline {
    /// Has no fault, and the timing that every plan gets.
    pub template: Plan,
    pub clean_runs: [Record; 2],
}

impl Baseline {
    /// Runs the test twice with no fault, the second time with short sessions if it can have them.
    pub fn learn(options: &Options, runner: &dyn Runner) -> Result<Self, ExploreError> {
        let patience = options.hang_after.unwrap_or(HANG_AFTER_MIN);
        let limits = Limits {
            length_max: Some(options.time_limit.unwrap_or(USUAL_LENGTH).max(patience)),
            is_cut_short: &|| runner.is_interrupted(),
        };
        let run_clean = |plan: &Plan| runner.run(plan, limits)?.ok_or(ExploreError::Interrupted);
        let mut plan = Plan::without_faults(PAUSE_MIN, patience);
        let first = check_clean(run_clean(&plan)?)?;
        if first.steps.is_empty() {
            return Err(ExploreError::NoClient);
        }
        let short = options.session_timeout.unwrap_or(SHORT_SESSION_TIMEOUT);
        plan.session_timeout_ms = (first.longest_timeout > short).then(|| whole_ms(short));
        let mut second = run_clean(&plan)?;
        // The test may check the timeout that it gets. Its faults then take their full time.
        if !second.has_passed() && plan.session_timeout_ms.take().is_some() {
            second = run_clean(&plan)?;
        }
        let second = check_clean(second)?;

        // The first run may have filled caches, or compiled the test.
        let usual = second.length;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let slowdown = 2 + options.jobs.min(8).max(options.jobs / cores / 4) as u32;
        plan.pause_ms = whole_ms(options.pause.unwrap_or((usual / 10).clamp(PAUSE_MIN, PAUSE_MAX)));
        plan.hang_after_ms =
            whole_ms(options.hang_after.unwrap_or(HANG_AFTER_MIN + slowdown * usual));
        plan.requests = Some(second.steps.iter().filter(|step| step.class.is_ordinary()).count());
        Ok(Self { template: plan, clean_runs: [first, second] })
    }
}

/// For a run in which no fault has fired.
pub(crate) fn check_clean(record: Record) -> Result<Record, ExploreError> {
    let how = match &record.outcome.ending {
        Ending::Passed => return Ok(record),
        Ending::Skipped(reason) => return Err(ExploreError::Skipped(reason.clone())),
        Ending::Failed => "failed".into(),
        Ending::Exited(code) => format!("exited with code {code}"),
        Ending::TimedOut => "ran into its own timeout".into(),
        Ending::Unfinished => format!(
            "hangs: it was still running after {:.1?} (if it needs longer, raise hang-after, and time-limit if you gave one)",
            record.length
        ),
    };
    Err(ExploreError::FailsWithoutFault { how, output: record.outcome.output })
}

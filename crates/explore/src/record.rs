//! What came of one run of a test.

use std::time::{Duration, Instant};

use zoolet_check::{Finding as Check, Level};
use zoolet_protocol::SessionId;
use zoolet_trace::JournalEntry;

use crate::plan::{FaultKind, Plan, whole_ms};
use crate::point::{Class, Step};
use crate::remains::{ItemKind, Remains};
use crate::thrown::Thrown;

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

/// Where a fault began, and what came of it.
#[derive(Clone, Debug)]
pub struct Firing {
    pub step: Step,
    /// The step's place in the run.
    pub index: usize,
    pub instant: Instant,
    /// The message's place in its server's trace.
    pub seq: u64,
    pub sessions_opened: usize,
    /// The timeout that the fault goes by.
    pub timeout: Duration,
    /// False while a fault that must outlast a timeout has not.
    pub has_played_out: bool,
    /// Whether a program has made a request of that server since.
    pub is_followed_by_request: bool,
    /// How soon another session sent what may conflict with its message, if the fault lasted so long.
    pub rival_gap: Option<Duration>,
}

/// One way in which a run has ended otherwise than the clean runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    /// With the glob of the path.
    pub(crate) group: (ItemKind, String),
    pub(crate) sentence: String,
}

/// All that is known of a run that has ended.
#[derive(Clone, Debug)]
pub struct Record {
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
    /// What the checker has found. The search takes out the errors that a clean run has too.
    pub checks: Vec<Check>,
    pub remains: Remains,
    /// Whether it ended before its clients could put right what a fault had done, though a later
    /// reply could have kept it going.
    pub has_ended_too_soon: bool,
    /// Whether its clients were given time to put something right, and did not.
    pub was_waited_for: bool,
    /// How its end differs from that of the clean runs. The search fills this in.
    pub differences: Vec<Difference>,
    /// Those that later tests need, and that their caller cannot make anew.
    pub irreplaceable_sessions: Vec<SessionId>,
    /// Whether a client would accept a member in read-only mode.
    pub has_read_only_client: bool,
}

impl Record {
    pub fn has_passed(&self) -> bool {
        self.outcome.ending == Ending::Passed
    }

    /// Whether it has passed, and nothing is wrong with what it did.
    pub fn is_sound(&self) -> bool {
        self.has_passed() && self.differences.is_empty() && self.errors().next().is_none()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.level == Level::Error)
    }

    /// Whether a limit has kept the checker from seeing something.
    pub fn is_unchecked(&self) -> bool {
        self.checks.iter().any(|check| check.fails && check.level != Level::Error)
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

    /// Whether the session of the last fault has outlived the run, and sent no request since.
    pub fn has_left_session_behind(&self) -> bool {
        let Some((firing, fault)) = self.last_firing().zip(self.plan.faults.last()) else {
            return false;
        };
        let is_its_request =
            |step: &Step| step.session == firing.step.session && step.class != Class::Reconnect;
        let is_lasting = fault.kind.outlasts_timeout() && firing.has_played_out;
        !is_lasting
            && !fault.kind.is_about_order()
            && !self.steps.iter().skip(firing.index + 1).any(is_its_request)
    }

    /// Whether an assertion has failed after an expiry had taken a lock from its holder, as it would
    /// with any lock. If the holder has done wrong, the checker says so.
    pub fn has_counted_on_lost_lock(&self) -> bool {
        self.outcome.thrown.as_ref().is_some_and(|thrown| thrown.assertion)
            && self.remains.has_lost_lock()
            && self.errors().next().is_none()
    }

    /// Whether a client may have been granted less than the test's own server would grant.
    pub fn were_sessions_cut(&self) -> bool {
        self.plan.session_timeout_ms.is_some_and(|ms| whole_ms(self.longest_timeout) >= ms)
    }

    /// Its plan, with each disconnect made to last until the other client has moved, if one did
    /// meanwhile. A pause alone would leave that to chance.
    pub fn plan_in_same_order(&self) -> Plan {
        let mut plan = self.plan.clone();
        for (fault, firing) in plan.faults.iter_mut().zip(&self.firings) {
            let gap = firing.as_ref().and_then(|firing| firing.rival_gap);
            if fault.kind == FaultKind::Disconnect && fault.wait_ms.is_none() {
                fault.wait_ms = gap.map(|gap| whole_ms(gap) + 1);
            }
        }
        plan
    }

    /// Leaves only the faults that fired in the plan.
    pub fn forget_unfired(&mut self) {
        let mut firings = self.firings.iter();
        self.plan.faults.retain(|_| firings.next().is_some_and(Option::is_some));
        self.firings.retain(Option::is_some);
    }
}

//! A closer look at a failure: the fewest faults that cause it, how often it comes, and whether it
//! still does without the short sessions and short patience that keep a search quick.

use std::time::{Duration, Instant};

use crate::coverage::FalseAlarm;
use crate::error::ExploreError;
use crate::finding::Finding;
use crate::options::Options;
use crate::plan::{Plan, RUNS_MAX, whole_ms};
use crate::record::{Ending, Record};
use crate::symptom::{FindingKind, Symptom};
use crate::tally::Tally;

/// A failure that comes each time is run this often. Past the fewest, runs go on while they are quick.
const RUNS_FEWEST: usize = 3;
const RUNS_ENOUGH: usize = 10;
const QUICK: Duration = Duration::from_secs(2);
/// One that comes now and then gets fewer than enough, if they take longer than this.
const SLOW: Duration = Duration::from_secs(30);
/// One that has not come again after this many runs is given up.
const RUNS_IN_VAIN: usize = 20;
/// Runs with the real timing may take a minute each.
const REAL_RUNS_MAX: usize = 6;
/// So many of them must pass before short sessions are taken for the cause.
const REAL_RUNS_FEWEST: usize = 3;
const LAST_PATIENCE_MIN: Duration = Duration::from_secs(20);

type Result<T> = std::result::Result<T, ExploreError>;

pub(crate) enum Verdict {
    Failure(Box<Finding>),
    /// It never came again.
    FailedOnce(Box<Finding>),
    FalseAlarm(FalseAlarm),
    /// It did not come again at once, and can wait.
    Postponed(Box<Record>),
}

pub(crate) struct Examination<'a> {
    pub options: &'a Options,
    /// Runs a plan to its end, unless the exploration is stopped.
    pub run: &'a dyn Fn(&Plan) -> Result<Option<Record>>,
    /// The same, while no run is under way that could be the cause.
    pub run_alone: &'a dyn Fn(&Plan) -> Result<Option<Record>>,
    /// Fails if the test no longer passes with no fault. False if the exploration is stopped first.
    pub check_control: &'a dyn Fn() -> Result<bool>,
    /// Whether a failure like this one has been a false alarm.
    pub expects_false_alarm: bool,
    /// Whether another test has confirmed the same loss, with its real timing.
    pub is_confirmed_elsewhere: bool,
    /// A failure that comes now and then takes many runs, which a plainer one may yet make needless.
    pub may_postpone: bool,
}

impl Examination<'_> {
    /// `None` if the exploration is stopped before it can be told.
    pub fn examine(&self, mut suspect: Record, kind: FindingKind) -> Result<Option<Verdict>> {
        if self.is_confirmed_elsewhere {
            suspect.plan.compares_end = kind == FindingKind::DifferentEnd;
            return Ok(Some(Verdict::Failure(Box::new(Finding::new(suspect, kind)))));
        }
        if self.expects_false_alarm
            && let Some(plan) = self.with_real_timing(&suspect, kind)
        {
            let Some(record) = (self.run)(&plan)? else { return Ok(None) };
            if record.is_sound() && record.have_all_fired() && is_explained(&suspect, &record) {
                return Ok(Some(false_alarm(&suspect)));
            }
        }
        let suspect = self.shrink(suspect)?;
        let Some((mut record, mut tally, is_only_slow)) = self.repeat(suspect, kind)? else {
            return Ok(None);
        };
        if is_only_slow {
            return Ok(Some(Verdict::FalseAlarm(FalseAlarm::SlowRun)));
        }
        if must_be_steady(&record, kind) && !tally.is_steady() {
            return Ok(Some(Verdict::FalseAlarm(FalseAlarm::UnsteadyEnd)));
        }
        if self.may_postpone && tally.failed == 1 {
            return Ok(Some(Verdict::Postponed(Box::new(record))));
        }
        let mut kind = if tally.failed == 1 { FindingKind::Flaky } else { kind };
        // A busy machine can upset a short session at any time.
        if (kind != FindingKind::Flaky || record.were_sessions_cut())
            && let Some(plan) = self.with_real_timing(&record, kind)
        {
            let mut tries = tally.runs_to_meet_it().clamp(REAL_RUNS_FEWEST, REAL_RUNS_MAX);
            for runs_left in (0..REAL_RUNS_MAX).rev() {
                let Some(real) = (self.run)(&plan)? else { return Ok(None) };
                let (real_kind, is_judged) = (self.kind_of(&real), is_judged(&real));
                tally.add(real_kind.is_some());
                tally.excused += usize::from(self.is_excused(&real));
                // Clients that race may take a path on which the fault does not fire.
                tries -= usize::from(real.have_all_fired());
                match real_kind {
                    Some(real_kind) => (record, kind) = (real, real_kind),
                    // A real session makes any run longer, so that shows nothing of a hang.
                    None if is_judged
                        && !record.were_sessions_cut()
                        && was_only_slow(&record, &real) =>
                    {
                        return Ok(Some(false_alarm(&record)));
                    }
                    None if tries > 0 && runs_left > 0 => continue,
                    None if is_judged && record.were_sessions_cut() => {
                        return Ok(Some(false_alarm(&record)));
                    }
                    None if must_be_steady(&record, kind) => {
                        return Ok(Some(Verdict::FalseAlarm(FalseAlarm::UnsteadyEnd)));
                    }
                    None => kind = FindingKind::Flaky,
                }
                break;
            }
        }
        // A test that fails now and then by itself must not have that blamed on a fault.
        let controls = if tally.is_sure() { 1 } else { tally.controls_needed() };
        for _ in 0..controls {
            if !(self.check_control)()? {
                return Ok(None);
            }
        }
        record.plan.runs =
            (!tally.is_steady()).then(|| (2 * tally.runs_to_meet_it()).min(RUNS_MAX));
        record.plan.compares_end = kind == FindingKind::DifferentEnd;
        let verdict = if tally.failed == 1 { Verdict::FailedOnce } else { Verdict::Failure };
        Ok(Some(verdict(Box::new(Finding::new(record, kind).with_tally(tally)))))
    }

    fn shrink(&self, record: Record) -> Result<Record> {
        for plan in record.plan.simplifications() {
            if plan.faults.iter().all(|fault| self.options.tries(fault.kind))
                && let Some(simpler) = (self.run)(&plan)?
                && simpler.have_all_fired()
                && Symptom::of(&simpler) == Symptom::of(&record)
            {
                return self.shrink(simpler);
            }
        }
        Ok(record)
    }

    /// Runs the plan until it is clear how often it fails in this way. Gives the last such failure,
    /// and whether it was a hang that more patience has cured.
    fn repeat(&self, mut last: Record, kind: FindingKind) -> Result<Option<(Record, Tally, bool)>> {
        let (started, mut tally) = (Instant::now(), Tally::ONCE);
        let (mut plan, short_pause_ms) =
            (last.plan_in_same_order().unhurried(), last.plan.pause_ms);
        let fewest = RUNS_FEWEST - usize::from(self.with_real_timing(&last, kind).is_some());
        loop {
            let run = if tally.failed == 1 { self.run_alone } else { self.run };
            let Some(record) = run(&plan)? else { return Ok(None) };
            let has_failed = self.kind_of(&record) == Some(kind);
            let is_only_slow = tally.failed == 1 && was_only_slow(&last, &record);
            tally.add(has_failed);
            tally.excused += usize::from(self.is_excused(&record));
            match has_failed {
                true => last = record,
                // It may be a race that needs the short pause.
                false => plan.pause_ms = short_pause_ms,
            }
            let (Tally { failed, runs, .. }, time) = (tally, started.elapsed());
            let is_clear = match failed {
                _ if must_be_steady(&last, kind) && !has_failed => true,
                1 => runs >= RUNS_IN_VAIN || is_only_slow || self.may_postpone,
                _ if runs >= RUNS_ENOUGH => true,
                _ if tally.is_sure() => failed >= fewest && time > QUICK,
                _ => failed >= RUNS_FEWEST && time > SLOW,
            };
            if is_clear {
                return Ok(Some((last, tally, is_only_slow)));
            }
        }
    }

    /// The plan with the sessions that the clients ask for, and long patience. `None` if it had them.
    fn with_real_timing(&self, record: &Record, kind: FindingKind) -> Option<Plan> {
        let mut plan = record.plan.clone();
        plan.session_timeout_ms.take_if(|_| record.were_sessions_cut());
        if (kind == FindingKind::Hang || record.was_waited_for) && self.options.hang_after.is_none()
        {
            plan.hang_after_ms = plan.hang_after_ms.max(whole_ms(LAST_PATIENCE_MIN));
        }
        (plan != record.plan).then_some(plan)
    }

    fn is_excused(&self, record: &Record) -> bool {
        record.have_all_fired() && record.has_failed() && self.kind_of(record).is_none()
    }

    /// `None` unless the run has met all its faults, and failed in a way that is reported.
    fn kind_of(&self, record: &Record) -> Option<FindingKind> {
        let kind = Symptom::of(record).filter(|_| record.have_all_fired())?.kind;
        self.options.excuse(kind, record).is_none().then_some(kind)
    }
}

/// Such a run is judged by how it happens to end, where the program may have been about to do more.
fn must_be_steady(record: &Record, kind: FindingKind) -> bool {
    kind == FindingKind::DifferentEnd || record.plan.lingers
}

/// A run that passes quickly does not show that the one which hung only needed more time.
fn was_only_slow(failed: &Record, again: &Record) -> bool {
    (failed.outcome.ending == Ending::Unfinished || failed.was_waited_for)
        && again.is_sound()
        && again.length > failed.length
}

fn is_explained(failed: &Record, passed: &Record) -> bool {
    failed.were_sessions_cut() || was_only_slow(failed, passed)
}

fn is_judged(record: &Record) -> bool {
    record.have_all_fired() && !matches!(record.outcome.ending, Ending::Skipped(_))
}

fn false_alarm(record: &Record) -> Verdict {
    Verdict::FalseAlarm(match record.were_sessions_cut() {
        true => FalseAlarm::ShortSessions,
        false => FalseAlarm::SlowRun,
    })
}

//! What a search has and has not looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use zoolet_trace::plural;

use crate::options::{Excuse, Options};
use crate::plan::FaultKind;
use crate::planner::{Planner, PointCounts};
use crate::queue::Task;
use crate::record::{Ending, Record};
use crate::text::one_line;

const MISSES_SHOWN: usize = 3;

/// Why a plan that was run has shown nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    NeverFired,
    /// The test passed before the session had timed out.
    EndedFirst,
    Skipped(String),
}

/// Why a run has failed, although its plan is harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FalseAlarm {
    ShortSessions,
    SlowRun,
    UnsteadyEnd,
}

#[derive(Debug, Default)]
pub(crate) struct Coverage {
    /// The plans that have not been run.
    pub left: usize,
    pub tried: usize,
    /// Those that an earlier search has run.
    resumed: usize,
    pub excuses: BTreeMap<Excuse, usize>,
    pub false_alarms: BTreeMap<FalseAlarm, usize>,
    points: PointCounts,
    /// The plans of the first pass that have not been run.
    first_pass_left: usize,
    /// Those under which the test skipped itself, or ran out of its own time.
    first_pass_unjudged: usize,
    /// The points that both clean runs had, and that no fault has met yet.
    needed_points: BTreeSet<usize>,
    covered_points: BTreeSet<usize>,
    /// The plans of one fault that were judged.
    singles: BTreeMap<FaultKind, usize>,
    /// Those of several.
    combinations: usize,
    /// With the plan in words, and its point.
    misses: Vec<(Miss, String, Option<usize>)>,
    skipped: Vec<FaultKind>,
    is_ensemble: bool,
    keeps_sessions: bool,
    /// Whether a limit has kept the checker from seeing all of some run.
    pub is_unchecked: bool,
}

impl Coverage {
    pub fn new(options: &Options, planner: &Planner, clean: &Record) -> Self {
        Self {
            points: planner.points,
            first_pass_left: planner.queue.first_pass,
            needed_points: planner.steady_points.clone(),
            skipped: options.skipped.clone(),
            is_ensemble: clean.steps.iter().any(|step| step.is_in_ensemble),
            keeps_sessions: !clean.irreplaceable_sessions.is_empty(),
            is_unchecked: clean.is_unchecked(),
            ..Self::default()
        }
    }

    pub fn result_of(record: &Record) -> Result<(), Miss> {
        match &record.outcome.ending {
            Ending::Skipped(reason) => Err(Miss::Skipped(reason.clone())),
            _ if !record.have_all_fired() => Err(Miss::NeverFired),
            Ending::Passed if !record.have_all_played_out() => Err(Miss::EndedFirst),
            _ => Ok(()),
        }
    }

    pub fn count(&mut self, task: &Task, result: Result<(), Miss>) {
        self.tried += 1;
        self.first_pass_left -= usize::from(task.is_first_pass);
        self.first_pass_unjudged +=
            usize::from(task.is_first_pass && matches!(result, Err(Miss::Skipped(_))));
        // A fault that the test is too short for cannot happen to it, so its point needs no other.
        if let (Ok(()) | Err(Miss::EndedFirst), Some(point)) = (&result, task.point) {
            self.needed_points.remove(&point);
        }
        match (result, task.point) {
            (Err(miss), point) => self.misses.push((miss, task.plan.to_string(), point)),
            (Ok(()), Some(point)) => {
                *self.singles.entry(task.plan.faults[0].kind).or_default() += 1;
                self.covered_points.insert(point);
            }
            (Ok(()), None) => self.combinations += 1,
        }
    }

    pub fn count_resumed(&mut self, task: &Task) {
        self.resumed += 1;
        self.first_pass_left -= usize::from(task.is_first_pass);
        self.needed_points.retain(|point| Some(*point) != task.point);
        self.covered_points.extend(task.point);
    }

    /// Whether the first pass cannot finish unless a fault at the task's point fires.
    pub fn needs(&self, task: &Task) -> bool {
        task.is_first_pass && task.point.is_some_and(|point| self.needed_points.contains(&point))
    }

    /// `None` if the first pass has finished.
    pub fn shortfall(&self) -> Option<String> {
        Some(if self.first_pass_left > 0 {
            format!("the search ended with {} of it left", plural(self.first_pass_left, "plan"))
        } else if self.points.past_limits > 0 {
            "the test sends more than a search can keep".into()
        } else if self.is_unchecked {
            "the test does more than the checker can follow (the rule unchecked)".into()
        } else if self.first_pass_unjudged > 0 {
            format!("the test gave no verdict on {}", plural(self.first_pass_unjudged, "plan"))
        } else if !self.needed_points.is_empty() {
            format!("{} met no fault", plural(self.needed_points.len(), "point"))
        } else if self.covered_points.is_empty() && self.points.left_to_others == 0 {
            "no fault has played out".into()
        } else {
            return None;
        })
    }

    fn gaps(&self) -> Vec<String> {
        let PointCounts { folded, skipped, past_limits, .. } = self.points;
        let count = |is_it: fn(&Miss) -> bool| self.misses.iter().filter(|it| is_it(&it.0)).count();
        let counted = [
            (self.left, "plan", "not run, as the search ended first"),
            (count(|it| *it == Miss::NeverFired), "plan", "whose fault never fired"),
            (count(|it| *it == Miss::EndedFirst), "plan", "whose fault outlasted the test"),
            (count(|it| matches!(it, Miss::Skipped(_))), "plan", "with no verdict from the test"),
            (folded, "message", "folded as repeats"),
            (skipped, "message", "on skipped paths"),
            (past_limits, "message", "past the limits"),
        ];
        let counted = counted.into_iter().filter(|(count, ..)| *count > 0);
        let mut gaps: Vec<_> =
            counted.map(|(count, noun, rest)| format!("{} {rest}", plural(count, noun))).collect();
        if !self.skipped.is_empty() {
            let kinds: Vec<_> = self.skipped.iter().map(ToString::to_string).collect();
            gaps.push(format!("skipped faults ({})", kinds.join(", ")));
        }
        gaps.extend((!self.is_ensemble).then(|| "faults that need an ensemble of three".into()));
        let kept = "the expiry of sessions that other tests share";
        gaps.extend(self.keeps_sessions.then(|| kept.into()));
        gaps
    }

    /// A few, and first those that keep the first pass from finishing.
    fn write_misses(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut misses: Vec<_> = self.misses.iter().collect();
        misses.sort_by_key(|(.., point)| point.is_none_or(|it| !self.needed_points.contains(&it)));
        misses.into_iter().take(MISSES_SHOWN).try_for_each(|(miss, plan, _)| {
            let line = match miss {
                Miss::NeverFired => format!("Never fired: {plan}"),
                Miss::EndedFirst => format!("The test ended first: {plan}"),
                Miss::Skipped(reason) => format!("No verdict: {plan} ({reason})"),
            };
            writeln!(f, "  {}", one_line(&line))
        })
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut runs: Vec<_> = self.singles.iter().map(|(kind, n)| format!("{n} {kind}")).collect();
        runs.extend((self.combinations > 0).then(|| format!("{} combined", self.combinations)));
        let runs = if runs.is_empty() { "no fault".into() } else { runs.join(", ") };
        let (covered, points) = (self.covered_points.len(), plural(self.points.used, "point"));
        writeln!(f, "Covered {covered} of {points}: {runs}.")?;
        if self.resumed > 0 {
            writeln!(
                f,
                "Resumed: {} that an earlier search has run.",
                plural(self.resumed, "plan")
            )?;
        }
        if self.points.left_to_others > 0 {
            let points = plural(self.points.left_to_others, "point");
            writeln!(f, "Left to another test or shard: the likeliest faults at {points}.")?;
        }
        for (excuse, count) in &self.excuses {
            let excuse = match excuse {
                Excuse::PassedOn => "passed the error on",
                Excuse::LostLock => "failed an assertion after a lock's holder had expired",
            };
            writeln!(f, "Allowed: {} that {excuse}.", plural(*count, "run"))?;
        }
        for (cause, count) in &self.false_alarms {
            let cause = match cause {
                FalseAlarm::ShortSessions => {
                    "failed only with a shorter session than was asked for"
                }
                FalseAlarm::SlowRun => "only needed more time",
                FalseAlarm::UnsteadyEnd => "ended otherwise only now and then",
            };
            writeln!(f, "Cleared: {} that {cause}.", plural(*count, "plan"))?;
        }
        let gaps = self.gaps();
        if !gaps.is_empty() {
            writeln!(f, "Not covered: {}.", gaps.join("; "))?;
        }
        self.write_misses(f)
    }
}

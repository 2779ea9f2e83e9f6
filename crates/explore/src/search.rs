//! The course of an exploration: clean runs, then plan after plan, and a closer look at each failure
//! that is unlike those before it.

use std::collections::BTreeMap;
use std::thread;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use crate::baseline::{Baseline, check_clean};
use crate::coverage::Coverage;
use crate::error::ExploreError;
use crate::examination::{Examination, Verdict};
use crate::finding::Finding;
use crate::options::{Options, USUAL_LENGTH};
use crate::plan::{Plan, whole_ms};
use crate::planner::{Planner, Task};
use crate::record::{Ending, Record};
use crate::report::Report;
use crate::runner::{Limits, Progress, Runner};
use crate::symptom::{FindingKind, Symptom};

/// Clients that race may take another path in one run, and the planned one in the next.
const TRIES: usize = 2;
/// For a point without which the first pass cannot finish.
const TRIES_FOR_NEEDED_POINT: usize = 8;
/// Failures with further symptoms share one group.
const GROUPS_MAX: usize = 100;

type Result<T> = std::result::Result<T, ExploreError>;

/// Searches, or replays the plan of the options. The caller must look at the report's shortfall.
pub fn explore(options: &Options, runner: &dyn Runner) -> Result<Report> {
    options.check().map_err(ExploreError::Invalid)?;
    match &options.replay {
        Some(plan) => replay(options, runner, plan.clone()),
        None => search(options, runner),
    }
}

fn replay(options: &Options, runner: &dyn Runner, mut plan: Plan) -> Result<Report> {
    let started = Instant::now();
    plan.hang_after_ms = options.hang_after.map_or(plan.hang_after_ms, whole_ms);
    plan.pause_ms = options.pause.map_or(plan.pause_ms, whole_ms);
    plan.session_timeout_ms = options.session_timeout.map(whole_ms).or(plan.session_timeout_ms);
    plan.check().map_err(ExploreError::Invalid)?;
    let limits = Limits { length_max: None, is_cut_short: &|| runner.is_interrupted() };
    let (mut has_played_out, mut has_fired, mut unfired) = (false, false, None);
    for _ in 0..plan.runs.unwrap_or(1) {
        let record = runner.run(&plan, limits)?.ok_or(ExploreError::Interrupted)?;
        if let Some(index) = record.firings.iter().position(Option::is_none) {
            let (fault, output) = (&plan.faults[index], record.outcome.output);
            let is_in_ensemble = record.steps.iter().any(|step| step.is_in_ensemble);
            unfired = Some(match fault.kind.needs_ensemble() && !is_in_ensemble {
                true => ExploreError::Invalid("the plan needs an ensemble of three or more".into()),
                false => ExploreError::NeverFired { fault: fault.to_string(), output },
            });
            continue;
        }
        has_fired = true;
        has_played_out |=
            record.has_failed() || record.has_passed() && record.have_all_played_out();
        if let Some(symptom) = Symptom::of(&record).filter(|it| options.reports(it.kind)) {
            let findings = vec![Finding::new(record, symptom.kind)];
            return Ok(Report::of_replay(plan, true, findings, started.elapsed()));
        }
    }
    unfired.filter(|_| !has_fired).map_or(Ok(()), Err)?;
    Ok(Report::of_replay(plan, has_played_out, Vec::new(), started.elapsed()))
}

fn search(options: &Options, runner: &dyn Runner) -> Result<Report> {
    let started = Instant::now();
    let Baseline { template, clean_runs: [first, second] } = Baseline::learn(options, runner)?;
    let control = Plan { session_timeout_ms: None, ..template.unhurried() };
    let planner =
        Planner::new(options, template, [&first, &second]).map_err(ExploreError::Invalid)?;
    if planner.planned == 0 {
        return Err(ExploreError::Invalid("every fault that fits the test is skipped".into()));
    }
    let coverage = Coverage::new(options, &planner, &second);
    drop((first, second));
    let state = State { planner, coverage, groups: BTreeMap::new(), busy: 0, error: None };
    let (state, changed) = (Mutex::new(state), Condvar::new());
    let search = Search { options, runner, started, control, state, changed };
    thread::scope(|scope| {
        // If the system has too few threads, fewer runs are under way.
        let start = |_| thread::Builder::new().spawn_scoped(scope, || search.work()).map(drop);
        _ = (1..options.jobs).try_for_each(start);
        search.work();
    });
    let State { planner, mut coverage, groups, error, .. } = search.state.into_inner();
    error.map_or(Ok(()), Err)?;
    coverage.planned = planner.planned;
    let findings = groups.into_values().filter_map(Group::into_finding).collect();
    Ok(Report::of_search(coverage, findings, started.elapsed()))
}

struct Search<'a> {
    options: &'a Options,
    runner: &'a dyn Runner,
    started: Instant,
    /// Has no fault.
    control: Plan,
    state: Mutex<State<'a>>,
    changed: Condvar,
}

struct State<'a> {
    planner: Planner<'a>,
    coverage: Coverage,
    groups: BTreeMap<Symptom, Group>,
    /// How many jobs have a plan, and so may yet add more.
    busy: usize,
    error: Option<ExploreError>,
}

/// The failures that have one symptom.
#[derive(Default)]
struct Group {
    plans: Vec<Plan>,
    /// The others wait for the first, since they need no examination if it is confirmed.
    is_first_being_examined: bool,
    /// Whether one of them has passed when it was given its real timing.
    has_false_alarm: bool,
    finding: Option<Finding>,
}

impl Group {
    fn confirmed(&self) -> Option<&Finding> {
        self.finding.as_ref().filter(|finding| finding.kind() != FindingKind::Flaky)
    }

    fn into_finding(self) -> Option<Finding> {
        Some(self.finding?.with_like(self.plans))
    }
}

impl Search<'_> {
    fn work(&self) {
        while let Some(task) = self.take_task() {
            let outcome = self.carry_out(&task);
            let mut state = self.state.lock();
            state.busy -= 1;
            state.error = state.error.take().or(outcome.err());
            self.runner.show_progress(Progress {
                tried: state.coverage.tried,
                planned: state.planner.planned,
                found: state.groups.values().filter_map(Group::confirmed).count(),
            });
            self.changed.notify_all();
        }
    }

    fn take_task(&self) -> Option<Task> {
        let mut state = self.state.lock();
        loop {
            match state.planner.next() {
                Some(task) if self.is_over(&state, &task) => return None,
                Some(task) => {
                    state.busy += 1;
                    return Some(task);
                }
                None if state.busy == 0 => return None,
                None => self.changed.wait(&mut state),
            }
        }
    }

    fn is_over(&self, state: &State<'_>, task: &Task) -> bool {
        let limit = self.options.time_limit.or((!task.is_first_pass).then_some(USUAL_LENGTH));
        self.is_stopped(state) || limit.is_some_and(|limit| self.started.elapsed() >= limit)
    }

    /// Unlike the time limit, this ends the closer look at a failure too.
    fn is_stopped(&self, state: &State<'_>) -> bool {
        let mut confirmed = state.groups.values().filter_map(Group::confirmed);
        let has_enough = self.options.is_fail_fast
            && confirmed.any(|finding| finding.kind() != FindingKind::PassedOn);
        has_enough || state.error.is_some() || self.runner.is_interrupted()
    }

    /// `None` if it is cut short, or not begun.
    fn run_unless(&self, plan: &Plan, is_cut_short: &dyn Fn() -> bool) -> Result<Option<Record>> {
        if is_cut_short() {
            return Ok(None);
        }
        self.runner.run(plan, Limits { length_max: None, is_cut_short })
    }

    fn run_to_its_end(&self, plan: &Plan) -> Result<Option<Record>> {
        self.run_unless(plan, &|| self.is_stopped(&self.state.lock()))
    }

    /// Fails if the test no longer passes with no fault, as when it is flaky or has left a file.
    fn check_control(&self) -> Result<()> {
        self.run_to_its_end(&self.control)?.map(check_clean).transpose().map(drop)
    }

    fn carry_out(&self, task: &Task) -> Result<()> {
        let Some(mut record) = self.run_until_it_fires(task)? else { return Ok(()) };
        if record.has_passed() && record.have_all_played_out() {
            self.state.lock().planner.learn(&record);
        }
        let result = Coverage::result_of(&record);
        record.forget_unfired();
        if let Some(symptom) = Symptom::of(&record).filter(|_| !record.firings.is_empty()) {
            if !self.options.reports(symptom.kind) {
                self.state.lock().coverage.allowed_errors += 1;
            } else if !self.add_failure(symptom, record)? {
                return Ok(());
            }
        }
        self.state.lock().coverage.count(task, result);
        Ok(())
    }

    fn run_until_it_fires(&self, task: &Task) -> Result<Option<Record>> {
        let mut tries = 0;
        loop {
            let is_over = || self.is_over(&self.state.lock(), task);
            let Some(record) = self.run_unless(&task.plan, &is_over)? else { return Ok(None) };
            if record.has_failed() && record.last_firing().is_none() {
                // Only a busy machine or the short sessions can excuse it.
                if record.outcome.ending != Ending::Unfinished && !record.were_sessions_cut() {
                    return check_clean(record).map(Some);
                }
                self.check_control()?;
            } else if record.have_all_fired() || !record.has_passed() {
                return Ok(Some(record));
            }
            tries += 1;
            let is_needed = self.state.lock().coverage.needs(task);
            if tries >= if is_needed { TRIES_FOR_NEEDED_POINT } else { TRIES } {
                return Ok(Some(record));
            }
        }
    }

    /// Puts a failure in its group, and examines it unless the group has a finding. Returns false if
    /// the exploration is stopped before it can be told.
    fn add_failure(&self, mut symptom: Symptom, suspect: Record) -> Result<bool> {
        let mut state = self.state.lock();
        if state.groups.len() >= GROUPS_MAX && !state.groups.contains_key(&symptom) {
            symptom = symptom.without_detail();
        }
        let is_first = !state.groups.contains_key(&symptom);
        let is_waiting = |state: &mut State<'_>| {
            state.groups.entry(symptom.clone()).or_default().is_first_being_examined
        };
        self.changed.wait_while(&mut state, is_waiting);
        let (group, plan) =
            (state.groups.entry(symptom.clone()).or_default(), suspect.plan.clone());
        if group.confirmed().is_some() {
            group.plans.push(plan);
            return Ok(true);
        }
        group.is_first_being_examined = is_first;
        let examination = Examination {
            options: self.options,
            run: &|plan| self.run_to_its_end(plan),
            check_control: &|| self.check_control(),
            expects_false_alarm: group.has_false_alarm,
        };
        drop(state);

        let verdict = examination.examine(suspect, symptom.kind);
        let State { groups, coverage, .. } = &mut *self.state.lock();
        let group = groups.entry(symptom).or_default();
        group.is_first_being_examined = false;
        match verdict? {
            None => return Ok(false),
            Some(Verdict::Failure(finding)) => {
                group.plans.push(plan);
                if group.confirmed().is_none() {
                    group.finding = Some(*finding);
                }
            }
            Some(Verdict::FalseAlarm(cause)) => {
                group.has_false_alarm = true;
                *coverage.false_alarms.entry(cause).or_default() += 1;
            }
        }
        Ok(true)
    }
}

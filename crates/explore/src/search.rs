//! The course of one test's search: clean runs, then plan after plan, and a closer look at each
//! failure that is unlike those before it. It goes on in turns, which the suite gives it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, RwLock};

use crate::baseline::{Baseline, check_clean};
use crate::coverage::{Coverage, Miss};
use crate::error::ExploreError;
use crate::examination::{Examination, Verdict};
use crate::finding::Finding;
use crate::ledger::Ledger;
use crate::options::{Excuse, Options};
use crate::plan::Plan;
use crate::planner::Planner;
use crate::queue::Task;
use crate::record::{Ending, Record};
use crate::reference::Reference;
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

pub(crate) struct Search {
    test: String,
    options: Options,
    jobs: usize,
    /// Has no fault.
    control: Plan,
    reference: Reference,
    clean_run: Arc<Record>,
    /// Of its turns.
    length: Duration,
    state: Mutex<State>,
    changed: Condvar,
    /// Every run reads it, and one that must be alone writes it.
    company: RwLock<()>,
}

/// What a search is given to go on.
pub(crate) struct Turn<'a> {
    pub runner: &'a dyn Runner,
    pub ledger: &'a Ledger,
    pub bounds: Bounds,
    /// That of the suite's earlier turns.
    pub before: Progress,
}

/// Until when a turn runs plans. A failure is still confirmed after that.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// `None` for as long as it takes.
    pub first_pass: Option<Instant>,
    /// `None` if the turn is not for them.
    pub others: Option<Instant>,
    pub ends_with_finding: bool,
}

struct State {
    planner: Planner,
    coverage: Coverage,
    groups: BTreeMap<Symptom, Group>,
    /// How many jobs have a plan, and so may yet add more.
    busy: usize,
    /// The plans run and the findings that the suite has counted.
    counted: (usize, usize),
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

impl Bounds {
    fn admit(self, task: &Task) -> bool {
        match task.is_first_pass {
            true => self.first_pass.is_none_or(|end| Instant::now() < end),
            false => self.others.is_some_and(|end| Instant::now() < end),
        }
    }
}

impl Group {
    fn confirmed(&self) -> Option<&Finding> {
        self.finding.as_ref().filter(|finding| finding.kind() != FindingKind::Flaky)
    }

    fn into_finding(self) -> Option<Finding> {
        Some(self.finding?.with_like(self.plans))
    }
}

impl State {
    fn has_finding(&self) -> bool {
        self.groups.values().any(|group| group.confirmed().is_some())
    }

    /// That of this turn.
    fn progress(&self) -> Progress {
        let tried = self.coverage.tried - self.counted.0;
        let found = self.groups.values().filter_map(Group::confirmed).count() - self.counted.1;
        Progress { tried, found, left: self.busy + self.planner.queue.len(), ..Progress::default() }
    }

    /// Unlike the end of a turn, this ends the closer look at a failure too.
    fn is_stopped(&self, options: &Options, runner: &dyn Runner) -> bool {
        let mut confirmed = self.groups.values().filter_map(Group::confirmed);
        let has_enough = options.is_fail_fast
            && confirmed.any(|finding| finding.kind() != FindingKind::PassedOn);
        has_enough || self.error.is_some() || runner.is_interrupted()
    }
}

impl Search {
    /// Makes the clean runs, and plans the first faults.
    pub fn begin(
        options: Options,
        test: &str,
        runner: &dyn Runner,
        ledger: &Ledger,
    ) -> Result<Self> {
        let started = Instant::now();
        let Baseline { template, jobs, clean_runs: [first, mut second] } =
            Baseline::learn(&options, runner)?;
        let control = template.unhurried().control();
        let planner = Planner::new(&options, template, [&first, &second], ledger);
        let planner = planner.map_err(ExploreError::Invalid)?;
        let coverage = Coverage::new(&options, &planner, &second);
        let reference = Reference::new(&first, &second);
        // An error that no faulted run is blamed for must be reported as the clean run's.
        if second.is_sound() && !first.is_sound() {
            second = first;
        }
        let state = State {
            planner,
            coverage,
            groups: BTreeMap::new(),
            busy: 0,
            counted: (0, 0),
            error: None,
        };
        Ok(Self {
            test: test.into(),
            options,
            jobs,
            control,
            reference,
            clean_run: Arc::new(Record { steps: Vec::new(), ..second }),
            length: started.elapsed(),
            state: Mutex::new(state),
            changed: Condvar::new(),
            company: RwLock::new(()),
        })
    }

    pub fn advance(&mut self, turn: Turn<'_>) -> Result<()> {
        let (started, work) = (Instant::now(), Work { search: self, turn });
        thread::scope(|scope| {
            // If the system has too few threads, fewer runs are under way.
            let start =
                |_| thread::Builder::new().spawn_scoped(scope, || work.run_plans()).map(drop);
            _ = (1..self.jobs).try_for_each(start);
            work.run_plans();
        });
        self.length += started.elapsed();
        self.state.get_mut().error.take().map_or(Ok(()), Err)
    }

    pub fn has_first_pass_left(&self) -> bool {
        self.state.lock().planner.queue.peek().is_some_and(|task| task.is_first_pass)
    }

    pub fn has_plans_left(&self) -> bool {
        self.state.lock().planner.queue.peek().is_some()
    }

    pub fn is_stopped(&self, runner: &dyn Runner) -> bool {
        self.state.lock().is_stopped(&self.options, runner)
    }

    pub fn has_finding(&self) -> bool {
        !self.clean_run.is_sound() || self.state.lock().has_finding()
    }

    /// Since it was last taken.
    pub fn take_progress(&mut self) -> Progress {
        let state = self.state.get_mut();
        let progress = state.progress();
        state.counted = (state.counted.0 + progress.tried, state.counted.1 + progress.found);
        progress
    }

    pub fn into_report(self) -> Report {
        let State { planner, mut coverage, groups, .. } = self.state.into_inner();
        coverage.left = planner.queue.len();
        let findings = groups.into_values().filter_map(Group::into_finding);
        let mut findings: Vec<_> = findings.map(|it| it.with_clean_run(&self.clean_run)).collect();
        if !self.clean_run.is_sound() {
            let run = Record { plan: self.control, ..Record::clone(&self.clean_run) };
            findings.push(Finding::new(run, FindingKind::BrokenRule));
        }
        Report::of_search(coverage, findings, self.length)
    }
}

/// What the jobs of one turn share.
struct Work<'a> {
    search: &'a Search,
    turn: Turn<'a>,
}

impl Work<'_> {
    fn run_plans(&self) {
        while let Some(mut task) = self.take_task() {
            let outcome = self.carry_out(&mut task);
            let mut state = self.search.state.lock();
            state.busy -= 1;
            match outcome {
                Ok(true) => {}
                Ok(false) => state.planner.queue.put_back(task),
                Err(error) => _ = state.error.get_or_insert(error),
            }
            self.turn.runner.show_progress(self.turn.before + state.progress());
            self.search.changed.notify_all();
        }
    }

    fn take_task(&self) -> Option<Task> {
        let mut state = self.search.state.lock();
        loop {
            match state.planner.queue.peek() {
                Some(task) if self.is_over(&state, task) => return None,
                Some(_) => {
                    state.busy += 1;
                    return state.planner.queue.pop();
                }
                None if state.busy == 0 => return None,
                None => self.search.changed.wait(&mut state),
            }
        }
    }

    fn is_over(&self, state: &State, task: &Task) -> bool {
        let Turn { runner, bounds, .. } = self.turn;
        state.is_stopped(&self.search.options, runner)
            || !bounds.admit(task)
            || bounds.ends_with_finding && state.has_finding()
    }

    /// Whether runs are side by side though the user has not said that they can be.
    fn may_runs_interfere(&self) -> bool {
        self.search.options.jobs.is_none() && self.search.jobs > 1
    }

    /// `None` if it is cut short, or not begun.
    fn run_unless(
        &self,
        plan: &Plan,
        is_alone: bool,
        is_cut_short: &dyn Fn() -> bool,
    ) -> Result<Option<Record>> {
        let company = &self.search.company;
        let is_alone = is_alone && self.may_runs_interfere();
        let _place = if is_alone { Ok(company.write()) } else { Err(company.read()) };
        if is_cut_short() {
            return Ok(None);
        }
        let mut record = self.turn.runner.run(plan, Limits { length_max: None, is_cut_short })?;
        record.iter_mut().for_each(|record| self.search.reference.compare(record));
        Ok(record)
    }

    fn run_to_its_end(&self, plan: &Plan, is_alone: bool) -> Result<Option<Record>> {
        self.run_unless(plan, is_alone, &|| self.search.is_stopped(self.turn.runner))
    }

    /// Fails if the test no longer passes with no fault, as when it is flaky or has left a file.
    fn check_control(&self) -> Result<bool> {
        let record = self.run_to_its_end(&self.search.control, false)?;
        record.map(|record| self.check_clean(record)).transpose().map(|it| it.is_some())
    }

    fn check_clean(&self, record: Record) -> Result<Record> {
        check_clean(record).map_err(|error| match self.may_runs_interfere() {
            true => ExploreError::RunsInterfere,
            false => error,
        })
    }

    /// Returns false if the task must wait, as when the turn ends first.
    fn carry_out(&self, task: &mut Task) -> Result<bool> {
        let (Search { test, state, options, .. }, ledger) = (self.search, self.turn.ledger);
        if let Some(sequels) = ledger.sequels_of(test, &task.plan) {
            let State { planner, coverage, .. } = &mut *state.lock();
            planner.follow_with(sequels.to_vec());
            coverage.count_resumed(task);
            task.site.iter().for_each(|site| ledger.note_covered(site));
            return Ok(true);
        }
        let record = match &task.suspect {
            Some(suspect) => Some(Record::clone(suspect)),
            None => self.run_until_it_fires(task)?,
        };
        let Some(mut record) = record else { return Ok(false) };
        let sequels = state.lock().planner.learn(&record);
        let result = Coverage::result_of(&record);
        state.lock().coverage.is_unchecked |= record.is_unchecked();
        record.forget_unfired();
        let mut is_harmless =
            matches!(result, Ok(()) | Err(Miss::EndedFirst)) && !record.is_unchecked();
        if let Some(symptom) = Symptom::of(&record).filter(|_| !record.firings.is_empty()) {
            // A close that is lost leaves the session's nodes until its timeout, whatever a program does.
            let has_lost_close = options.allows_errors
                && symptom.kind == FindingKind::WrongResult
                && task.may_cost_close
                && record.has_left_session_behind();
            let excuse = options.excuse(symptom.kind, &record);
            match excuse.or(has_lost_close.then_some(Excuse::PassedOn)) {
                Some(excuse) => *state.lock().coverage.excuses.entry(excuse).or_default() += 1,
                None => match self.add_failure(task, symptom, record)? {
                    Some(is_failure) => is_harmless &= !is_failure,
                    None => return Ok(false),
                },
            }
        }
        if is_harmless {
            ledger.note_harmless(test, &task.plan, sequels)?;
        }
        task.site.iter().filter(|_| result.is_ok()).for_each(|site| ledger.note_covered(site));
        state.lock().coverage.count(task, result);
        Ok(true)
    }

    fn run_until_it_fires(&self, task: &Task) -> Result<Option<Record>> {
        let (state, mut tries) = (&self.search.state, 0);
        loop {
            let is_over = || self.is_over(&state.lock(), task);
            let Some(record) = self.run_unless(&task.plan, false, &is_over)? else {
                return Ok(None);
            };
            if record.has_failed() && record.last_firing().is_none() {
                // Only a busy machine or the short sessions can excuse it.
                if record.outcome.ending != Ending::Unfinished && !record.were_sessions_cut() {
                    return self.check_clean(record).map(Some);
                }
                self.check_control()?;
            } else if record.have_all_fired() || !record.has_passed() {
                return Ok(Some(record));
            }
            tries += 1;
            let is_needed = state.lock().coverage.needs(task);
            if tries >= if is_needed { TRIES_FOR_NEEDED_POINT } else { TRIES } {
                return Ok(Some(record));
            }
        }
    }

    /// Puts a failure in its group, and examines it unless the group has a finding. Gives false for a
    /// false alarm, and `None` if it cannot be told yet.
    fn add_failure(
        &self,
        task: &mut Task,
        mut symptom: Symptom,
        suspect: Record,
    ) -> Result<Option<bool>> {
        let mut state = self.search.state.lock();
        if state.groups.len() >= GROUPS_MAX && !state.groups.contains_key(&symptom) {
            symptom = symptom.without_detail();
        }
        let is_first = !state.groups.contains_key(&symptom);
        let is_waiting = |state: &mut State| {
            state.groups.entry(symptom.clone()).or_default().is_first_being_examined
        };
        self.search.changed.wait_while(&mut state, is_waiting);
        let (group, plan) =
            (state.groups.entry(symptom.clone()).or_default(), suspect.plan.clone());
        if group.confirmed().is_some() {
            group.plans.push(plan);
            return Ok(Some(true));
        }
        group.is_first_being_examined = is_first;
        let (loss, ledger) = (self.search.reference.loss_in(&suspect), self.turn.ledger);
        let examination = Examination {
            options: &self.search.options,
            run: &|plan| self.run_to_its_end(plan, false),
            run_alone: &|plan| self.run_to_its_end(plan, true),
            check_control: &|| self.check_control(),
            expects_false_alarm: group.has_false_alarm,
            is_confirmed_elsewhere: loss.as_ref().is_some_and(|loss| ledger.has_loss(loss)),
            may_postpone: self.turn.bounds.ends_with_finding
                && self.turn.bounds.first_pass.is_none()
                && task.suspect.is_none(),
        };
        drop(state);

        let verdict = examination.examine(suspect, symptom.kind);
        let State { groups, coverage, .. } = &mut *self.search.state.lock();
        let group = groups.entry(symptom).or_default();
        group.is_first_being_examined = false;
        match verdict? {
            None => Ok(None),
            Some(Verdict::Postponed(suspect)) => {
                (task.suspect, task.rank) = (Some(suspect), usize::MAX);
                Ok(None)
            }
            Some(Verdict::FailedOnce(_)) if self.may_runs_interfere() => {
                Err(ExploreError::RunsInterfere)
            }
            Some(Verdict::Failure(finding) | Verdict::FailedOnce(finding)) => {
                group.plans.push(plan);
                if finding.kind() != FindingKind::Flaky {
                    loss.into_iter().for_each(|loss| ledger.note_loss(loss));
                }
                if group.confirmed().is_none() {
                    group.finding = Some(*finding);
                }
                Ok(Some(true))
            }
            Some(Verdict::FalseAlarm(cause)) => {
                group.has_false_alarm = true;
                *coverage.false_alarms.entry(cause).or_default() += 1;
                Ok(Some(false))
            }
        }
    }
}

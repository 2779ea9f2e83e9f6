//! Which plans to try.
//!
//! Each message of a clean run is a point for faults, and in the first pass each point meets its
//! likeliest. A run that survives its fault sends messages that no run has sent before, such as a
//! retry, and those are points for a further fault.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use zoolet_trace::pattern::PathPattern;

use crate::ledger::{Ledger, Sequel, Site};
use crate::options::Options;
use crate::plan::{FaultKind, Plan, PlannedFault, When, waits_for_timeout, whole_ms};
use crate::point::{Shape, Step, Vocabulary};
use crate::queue::{Queue, Task};
use crate::ranks::{self, Ranked};
use crate::record::Record;
use crate::survey::{Context, Point, points_of};

const WAIT_MAX: Duration = Duration::from_secs(2);
/// The first pass has one fault at no more points of one shape. Threads that share a session mix
/// their messages, so that each of their repeats has new neighbours.
const FIRST_PASS_POINTS_ALIKE: usize = 3;

/// How many messages became points, and what became of the others.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PointCounts {
    pub used: usize,
    pub folded: usize,
    pub skipped: usize,
    pub past_limits: usize,
    /// Of those used, the ones whose likeliest faults are left to another test or shard.
    pub left_to_others: usize,
}

pub(crate) struct Planner {
    options: Options,
    skipped_paths: Vec<PathPattern>,
    vocabulary: Vocabulary,
    /// Has no faults, and the timing that every plan gets.
    template: Plan,
    pub queue: Queue,
    pub points: PointCounts,
    /// The points of the first pass that both clean runs had. Others may depend on a race.
    pub steady_points: BTreeSet<usize>,
    contexts: HashMap<Context, usize>,
    /// By whether it was in a clean run.
    shape_uses: HashMap<(Arc<Shape>, bool), usize>,
}

impl Planner {
    pub fn new(
        options: &Options,
        template: Plan,
        clean_runs: [&Record; 2],
        ledger: &Ledger,
    ) -> Result<Self, String> {
        let mut planner = Self {
            options: options.clone(),
            skipped_paths: options.skipped_patterns()?,
            vocabulary: Vocabulary::new(&clean_runs[0].steps, &clean_runs[1].steps),
            template,
            queue: Queue::default(),
            steady_points: BTreeSet::new(),
            points: PointCounts::default(),
            contexts: HashMap::default(),
            shape_uses: HashMap::default(),
        };
        planner.plan_first_faults(clean_runs, ledger);
        if planner.queue.len() + planner.points.left_to_others == 0 {
            return Err("every fault that fits the test is skipped".into());
        }
        Ok(planner)
    }

    /// Plans what follows from a faulted run that has passed, and gives those plans.
    pub fn learn(&mut self, record: &Record) -> Vec<Sequel> {
        let (mut sequels, Plan { faults, lingers, .. }) = (Vec::new(), &record.plan);
        if !record.has_passed() || !record.have_all_fired() || *lingers {
            return sequels;
        }
        if record.has_ended_too_soon {
            sequels.push((0, Plan { lingers: true, ..record.plan.clone() }));
        }
        if record.have_all_played_out() && faults.len() < self.options.faults_max {
            for point in self.new_points(record).0 {
                let plans = self.plans_at(&point, record);
                sequels.extend(plans.into_iter().map(|(_, sequel)| sequel));
            }
        }
        self.follow_with(sequels.clone());
        sequels
    }

    pub fn follow_with(&mut self, sequels: Vec<Sequel>) {
        for (rank, plan) in sequels {
            self.queue.push(Task { plan, rank, ..Task::default() });
        }
    }

    fn plan_first_faults(&mut self, [first, second]: [&Record; 2], ledger: &Ledger) {
        let in_first_run = points_of(&first.steps, &self.vocabulary).into_iter().flatten();
        let in_first_run: HashSet<_> = in_first_run.map(|it| (it.shape, it.place)).collect();
        let first_paths: HashSet<_> = first.steps.iter().map(|step| &step.path).collect();
        let points;
        (points, self.points) = self.new_points(second);
        let mut in_first_pass = HashMap::<_, Vec<Site>>::default();
        for (number, point) in points.iter().enumerate() {
            // Tests may differ only in a number, so a path that does not vary is taken as it is.
            let name = |step: &Step| match first_paths.contains(&step.path) {
                true => Shape { op: step.op.into(), path: step.path.clone() },
                false => self.vocabulary.shape(step),
            };
            let messages = point.messages.map(|step| step.map(name).map(Arc::new));
            let plans = self.plans_at(point, second);
            let Some(likeliest) = plans.iter().map(|((.., rank), _)| *rank).min() else { continue };
            let (first_pass_before, mut has_repeat) = (self.queue.first_pass, false);
            for ((kind, when, own_rank), (mut rank, plan)) in plans {
                if self.options.shard.is_some_and(|shard| !shard.has_fault(&plan.faults[0])) {
                    continue;
                }
                let site = Site { messages: messages.clone(), kind, when };
                let is_covered = ledger.is_covered(&site);
                let is_likely = !is_covered && own_rank <= likeliest.max(ranks::FIRST_PASS);
                let alike =
                    in_first_pass.entry((Arc::clone(&point.shape), kind, when)).or_default();
                let is_first_pass = is_likely && !self.is_repeat(&site, alike);
                alike.extend(is_first_pass.then(|| site.clone()));
                has_repeat |= is_likely && !is_first_pass;
                rank += if is_covered { ranks::IF_COVERED } else { 0 };
                let may_cost_close = point.is_closing || point.precedes_close && when == When::Idle;
                let (point, site) = (Some(number), Some(site));
                let suspect = None;
                self.queue.push(Task {
                    plan,
                    rank,
                    point,
                    site,
                    is_first_pass,
                    may_cost_close,
                    suspect,
                });
            }
            if self.queue.first_pass == first_pass_before {
                self.points.left_to_others += usize::from(!has_repeat);
            } else if in_first_run.contains(&(Arc::clone(&point.shape), point.place)) {
                self.steady_points.insert(number);
            }
        }
    }

    /// Whether the first pass has enough like it, such as the same fault in another session.
    fn is_repeat(&self, site: &Site, alike: &[Site]) -> bool {
        let repeats = self.options.repeats;
        alike.len() >= repeats.saturating_mul(FIRST_PASS_POINTS_ALIKE)
            || alike.iter().filter(|it| *it == site).count() >= repeats
    }

    /// Those after the run's last fault that are neither skipped nor repeats.
    fn new_points<'a>(&mut self, record: &'a Record) -> (Vec<Point<'a>>, PointCounts) {
        let (earlier, last) = (&record.plan.faults, record.last_firing());
        let first_new = last.map_or(0, |firing| firing.index + 1);
        let mut counts = PointCounts { past_limits: record.step_count, ..PointCounts::default() };
        let mut new = Vec::new();
        let points = points_of(&record.steps, &self.vocabulary);
        for mut point in points.into_iter().skip(first_new).flatten() {
            counts.past_limits -= 1;
            if last.is_some_and(|firing| firing.step.server != point.step.server) {
                continue;
            }
            if self.skipped_paths.iter().any(|glob| glob.matches(point.step.path.as_deref())) {
                counts.skipped += 1;
                continue;
            }
            let is_as_when_clean =
                !earlier.is_empty() && self.contexts.contains_key(&point.context);
            point.context.after = earlier.last().map(|fault| fault.when);
            let repeats = self.contexts.entry(point.context.clone()).or_default();
            if is_as_when_clean || *repeats >= self.options.repeats {
                counts.folded += 1;
                continue;
            }
            *repeats += 1;
            counts.used += 1;
            new.push(point);
        }
        (new, counts)
    }

    /// The run's plan with each fault that fits the point.
    fn plans_at(&mut self, point: &Point<'_>, record: &Record) -> Vec<(Ranked, Sequel)> {
        let (Point { step, shape, place, context, .. }, earlier) = (point, &record.plan.faults);
        let is_slow =
            |it: &PlannedFault| it.kind.outlasts_timeout() && it.kind != FaultKind::Expiry;
        let slowness = if earlier.iter().any(is_slow) { ranks::PER_FAULT } else { 0 };
        let per_fault = match self.shape_uses.contains_key(&(Arc::clone(shape), true)) {
            true => ranks::PER_FAULT,
            false => ranks::PER_FAULT_AT_NEW_MESSAGE,
        };
        let uses = self.shape_uses.entry((Arc::clone(shape), earlier.is_empty())).or_default();
        let base = per_fault * earlier.len() + ranks::PER_REPEAT * (*uses).min(4) + slowness;
        *uses += usize::from(!step.is_refused);

        let has_acquired = step.class.is_ordinary()
            && !point.is_closing
            && step.acquisitions > point.messages[0].map_or(0, |before| before.acquisitions);
        let faults = ranks::after_acquisition(record.remains.has_containers);
        let faults = faults.iter().filter(|_| has_acquired);
        let faults = faults.chain(ranks::for_class(step.class));
        let faults = faults.chain(ranks::WHILE_IDLE.iter().filter(|_| context.is_idle));
        let is_done = (point.messages[2].is_none() || point.precedes_close)
            && record.remains.ends_with_nothing(step.session);
        let plan_with = |&(kind, when, mut rank): &Ranked| {
            // With no container to reap, an outage is only each session's expiry. And to lose the
            // reply to a write that has changed nothing is to lose the write.
            if is_done && when == When::Idle && kind.outlasts_timeout()
                || kind == FaultKind::Outage && !record.remains.has_containers
                || when == When::After && step.is_refused
            {
                rank += ranks::IF_NOTHING_AT_STAKE;
            }
            let wait = point.rival_gap.filter(|_| kind.is_about_order() || when == When::Idle);
            let fault = PlannedFault {
                kind,
                when,
                op: shape.op.clone(),
                path: shape.path.clone(),
                session: place.session,
                occurrence: place.occurrence,
                wait_ms: wait.map(|gap| whole_ms(gap.min(WAIT_MAX)) + 1),
            };
            let mut plan =
                Plan { faults: [earlier, &[fault][..]].concat(), ..self.template.clone() };
            plan.session_timeout_ms.take_if(|_| !waits_for_timeout(&plan.faults));
            ((kind, when, rank), (base + rank, plan))
        };
        faults.filter(|(kind, ..)| self.fits(*kind, point, record)).map(plan_with).collect()
    }

    fn fits(&self, kind: FaultKind, point: &Point<'_>, record: &Record) -> bool {
        let is_simple = matches!(kind, FaultKind::Disconnect | FaultKind::Expiry | FaultKind::Hold);
        let kept = &record.irreplaceable_sessions;
        let meets_kept = kept.contains(&point.step.session) || kind.meets_all() && !kept.is_empty();
        self.options.tries(kind)
            && (point.step.is_in_ensemble || !kind.needs_ensemble())
            && (point.rival_gap.is_some() || !kind.is_about_order())
            && (record.has_read_only_client || kind != FaultKind::ReadOnly)
            && (record.plan.faults.is_empty() || is_simple)
            && !(meets_kept && kind.outlasts_timeout())
    }
}

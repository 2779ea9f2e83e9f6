//! Which plans to try, and in what order.
//!
//! Each message of a clean run is a point for faults, and in the first pass each point meets its
//! likeliest. A run that survives its fault sends messages that no run has sent before, such as a
//! retry, and those are points for a further fault.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use zoolet_protocol::SessionId;
use zoolet_trace::pattern::PathPattern;

use crate::options::Options;
use crate::plan::{FaultKind, Plan, PlannedFault, When, waits_for_timeout, whole_ms};
use crate::point::{Class, Counter, Place, Shape, Step, Vocabulary};
use crate::record::Record;

/// Plans past this many are counted, and not kept.
const QUEUED_MAX: usize = 100_000;
/// A run's messages of further shapes are no points.
const SHAPES_MAX: usize = 1000;
/// Sessions past this many that do the same are repeats.
const SESSIONS_APART: usize = 3;
/// A session that sends nothing for this long is idle.
const IDLE_MIN: Duration = Duration::from_millis(50);
const WAIT_MAX: Duration = Duration::from_secs(2);

/// The first pass has the faults up to this rank, or else a point's likeliest.
const FIRST_PASS_RANK: usize = 3;
/// Lower ranks go first. A plan's rank grows by this much for each fault before its last.
const RANK_PER_FAULT: usize = 12;
/// And by this much for each point of the same shape that came before.
const RANK_PER_REPEAT: usize = 3;

/// The faults for a class of message, ranked by how often such a fault shows a bug, and by its
/// cost. Losing a read's reply is left out, since it leaves the same state as losing the read.
#[rustfmt::skip]
fn faults_for(class: Class) -> &'static [(FaultKind, When, usize)] {
    use FaultKind::*;
    use When::*;
    match class {
        Class::Write => &[
            (Disconnect, After, 0), (Lag, Before, 1), (Failover, After, 2), (Expiry, After, 2),
            (Disconnect, Before, 3), (Hold, Before, 3), (LongDisconnect, After, 4),
            (Election, After, 4), (Expiry, Before, 5), (Outage, After, 6), (Hold, After, 6),
            (Election, Before, 7), (Silence, After, 9),
        ],
        Class::Read => &[
            (Hold, Before, 2), (Disconnect, Before, 3), (Hold, After, 4), (Expiry, Before, 5),
            (Outage, Before, 8), (LongDisconnect, Before, 10),
        ],
        Class::Event => &[(Disconnect, Before, 3), (Hold, Before, 3), (Expiry, Before, 5)],
        Class::Connect => &[
            (Disconnect, Before, 7), (Hold, Before, 7), (Disconnect, After, 8),
            (LongDisconnect, Before, 8),
        ],
        Class::Reconnect => &[(Disconnect, Before, 2), (Disconnect, After, 5)],
        Class::SetUp => &[(Disconnect, Before, 2), (Expiry, Before, 5)],
        Class::Close => &[(Disconnect, Before, 10)],
    }
}

/// The faults for a moment at which a session has nothing under way.
const FAULTS_WHILE_IDLE: [(FaultKind, When, usize); 7] = [
    (FaultKind::Expiry, When::Idle, 1),
    (FaultKind::Disconnect, When::Idle, 3),
    (FaultKind::Outage, When::Idle, 3),
    (FaultKind::Election, When::Idle, 6),
    (FaultKind::LongDisconnect, When::Idle, 7),
    (FaultKind::Partition, When::Idle, 7),
    (FaultKind::Silence, When::Idle, 9),
];

/// A message between its session's messages before and after. It stands in for the line of code
/// that sent it, so the turns of a loop have one context, but for the first and the last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Context {
    shapes: [Option<Arc<Shape>>; 3],
    server: usize,
    session: usize,
    is_idle: bool,
    /// That of the fault before, since a lost request and a lost reply leave different states.
    after: Option<When>,
}

/// A message of a run, with its name.
struct Point<'a> {
    step: &'a Step,
    shape: Arc<Shape>,
    place: Place,
    context: Context,
    /// How much later another session does what may conflict with it.
    rival_gap: Option<Duration>,
}

/// A plan to try.
pub(crate) struct Task {
    pub plan: Plan,
    /// The number of its point in the clean run, if it has one fault.
    pub point: Option<usize>,
    pub is_first_pass: bool,
}

/// How many messages became points, and what became of the others.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PointCounts {
    pub used: usize,
    pub folded: usize,
    pub skipped: usize,
    pub past_limits: usize,
}

pub(crate) struct Planner<'a> {
    options: &'a Options,
    skipped_paths: Vec<PathPattern>,
    vocabulary: Vocabulary,
    /// Has no faults, and the timing that every plan gets.
    template: Plan,
    /// The first pass and then the rest, each by rank and then by age.
    queue: BTreeMap<(bool, usize, usize), Task>,
    pub planned: usize,
    /// How many plans the first pass has.
    pub first_pass: usize,
    pub points: PointCounts,
    /// The points with a plan that both clean runs had. Others may depend on a race.
    pub steady_points: BTreeSet<usize>,
    in_first_run: HashSet<(Arc<Shape>, Place)>,
    contexts: HashMap<Context, usize>,
    shape_uses: HashMap<(Shape, bool), usize>,
    known: HashSet<Vec<PlannedFault>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        options: &'a Options,
        template: Plan,
        [first, second]: [&Record; 2],
    ) -> Result<Self, String> {
        let mut planner = Self {
            options,
            skipped_paths: options.skipped_patterns()?,
            vocabulary: Vocabulary::new(&first.steps, &second.steps),
            template,
            queue: BTreeMap::new(),
            planned: 0,
            first_pass: 0,
            steady_points: BTreeSet::new(),
            in_first_run: HashSet::new(),
            points: PointCounts::default(),
            contexts: HashMap::default(),
            shape_uses: HashMap::default(),
            known: HashSet::new(),
        };
        let points = planner.points_of(&first.steps).into_iter().flatten();
        planner.in_first_run = points.map(|point| (point.shape, point.place)).collect();
        planner.learn(second);
        planner.in_first_run = HashSet::new();
        Ok(planner)
    }

    pub fn next(&mut self) -> Option<Task> {
        self.queue.pop_first().map(|(_, task)| task)
    }

    /// Plans one more fault at each point that is new in a run that has passed.
    pub fn learn(&mut self, record: &Record) {
        let earlier = &record.plan.faults;
        if earlier.len() >= self.options.faults_max {
            return;
        }
        let last = record.last_firing();
        let first_new = last.map_or(0, |firing| firing.index + 1);
        let points = self.points_of(&record.steps);
        let mut counts = PointCounts { past_limits: record.step_count, ..PointCounts::default() };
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
            self.plan_at(&point, earlier.is_empty().then_some(counts.used), earlier);
        }
        if earlier.is_empty() {
            self.points = counts;
        }
    }

    fn plan_at(&mut self, point: &Point<'_>, number: Option<usize>, earlier: &[PlannedFault]) {
        let Point { step, shape, place, context, rival_gap } = point;
        let uses = self.shape_uses.entry(((**shape).clone(), earlier.is_empty())).or_default();
        let base = RANK_PER_FAULT * earlier.len() + RANK_PER_REPEAT * (*uses).min(4);
        *uses += 1;
        let while_idle = FAULTS_WHILE_IDLE.iter().filter(|_| context.is_idle);
        let is_about_order = |kind| matches!(kind, FaultKind::Hold | FaultKind::Lag);
        let faults = faults_for(step.class).iter().chain(while_idle).filter(|&&(kind, ..)| {
            let is_simple =
                matches!(kind, FaultKind::Disconnect | FaultKind::Expiry | FaultKind::Hold);
            self.options.tries(kind)
                && (step.is_in_ensemble || !kind.needs_ensemble())
                && (rival_gap.is_some() || !is_about_order(kind))
                && (earlier.is_empty() || is_simple)
        });
        let faults: Vec<_> = faults.copied().collect();
        let Some(likeliest) = faults.iter().map(|(.., rank)| *rank).min() else { return };
        if self.in_first_run.contains(&(Arc::clone(shape), *place)) {
            self.steady_points.extend(number);
        }
        for (kind, when, rank) in faults {
            let wait = rival_gap.filter(|_| is_about_order(kind) || when == When::Idle);
            let fault = PlannedFault {
                kind,
                when,
                op: shape.op.clone(),
                path: shape.path.clone(),
                session: place.session,
                occurrence: place.occurrence,
                wait_ms: wait.map(|gap| whole_ms(gap.min(WAIT_MAX)) + 1),
            };
            let is_slow =
                |it: &PlannedFault| it.kind.outlasts_timeout() && it.kind != FaultKind::Expiry;
            let slowness = if earlier.iter().any(is_slow) { RANK_PER_FAULT } else { 0 };
            let mut plan = Plan { faults: [earlier, &[fault]].concat(), ..self.template.clone() };
            plan.session_timeout_ms.take_if(|_| !waits_for_timeout(&plan.faults));
            let is_first_pass = earlier.is_empty() && rank <= likeliest.max(FIRST_PASS_RANK);
            self.enqueue(base + rank + slowness, Task { plan, point: number, is_first_pass });
        }
    }

    fn enqueue(&mut self, rank: usize, task: Task) {
        if self.known.contains(&task.plan.faults) {
            return;
        }
        self.planned += 1;
        self.first_pass += usize::from(task.is_first_pass);
        if self.known.len() < QUEUED_MAX {
            self.known.insert(task.plan.faults.clone());
            self.queue.insert((!task.is_first_pass, rank, self.planned), task);
        }
    }

    /// One for each step, unless it is past the limit on shapes.
    fn points_of<'s>(&self, steps: &'s [Step]) -> Vec<Option<Point<'s>>> {
        let shapes: Vec<_> =
            steps.iter().map(|step| Arc::new(self.vocabulary.shape(step))).collect();
        let places = places_of(steps, &shapes);
        let neighbours = neighbours_of(steps);
        let rivals = rivals_of(steps);
        let point = |(index, step): (usize, &'s Step)| {
            let (place, (before, after)) = (places[index]?, neighbours[index]);
            let context = Context {
                shapes: [before, Some(index), after].map(|it| it.map(|it| Arc::clone(&shapes[it]))),
                server: step.server,
                session: place.session.min(SESSIONS_APART),
                is_idle: is_idle(steps, index, after),
                after: None,
            };
            let rival_gap = rivals[index].map(|rival| steps[rival].time - step.time);
            Some(Point { step, shape: Arc::clone(&shapes[index]), place, context, rival_gap })
        };
        steps.iter().enumerate().map(point).collect()
    }
}

/// Counted as the probe will count, since one shape's glob may match another's paths too.
fn places_of(steps: &[Step], shapes: &[Arc<Shape>]) -> Vec<Option<Place>> {
    let (mut places, mut counted) = (vec![None; steps.len()], HashSet::new());
    for shape in shapes.iter().filter(|shape| counted.insert(*shape)).take(SHAPES_MAX) {
        let mut counter = Counter::new(shape);
        for (index, step) in steps.iter().enumerate() {
            if let Some(place) = counter.count(step).filter(|_| shapes[index] == *shape) {
                places[index] = Some(place);
            }
        }
    }
    places
}

/// For each step, the steps of its session before and after it.
fn neighbours_of(steps: &[Step]) -> Vec<(Option<usize>, Option<usize>)> {
    let mut neighbours = vec![(None, None); steps.len()];
    let mut latest = HashMap::<SessionId, usize>::default();
    for (index, step) in steps.iter().enumerate().filter(|(_, it)| it.class != Class::Connect) {
        if let Some(before) = latest.insert(step.session, index) {
            (neighbours[index].0, neighbours[before].1) = (Some(before), Some(index));
        }
    }
    // A new session is told from the others by what came just before it.
    for (index, _) in steps.iter().enumerate().filter(|(_, it)| it.class == Class::Connect) {
        neighbours[index].0 = index.checked_sub(1);
    }
    neighbours
}

/// For each step, the next that [conflicts with](Step::conflicts_with) it.
fn rivals_of(steps: &[Step]) -> Vec<Option<usize>> {
    /// The next such step, and the next one of a session other than that step's.
    #[derive(Default)]
    struct Upcoming([Option<usize>; 2]);

    impl Upcoming {
        fn outside(&self, session: SessionId, steps: &[Step]) -> Option<usize> {
            self.0.into_iter().flatten().find(|index| steps[*index].session != session)
        }

        fn put_first(&mut self, index: usize, steps: &[Step]) {
            self.0 = [Some(index), self.outside(steps[index].session, steps)];
        }
    }

    let (mut writes, mut requests) = (Upcoming::default(), Upcoming::default());
    let mut rivals = vec![None; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        let conflicting = if step.class == Class::Write { &requests } else { &writes };
        rivals[index] = conflicting.outside(step.session, steps);
        if step.class.is_ordinary() {
            requests.put_first(index, steps);
        }
        if step.class == Class::Write {
            writes.put_first(index, steps);
        }
    }
    rivals
}

/// Whether the session has nothing to say for a while after the step at `index`.
fn is_idle(steps: &[Step], index: usize, next: Option<usize>) -> bool {
    let step = &steps[index];
    let is_quiet_until = |next: usize| {
        matches!(steps[next].class, Class::Event | Class::Close)
            || steps[next].time - step.time >= IDLE_MIN
            || steps[index + 1..next].iter().any(|other| other.class == Class::Write)
    };
    (step.class.is_ordinary() || step.class == Class::Event) && next.is_none_or(is_quiet_until)
}

//! The plans that wait to be tried: the first pass and then the rest, each by rank and then by age.

use std::collections::{BTreeMap, HashSet};

use crate::ledger::Site;
use crate::plan::{Plan, PlannedFault};
use crate::record::Record;

/// Plans past this many are counted, and not kept.
const PLANS_MAX: usize = 100_000;

/// A plan to try.
#[derive(Default)]
pub(crate) struct Task {
    pub plan: Plan,
    /// Lower ranks go first.
    pub rank: usize,
    /// The number of its point in the clean run, if it has one fault.
    pub point: Option<usize>,
    pub site: Option<Site>,
    pub is_first_pass: bool,
    /// Whether its fault comes when all that is left for the client to do is to close.
    pub may_cost_close: bool,
    /// Its run, if that has failed and the closer look has been put off.
    pub suspect: Option<Box<Record>>,
}

#[derive(Default)]
pub(crate) struct Queue {
    tasks: BTreeMap<(bool, usize, usize), Task>,
    known: HashSet<(Vec<PlannedFault>, bool)>,
    past_limit: usize,
    /// How many plans the first pass has had.
    pub first_pass: usize,
    age: usize,
}

impl Queue {
    /// Passes over a plan that it has had before.
    pub fn push(&mut self, task: Task) {
        let key = (task.plan.faults.clone(), task.plan.lingers);
        if self.known.contains(&key) {
            return;
        }
        self.first_pass += usize::from(task.is_first_pass);
        if self.known.len() < PLANS_MAX {
            self.known.insert(key);
            self.put_back(task);
        } else {
            self.past_limit += 1;
        }
    }

    pub fn put_back(&mut self, task: Task) {
        self.age += 1;
        self.tasks.insert((!task.is_first_pass, task.rank, self.age), task);
    }

    pub fn peek(&self) -> Option<&Task> {
        self.tasks.values().next()
    }

    pub fn pop(&mut self) -> Option<Task> {
        self.tasks.pop_first().map(|(_, task)| task)
    }

    pub fn len(&self) -> usize {
        self.tasks.len() + self.past_limit
    }
}

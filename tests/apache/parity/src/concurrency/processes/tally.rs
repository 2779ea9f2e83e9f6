//! How much happened in some rounds, so that a run in which little did fails.

use std::collections::BTreeMap;
use std::fmt;

use super::{Fault, short_sessions};
use crate::concurrency::history::epoch;
use crate::concurrency::tree::Tree;
use crate::concurrency::{Counts, History};

/// What a member logs when it has been sent a snapshot.
const SNAPSHOT_RECEIVED: &str = "received a snapshot from member";

/// The counts of the rounds that have passed.
#[derive(Debug, Default)]
pub struct Tally {
    rounds: usize,
    rounds_of_five: usize,
    faults: BTreeMap<Fault, usize>,
    elections: usize,
    reconfigs: usize,
    snapshots_sent: usize,
    expired_nodes: usize,
    clients: Counts,
}

impl Tally {
    pub(super) fn add(
        &mut self,
        (members, faults): (u8, &[Fault]),
        (history, reconfigs): (&History, usize),
        tree: &Tree,
        log: &str,
    ) {
        self.rounds += 1;
        self.rounds_of_five += usize::from(members == 5);
        self.reconfigs += reconfigs;
        faults.iter().for_each(|fault| *self.faults.entry(*fault).or_default() += 1);
        // Epochs count from 1, and the first election is no fault's.
        self.elections +=
            tree.values().map(|(_, stat)| epoch(stat.pzxid) - 1).max().unwrap_or(0) as usize;
        self.snapshots_sent += log.matches(SNAPSHOT_RECEIVED).count();
        // Each came and went.
        self.expired_nodes += tree[short_sessions::PARENT].1.cversion as usize / 2;
        self.clients.add(history);
    }

    fn counts(&self) -> impl Iterator<Item = (String, usize)> {
        let count = |fault| (format!("{fault:?}"), self.faults.get(&fault).copied().unwrap_or(0));
        let others = [
            ("rounds", self.rounds),
            ("rounds with five members", self.rounds_of_five),
            ("elections", self.elections),
            ("acknowledged reconfigs", self.reconfigs),
            ("snapshots sent", self.snapshots_sent),
            ("ephemeral nodes expired", self.expired_nodes),
            ("acknowledged writes", self.clients.acknowledged_writes),
            ("reconnects", self.clients.reconnects),
        ];
        others.map(|(name, count)| (name.into(), count)).into_iter().chain(Fault::ALL.map(count))
    }

    /// What has never happened.
    pub fn missing(&self) -> Vec<String> {
        self.counts().filter(|(_, count)| *count == 0).map(|(name, _)| name).collect()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.counts().try_for_each(|(name, count)| writeln!(f, "{count:8} {name}"))?;
        write!(f, "The clients' side: {}", self.clients)
    }
}

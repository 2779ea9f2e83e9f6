//! The concurrency check on members in processes of their own, under faults that a seed picks.

mod faults;
mod members;
mod reconfigs;
mod short_sessions;
mod tally;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use fastrand::Rng;

use super::tree::{self, Tree};
use super::{Expects, Pace, Race};
use crate::ensemble::{Ensemble, Layout, Processes, Program};
pub use faults::Fault;
use faults::Faults;
use members::{Members, SILENCE, SYNC_LIMIT, TICK, wait_until};
pub use tally::Tally;

const CLIENTS: usize = 4;
const FAULTS_PER_ROUND: usize = 4;
const PACE: Pace = Pace { rest_max: Duration::from_millis(60), timeout: Some(SILENCE) };

/// A fresh ensemble, a race on it under faults, and a look at what each member is left with.
#[derive(Debug)]
pub struct Round {
    /// What all choices follow from. The timing does not.
    pub seed: u64,
    /// The size of the ensemble.
    pub members: u8,
    /// Whether its voters and observers change all the time. A reconfig gives every member the
    /// same addresses, so such a round has no proxies, and no partitions.
    pub reconfigures: bool,
    /// In order. A fault may still last when the next begins.
    pub faults: Vec<Fault>,
    /// Its `snapCount`.
    pub snap_count: u32,
}

impl Round {
    /// So many rounds in a row, from seed 0 on, have every kind of fault between them. The last
    /// one reconfigures.
    pub const SET: u64 = Fault::ALL.len().div_ceil(FAULTS_PER_ROUND) as u64 + 1;

    /// The round that a seed stands for.
    pub fn new(seed: u64) -> Self {
        let mut kinds = Fault::ALL;
        Rng::with_seed(seed / Self::SET).shuffle(&mut kinds);
        let place = seed % Self::SET;
        let reconfigures = place == Self::SET - 1;
        let kinds = kinds.into_iter().filter(|kind| !(reconfigures && kind.needs_proxies()));
        let faults = kinds.cycle().skip(place as usize * FAULTS_PER_ROUND);
        Self {
            seed,
            members: if place >= 2 { 5 } else { 3 },
            reconfigures,
            faults: faults.take(FAULTS_PER_ROUND).collect(),
            snap_count: if seed % 5 == 4 { 100_000 } else { 6 + (seed % 37) as u32 },
        }
    }

    /// Adds what has happened to `tally`. A round that fails leaves its files behind.
    pub fn run(&self, binary: &Path, tally: &Mutex<Tally>) -> Result<()> {
        let processes = Processes::configure(&self.layout(), &Program::Zoolet(binary.into()))?;
        let mut members = Members::new(processes, self.members, self.voters() / 2);
        let outcome = self.race(&mut members, tally);
        outcome
            .with_context(|| format!("{self:?}, in {}", members.processes.keep_files().display()))
    }

    /// At the start. There are never fewer.
    fn voters(&self) -> u8 {
        if self.reconfigures { reconfigs::VOTERS_MIN } else { self.members }
    }

    fn layout(&self) -> Layout {
        let settings = [
            ("tickTime", TICK.as_millis().to_string()),
            ("syncLimit", SYNC_LIMIT.to_string()),
            ("initLimit", "100".into()),
            ("minSessionTimeout", "1".into()),
            ("forceSync", "yes".into()),
            ("admin.enableServer", "false".into()),
            ("snapCount", self.snap_count.to_string()),
            ("reconfigEnabled", self.reconfigures.to_string()),
            ("zookeeper.skipACL", if self.reconfigures { "yes" } else { "no" }.into()),
        ];
        let settings = settings.map(|(key, value)| (key.into(), value)).into();
        let (voters, observers) = (self.voters(), self.members - self.voters());
        Layout { voters, observers, isolates: !self.reconfigures, settings, ..Layout::default() }
    }

    fn race(&self, members: &mut Members, tally: &Mutex<Tally>) -> Result<()> {
        let (addresses, ports) = (&members.addresses(), &members.processes.ports().clone());
        let mut faults = Faults::new(members, self.seed, &self.faults);
        faults.form_ensemble()?;
        tree::create(addresses, short_sessions::PARENT)?;
        let race = Race {
            members: addresses,
            seed: self.seed,
            clients: CLIENTS,
            bursts: 1,
            expects: Expects::Answers,
            has_stale_leaders: false,
            pace: PACE,
        };
        let is_over = &AtomicBool::new(false);
        let (history, reconfigs) = thread::scope(|scope| {
            scope.spawn(|| short_sessions::run(addresses, self.seed, is_over));
            let operator = scope.spawn(|| match self.reconfigures {
                true => reconfigs::run(ports, self.seed, is_over),
                false => Ok(Vec::new()),
            });
            let history = race.run(Some(&mut faults));
            is_over.store(true, Ordering::Relaxed);
            anyhow::Ok((history?, operator.join().expect("no panic")?))
        })?;
        history.check()?;
        reconfigs::check(addresses, &reconfigs)?;
        let tree = common_tree(addresses)?;
        members.reap()?;
        let log = members.processes.read_log()?;
        if let Some(line) = log.lines().find(|line| line.contains("panicked")) {
            bail!("a member has panicked: {line}");
        }
        tally.lock().expect("no panic").add(
            (self.members, &self.faults),
            (&history, reconfigs.len()),
            &tree,
            &log,
        );
        Ok(())
    }
}

/// The tree that all members have, once the short sessions have expired.
fn common_tree(members: &[SocketAddr]) -> Result<Tree> {
    let read = |index: usize| tree::read(&members[index..=index]);
    let mut first = Tree::new();
    wait_until("the short sessions have expired", || {
        thread::sleep(short_sessions::TIMEOUT);
        first = read(0)?;
        if first.values().any(|(_, stat)| stat.ephemeral_owner.0 != 0) {
            return Ok(false);
        }
        for index in 1..members.len() {
            let other = read(index)?;
            let mut paths = first.keys().chain(other.keys());
            let Some(path) = paths.find(|path| first.get(*path) != other.get(*path)) else {
                continue;
            };
            // A write whose client had left may have come between the two reads.
            if read(0)? != first {
                return Ok(false);
            }
            bail!(
                "{path} is {:?} on member 1, and {:?} on member {}",
                first.get(path),
                other.get(path),
                index + 1
            );
        }
        Ok(true)
    })?;
    Ok(first)
}

//! Races clients over real sockets, drops their connections, and checks what ZooKeeper promises.
//!
//! The clients read, watch and set a few registers. Each write also creates a receipt, so that in
//! the end even a write whose reply was lost is known to have happened or not, and at which zxid.
//! That leaves one candidate for the order of all writes, and the check needs no search.

mod check;
mod counts;
mod fault_mix;
mod history;
mod member_churn;
#[cfg(target_os = "linux")]
pub mod processes;
mod racer;
mod tree;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;

pub use check::{Promise, Violation};
pub use counts::Counts;
pub use fault_mix::FaultMix;
pub use history::{Expects, History};
use history::{RECEIPTS, REGISTERS, receipt};
pub use member_churn::MemberChurn;
pub use racer::{Pace, Race};

/// How long the clients run between two steps of a [`Nemesis`].
const NEMESIS_INTERVAL: Duration = Duration::from_millis(1);

/// Runs `clients` sessions against an empty server. Each sends `bursts` batches of requests.
pub fn race(address: SocketAddr, seed: u64, clients: usize, bursts: usize) -> Result<History> {
    let (expects, pace) = (Expects::Answers, Pace::default());
    Race { members: &[address], seed, clients, bursts, expects, has_stale_leaders: false, pace }
        .run(None)
}

/// Disturbs a server while clients race on it.
pub trait Nemesis {
    /// Breaks or mends one thing. Whatever keeps a client waiting must be mended sooner or later.
    fn step(&mut self) -> Result<()>;

    /// Mends everything.
    fn heal(&mut self) -> Result<()>;

    /// Whether the clients must go on, though they have sent all their batches.
    fn has_plans(&self) -> bool {
        false
    }
}

impl Race<'_> {
    /// Runs it to the end.
    pub fn run(&self, nemesis: Option<&mut dyn Nemesis>) -> Result<History> {
        for path in REGISTERS.into_iter().chain([RECEIPTS]) {
            tree::create(self.members, path)?;
        }
        let mut rng = Rng::with_seed(self.seed);
        let is_prolonged = &AtomicBool::new(nemesis.as_ref().is_some_and(|it| it.has_plans()));
        let mut sessions = thread::scope(|scope| {
            let spawn = |number| {
                let rng = rng.fork();
                scope.spawn(move || racer::run(self, number, rng, is_prolonged))
            };
            let threads: Vec<_> = (0..self.clients).map(spawn).collect();
            if let Some(nemesis) = nemesis {
                while !threads.iter().all(|thread| thread.is_finished()) {
                    let outcome = nemesis.step();
                    is_prolonged.store(outcome.is_ok() && nemesis.has_plans(), Ordering::Relaxed);
                    outcome?;
                    thread::sleep(NEMESIS_INTERVAL);
                }
                nemesis.heal()?;
            }
            let outcomes = threads.into_iter().map(|thread| thread.join().expect("no panic"));
            outcomes.collect::<Result<Vec<_>>>()
        })?;

        let tree = tree::read(self.members)?;
        for (number, session) in sessions.iter_mut().enumerate() {
            for (index, call) in session.calls.iter_mut().enumerate() {
                call.applied = tree.get(&receipt(number, index)).map(|(_, stat)| stat.czxid);
            }
        }
        Ok(History {
            sessions,
            is_standalone: self.members.len() == 1,
            has_stale_leaders: self.has_stale_leaders,
            expects: self.expects,
        })
    }
}

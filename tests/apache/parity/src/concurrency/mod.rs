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
mod racer;

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use zoolet_protocol::{Request, Zxid};
use zoolet_test_support::Client;
use zoolet_test_support::requests::create;

pub use check::{Promise, Violation};
pub use counts::Counts;
pub use fault_mix::FaultMix;
pub use history::{Expects, History};
use history::{Operation, RECEIPTS, REGISTERS, receipt};
pub use member_churn::MemberChurn;
pub use racer::Race;

/// How long the clients run between two steps of a [`Nemesis`].
const NEMESIS_INTERVAL: Duration = Duration::from_millis(1);

/// Runs `clients` sessions against an empty server. Each sends `bursts` batches of requests.
pub fn race(address: SocketAddr, seed: u64, clients: usize, bursts: usize) -> Result<History> {
    Race { members: &[address], seed, clients, bursts, expects: Expects::Answers }.run(None)
}

/// Disturbs a server while clients race on it.
pub trait Nemesis {
    /// Breaks or mends one thing. Whatever keeps a client waiting must be mended sooner or later.
    fn step(&mut self) -> Result<()>;

    /// Mends everything.
    fn heal(&mut self) -> Result<()>;
}

impl Race<'_> {
    /// Runs it to the end.
    pub fn run(&self, mut nemesis: Option<&mut dyn Nemesis>) -> Result<History> {
        let mut founder = Client::connect(self.members[0])?;
        for path in REGISTERS.into_iter().chain([RECEIPTS]) {
            founder.ok(&create(path, b""));
        }
        let mut rng = Rng::with_seed(self.seed);
        let mut sessions = thread::scope(|scope| {
            let spawn = |number| {
                let rng = rng.fork();
                scope.spawn(move || racer::run(self, number, rng))
            };
            let threads: Vec<_> = (0..self.clients).map(spawn).collect();
            if let Some(nemesis) = &mut nemesis {
                while !threads.iter().all(|thread| thread.is_finished()) {
                    nemesis.step()?;
                    thread::sleep(NEMESIS_INTERVAL);
                }
                nemesis.heal()?;
            }
            let outcomes = threads.into_iter().map(|thread| thread.join().expect("no panic"));
            outcomes.collect::<Result<Vec<_>>>()
        })?;

        // A long race outlasts the first session, which was silent.
        let mut auditor = racer::connect(self, &mut rng, None, Zxid(0))?;
        auditor.ok(&Request::Sync { path: Some("/".into()) });
        for (number, session) in sessions.iter_mut().enumerate() {
            for (index, call) in session.calls.iter_mut().enumerate() {
                if matches!(call.operation, Operation::Write { .. }) {
                    call.applied =
                        auditor.node(&receipt(number, index)).map(|(_, stat)| stat.czxid);
                }
            }
        }
        Ok(History { sessions, is_standalone: self.members.len() == 1, expects: self.expects })
    }
}

//! Races clients over real sockets, drops their connections, and checks what ZooKeeper promises.
//!
//! The clients read, watch and set a few registers. Each write also creates a receipt, so that in
//! the end even a write whose reply was lost is known to have happened or not, and at which zxid.
//! That leaves one candidate for the order of all writes, and the check needs no search.

mod check;
mod history;
mod racer;

use std::net::SocketAddr;
use std::thread;

use anyhow::Result;
use fastrand::Rng;
use zoolet_test_support::Client;
use zoolet_test_support::requests::create;

pub use check::{Promise, Violation};
pub use history::History;
use history::{Operation, RECEIPTS, REGISTERS, receipt};

/// Runs `clients` sessions against an empty server. Each sends `bursts` batches of requests.
pub fn race(address: SocketAddr, seed: u64, clients: usize, bursts: usize) -> Result<History> {
    let mut auditor = Client::connect(address)?;
    for path in REGISTERS.into_iter().chain([RECEIPTS]) {
        auditor.ok(&create(path, b""));
    }
    let mut rng = Rng::with_seed(seed);
    let mut sessions = thread::scope(|scope| {
        let spawn = |number| {
            let rng = rng.fork();
            scope.spawn(move || racer::run(address, number, rng, bursts))
        };
        let threads: Vec<_> = (0..clients).map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("no panic"))
            .collect::<Result<Vec<_>>>()
    })?;

    // A long race outlasts the first session, which was silent.
    let mut auditor = Client::connect(address)?;
    for (number, session) in sessions.iter_mut().enumerate() {
        for (index, call) in session.calls.iter_mut().enumerate() {
            if matches!(call.operation, Operation::Write { .. }) {
                call.applied = auditor.node(&receipt(number, index)).map(|(_, stat)| stat.czxid);
            }
        }
    }
    Ok(History { sessions })
}

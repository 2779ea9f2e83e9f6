//! The client that behaves, and times each reply.

use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use zoolet_protocol::{ErrorCode, Request};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{get_data, set_data};

use crate::server::{exchange, http};

const PAUSE: Duration = Duration::from_millis(2);
/// Now and then it comes in anew, since a server may serve old clients and take no new ones.
const ROUNDS_PER_SESSION: usize = 200;

/// Sorted, and never empty.
pub struct Waits(Vec<Duration>);

impl Waits {
    /// The wait that this share of all waits does not exceed.
    pub fn at(&self, share: f64) -> Duration {
        self.0[((self.0.len() - 1) as f64 * share).round() as usize]
    }
}

/// Goes on until the channel is closed, and returns how long each answer took.
pub type Work = fn(SocketAddr, &Receiver<()>) -> Result<Vec<Duration>>;

/// Runs `trouble`, with the bystander at work for as long as it lasts.
pub fn beside<T>(
    address: SocketAddr,
    work: Work,
    trouble: impl FnOnce() -> T,
) -> (T, Result<Waits>) {
    let (running, over) = mpsc::channel();
    let bystander = std::thread::spawn(move || {
        let mut waits = work(address, &over)?;
        waits.sort_unstable();
        Ok(Waits(waits))
    });
    let outcome = trouble();
    drop(running);
    (outcome, bystander.join().expect("the bystander does not panic"))
}

pub fn write_and_read(address: SocketAddr, over: &Receiver<()>) -> Result<Vec<Duration>> {
    let mut waits = Vec::new();
    loop {
        let started = Instant::now();
        let mut client = Client::connect(address)?;
        waits.push(started.elapsed());
        for _ in 0..ROUNDS_PER_SESSION {
            for request in [set_data("/", b"well"), get_data("/", false)] {
                let started = Instant::now();
                let error = client.call(&request)?.header.error;
                ensure!(error == ErrorCode::OK, "{} met {error}", request.op());
                waits.push(started.elapsed());
            }
            if over.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected) {
                return Ok(waits);
            }
        }
        client.call(&Request::CloseSession)?;
    }
}

/// For trouble that ends every session.
pub fn check_health(address: SocketAddr, over: &Receiver<()>) -> Result<Vec<Duration>> {
    let mut waits = Vec::new();
    loop {
        let started = Instant::now();
        ensure!(exchange(address, "ruok")? == "imok", "ruok had another answer");
        waits.push(started.elapsed());
        let started = Instant::now();
        http(address, "GET /api/endpoints")?;
        waits.push(started.elapsed());
        if over.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected) {
            return Ok(waits);
        }
    }
}

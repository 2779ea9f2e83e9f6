//! Time to start, and memory: empty, and with a million nodes.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use zoolet_test_support::Client;

use super::{MILLION, plant};
use crate::servers::{Contender, Keep, Running};
use crate::trial::Trial;
use crate::work::VALUE;

/// Long enough for a JVM to finish what it does after its start.
pub(super) const SETTLING: Duration = Duration::from_secs(2);

pub fn start(contender: Contender) -> Result<Trial> {
    Ok(Trial::new(1, 15, move || {
        let started = Instant::now();
        let server = Running::start(contender, Keep::InMemory)?;
        Client::connect(server.address)?;
        Ok(started.elapsed().as_secs_f64())
    }))
}

pub fn idle(contender: Contender) -> Result<Trial> {
    Ok(Trial::new(0, 3, move || {
        let server = Running::start(contender, Keep::InMemory)?;
        let _client = Client::connect(server.address)?;
        std::thread::sleep(SETTLING);
        server.resident_bytes()
    }))
}

pub fn million(contender: Contender) -> Result<Trial> {
    Ok(Trial::new(0, 1, move || {
        let server = Running::start(contender, Keep::InMemory)?;
        plant(&server, MILLION)?;
        if contender.is_apache() { server.live_heap_bytes() } else { server.resident_bytes() }
    }))
}

pub fn restart(contender: Contender) -> Result<Trial> {
    let data = tempfile::tempdir()?;
    plant(&Running::start(contender, Keep::Synced(data.path()))?, MILLION)?;
    let mut last = String::new();
    MILLION.leaf(MILLION.nodes - 1, &mut last)?;
    Ok(Trial::new(0, 5, move || {
        let started = Instant::now();
        let server = Running::start(contender, Keep::Synced(data.path()))?;
        let node = Client::connect(server.address)?.node(&last);
        ensure!(node.is_some_and(|(data, _)| data == VALUE), "{last} was lost");
        Ok(started.elapsed().as_secs_f64())
    }))
}

//! Time to start, and memory: empty, and with a million nodes.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use zoolet_test_support::Client;

use super::{MILLION, plant, rounds};
use crate::report::{Figure, Report, Unit};
use crate::servers::{Contender, Keep, Running};
use crate::work::VALUE;

/// Long enough for a JVM to finish what it does after its start.
const SETTLING: Duration = Duration::from_secs(2);

pub fn start(contender: Contender, report: &mut Report) -> Result<()> {
    let figure = rounds(1, 15, || {
        let started = Instant::now();
        let server = Running::start(contender, Keep::InMemory)?;
        Client::connect(server.address)?;
        Ok(started.elapsed().as_secs_f64())
    })?;
    report.add("Exec to first session", Unit::Seconds, contender, figure);

    let figure = rounds(0, 3, || {
        let server = Running::start(contender, Keep::InMemory)?;
        let _client = Client::connect(server.address)?;
        std::thread::sleep(SETTLING);
        server.resident_bytes()
    })?;
    report.add("Idle resident memory", Unit::Bytes, contender, figure);
    Ok(())
}

pub fn million(contender: Contender, report: &mut Report) -> Result<()> {
    let server = Running::start(contender, Keep::InMemory)?;
    plant(&server, MILLION)?;
    let bytes =
        if contender.is_apache() { server.live_heap_bytes() } else { server.resident_bytes() };
    let work = "1M nodes: resident, against Apache's live heap";
    report.add(work, Unit::Bytes, contender, Figure::new(vec![bytes?]));
    drop(server);

    let data = tempfile::tempdir()?;
    plant(&Running::start(contender, Keep::Synced(data.path()))?, MILLION)?;
    let mut last = String::new();
    MILLION.leaf(MILLION.nodes - 1, &mut last)?;
    let figure = rounds(0, 5, || {
        let started = Instant::now();
        let server = Running::start(contender, Keep::Synced(data.path()))?;
        let node = Client::connect(server.address)?.node(&last);
        ensure!(node.is_some_and(|(data, _)| data == VALUE), "{last} was lost");
        Ok(started.elapsed().as_secs_f64())
    })?;
    report.add("Restart with 1M nodes, after kill -9", Unit::Seconds, contender, figure);
    Ok(())
}

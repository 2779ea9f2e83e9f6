//! Throughput and latency of single kinds of request.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use hdrhistogram::Histogram;
use zoolet_protocol::Response;
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, get_children, get_data};

use super::plant;
use crate::load::{Load, Sample, Until};
use crate::report::{Figure, Report, Unit};
use crate::servers::{Contender, Keep, Running};
use crate::work::{Each, Forest, Op, Repeat, Turn, VALUE, Work, holds_value};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_secs(1);
const JIT_WARM_UP: Duration = Duration::from_secs(10);

pub fn requests(contender: Contender, report: &mut Report) -> Result<()> {
    let server = Running::start(contender, Keep::InMemory)?;
    let mut client = Client::connect(server.address)?;
    client.ok(&create("/value", VALUE));
    let read = Repeat::new(&mut client, get_data("/value", false), holds_value)?;
    let mut add = |work, unit, figure| report.add(work, unit, contender, figure);

    let figure = steady(&server, contender, &read, (8, 128), rate)?;
    add("getData, 8 connections x 128 in flight", Unit::PerSecond, figure);
    let figure = steady(&server, contender, &read, (64, 1), rate)?;
    add("getData, 64 connections x 1 in flight", Unit::PerSecond, figure);
    let median = |sample: &Sample| quantile(&sample.latency, 0.5);
    add("Round trip, 1 x 1", Unit::Seconds, steady(&server, contender, &read, (1, 1), median)?);
    if contender == Contender::Floor {
        return Ok(());
    }

    let churn = Each(Op::CreateThenDelete, |turn: Turn, path: &mut String| {
        write!(path, "/value/{}-{}", turn.connection, turn.number / 2)
    });
    let figure = steady(&server, contender, &churn, (8, 128), rate)?;
    add("create + delete, 8 x 128, no fsync", Unit::PerSecond, figure);

    plant(&server, Forest { parents: 1, nodes: 1000 })?;
    let is_whole = |response: Response<'_>| matches!(response, Response::Children { names: Some(names) } if names.len() == 1000);
    let list = Repeat::new(
        &mut Client::connect(server.address)?,
        get_children("/parent-00000000", false),
        is_whole,
    )?;
    let figure = steady(&server, contender, &list, (4, 8), rate)?;
    add("getChildren of 1,000 children, 4 x 8", Unit::PerSecond, figure);
    Ok(())
}

pub fn synced(contender: Contender, report: &mut Report) -> Result<()> {
    let data = tempfile::tempdir()?;
    let server = Running::start(contender, Keep::Synced(data.path()))?;
    let forest = Forest { parents: 1, nodes: 8 };
    plant(&server, forest)?;
    let write =
        Each(Op::Set, |turn: Turn, path: &mut String| forest.leaf(turn.connection as u64, path));
    let figure = steady(&server, contender, &write, (8, 128), rate)?;
    report.add("setData, 8 x 128, synced", Unit::PerSecond, contender, figure);
    Ok(())
}

/// Warms the server up, then takes `value` from each round.
pub(super) fn steady(
    server: &Running,
    contender: Contender,
    work: &impl Work,
    (connections, depth): (usize, usize),
    value: impl Fn(&Sample) -> f64,
) -> Result<Figure> {
    let mut load = Load::connect(server.address, connections)?;
    load.run(work, depth, Until::Elapsed(if contender.is_apache() { JIT_WARM_UP } else { ROUND }))?;
    let cpu = server.cpu()?;
    let samples: Result<Vec<_>> =
        (0..ROUNDS).map(|_| load.run(work, depth, Until::Elapsed(ROUND))).collect();
    let (samples, cpu) = (samples?, server.cpu()? - cpu);
    load.close()?;

    let mut latency = Histogram::new_from(&samples[0].latency);
    samples.iter().try_for_each(|sample| latency.add(&sample.latency))?;
    let mut figure = Figure::new(samples.iter().map(value).collect());
    let cpu_each = cpu.as_secs_f64() / latency.len() as f64;
    figure.per_request = Some([quantile(&latency, 0.5), quantile(&latency, 0.99), cpu_each]);
    Ok(figure)
}

pub(super) fn rate(sample: &Sample) -> f64 {
    sample.requests as f64 / sample.elapsed.as_secs_f64()
}

/// In seconds.
pub(super) fn quantile(latency: &Histogram<u64>, quantile: f64) -> f64 {
    latency.value_at_quantile(quantile) as f64 / 1e9
}

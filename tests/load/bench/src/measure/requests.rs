//! Throughput and latency of single kinds of request.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use zoolet_protocol::Response;
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, get_children, get_data};

use super::plant;
use crate::load::{Load, Sample, Until};
use crate::servers::{Contender, Keep, Running};
use crate::trial::{Round, Trial, quantile};
use crate::work::{ChangingQueue, Each, Forest, Op, Repeat, Turn, VALUE, Work, holds_value};

const ROUND: Duration = Duration::from_millis(500);
const ROUNDS: usize = 9;
const JIT_WARM_UP_ROUNDS: usize = 16;

/// What a row takes from a round, given the server's CPU time in it.
type Value = fn(&Sample, Duration) -> f64;

pub(super) const RATE: Value = |sample, _| sample.rate();

pub fn pipelined(contender: Contender) -> Result<Trial> {
    reads(contender, (8, 128), RATE)
}

pub fn many(contender: Contender) -> Result<Trial> {
    reads(contender, (64, 1), RATE)
}

pub fn round_trip(contender: Contender) -> Result<Trial> {
    reads(contender, (1, 1), |sample, _| quantile(&sample.latency, 0.5))
}

fn reads(contender: Contender, shape: (usize, usize), value: Value) -> Result<Trial> {
    let server = Running::start(contender, Keep::InMemory)?;
    let mut client = Client::connect(server.address)?;
    client.ok(&create("/value", VALUE));
    let read = Repeat::new(&mut client, get_data("/value", false), holds_value)?;
    steady(server, read, shape, value)
}

pub fn create_and_delete(contender: Contender) -> Result<Trial> {
    let server = Running::start(contender, Keep::InMemory)?;
    Client::connect(server.address)?.ok(&create("/value", VALUE));
    steady(server, churn(), (8, 128), RATE)
}

pub(super) fn churn() -> impl Work {
    Each(Op::CreateThenDelete, |turn: Turn, path: &mut String| {
        write!(path, "/value/{}-{}", turn.connection, turn.number / 2)
    })
}

pub fn children(contender: Contender) -> Result<Trial> {
    let server = Running::start(contender, Keep::InMemory)?;
    plant(&server, Forest { parents: 1, nodes: 1000 })?;
    let is_whole = |response: Response<'_>| match response {
        Response::Children { names: Some(names) } => names.len() == 1000,
        _ => false,
    };
    let request = get_children("/parent-00000000", false);
    let list = Repeat::new(&mut Client::connect(server.address)?, request, is_whole)?;
    steady(server, list, (4, 8), RATE)
}

/// The server's CPU time for one create, one delete and one listing.
pub fn changing_children(contender: Contender) -> Result<Trial> {
    let server = Running::start(contender, Keep::InMemory)?;
    plant(&server, ChangingQueue::AT_FIRST)?;
    steady(server, ChangingQueue, (1, 1), |sample, cpu| {
        cpu.as_secs_f64() * ChangingQueue::STEPS as f64 / sample.requests as f64
    })
}

pub fn synced(contender: Contender) -> Result<Trial> {
    let server = Running::start(contender, Keep::SyncedAnywhere)?;
    let work = set_own_nodes(&server)?;
    steady(server, work, (8, 128), RATE)
}

/// Creates a node for each of 8 connections to set.
pub(super) fn set_own_nodes(server: &Running) -> Result<impl Work + use<>> {
    let forest = Forest { parents: 1, nodes: 8 };
    plant(server, forest)?;
    let own_leaf = move |turn: Turn, path: &mut String| forest.leaf(turn.connection as u64, path);
    Ok(Each(Op::Set, own_leaf))
}

pub(super) fn steady(
    server: Running,
    work: impl Work + 'static,
    (connections, depth): (usize, usize),
    value: Value,
) -> Result<Trial> {
    let load = Load::connect(server.address, connections)?;
    let warm_up = if server.contender.is_apache() { JIT_WARM_UP_ROUNDS } else { 1 };
    Ok(rounds((load, depth), work, warm_up, move || server.cpu(), value))
}

/// `cpu` owns the servers, and gives their CPU time so far.
pub(super) fn rounds(
    (mut load, depth): (Load, usize),
    work: impl Work + 'static,
    warm_up: usize,
    cpu: impl Fn() -> Result<Duration> + 'static,
    value: Value,
) -> Trial {
    Trial::new(warm_up, ROUNDS, move || {
        let before = cpu()?;
        let sample = load.run(&work, depth, Until::Elapsed(ROUND))?;
        let cpu = cpu()? - before;
        Ok(Round { value: value(&sample, cpu), requests: Some((sample.latency, cpu)) })
    })
}

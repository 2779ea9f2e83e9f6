//! The rows in which zoolet meets Apache, and the target of each.

use anyhow::Result;

use crate::measure::{ensemble, fanout, footprint, queue, requests};
use crate::servers::Contender;
use crate::trial::Trial;
use crate::units::Unit::{self, Bytes, PerSecond, Seconds};
use Target::{AtMost, TimesApache, WithinFloor};

pub struct Row {
    /// What picks it on the command line.
    pub name: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    pub target: Target,
    pub prepare: fn(Contender) -> Result<Trial>,
    /// Apache's transports, of which the better counts.
    pub apache: &'static [Contender],
    pub has_floor: bool,
    /// Whether version 0.1 can run it.
    pub in_baseline: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    TimesApache(f64),
    /// The floor may be this many times better.
    WithinFloor(f64),
    AtMost(f64),
}

const NIO: &[Contender] = &[Contender::ApacheNio];
const NETTY: &[Contender] = &[Contender::ApacheNetty];

const fn row(
    name: &'static str,
    title: &'static str,
    unit: Unit,
    target: Target,
    prepare: fn(Contender) -> Result<Trial>,
) -> Row {
    let apache = &[Contender::ApacheNio, Contender::ApacheNetty];
    Row { name, title, unit, target, prepare, apache, has_floor: false, in_baseline: true }
}

impl Row {
    /// For a row in which one transport is always well ahead, or the transport plays no part.
    const fn against(self, apache: &'static [Contender]) -> Self {
        Self { apache, ..self }
    }

    const fn with_floor(self) -> Self {
        Self { has_floor: true, ..self }
    }

    const fn without_baseline(self) -> Self {
        Self { in_baseline: false, ..self }
    }
}

pub static ROWS: &[Row] = &[
    row("start", "Exec to first session", Seconds, TimesApache(100.0), footprint::start)
        .against(NIO),
    row("idle", "Idle resident memory", Bytes, TimesApache(10.0), footprint::idle).against(NIO),
    row(
        "get-pipelined",
        "getData, 8 connections x 128 in flight",
        PerSecond,
        TimesApache(15.0),
        requests::pipelined,
    )
    .against(NETTY)
    .with_floor(),
    row(
        "get-many",
        "getData, 64 connections x 1 in flight",
        PerSecond,
        WithinFloor(1.1),
        requests::many,
    )
    .with_floor(),
    row("get-one", "Round trip, 1 x 1", Seconds, WithinFloor(1.2), requests::round_trip)
        .with_floor(),
    row(
        "create",
        "create + delete, 8 x 128, no fsync",
        PerSecond,
        TimesApache(10.0),
        requests::create_and_delete,
    )
    .against(NETTY),
    row(
        "children-still",
        "getChildren of 1,000 children, 4 x 8",
        PerSecond,
        TimesApache(5.0),
        requests::children,
    ),
    row(
        "children-churn",
        "getChildren of a changing queue of 50,000: CPU",
        Seconds,
        TimesApache(5.0),
        requests::changing_children,
    ),
    row("synced", "setData, 8 x 128, synced", PerSecond, TimesApache(5.0), requests::synced)
        .against(NETTY),
    row(
        "million-memory",
        "1M nodes: resident, against Apache's live heap",
        Bytes,
        AtMost(230e6),
        footprint::million,
    )
    .against(NETTY),
    row(
        "million-restart",
        "Restart with 1M nodes, after kill -9",
        Seconds,
        TimesApache(10.0),
        footprint::restart,
    )
    .against(NIO),
    row(
        "fanout",
        "One change to 5,000 watching connections",
        Seconds,
        WithinFloor(1.2),
        fanout::change,
    )
    .with_floor(),
    row(
        "queue-single",
        "Queue, 4 producers and 4 consumers, one by one",
        PerSecond,
        TimesApache(2.0),
        queue::one_by_one,
    )
    .against(NETTY),
    row(
        "queue-batched",
        "Queue, 4 producers and 4 consumers, 100 at a time",
        PerSecond,
        TimesApache(2.0),
        queue::in_batches,
    ),
    row("ensemble-start", "Three members ready", Seconds, TimesApache(100.0), ensemble::start)
        .against(NIO)
        .without_baseline(),
    row(
        "ensemble-failover",
        "A failover among three members",
        Seconds,
        TimesApache(100.0),
        ensemble::failover,
    )
    .against(NIO)
    .without_baseline(),
];

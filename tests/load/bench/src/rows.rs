//! The rows in which zoolet meets Apache, and the target of each.

use anyhow::Result;

use crate::measure::{
    build, checker, ensemble, explore, fanout, footprint, instructions, members, queue, requests,
};
use crate::servers::Contender;
use crate::trial::Trial;
use crate::units::Unit::{self, Bytes, Count, PerSecond, Seconds};
use Target::{
    AtMost, BaselineShare, CheckingAdds, CheckingTakesAThird, TimesApache, UncheckedAtMost,
    WithinFloor,
};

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
    pub in_baseline: bool,
    /// Whether docs/performance.md has it.
    pub is_published: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    TimesApache(f64),
    /// The floor may be this many times better.
    WithinFloor(f64),
    AtMost(f64),
    /// The baseline's rate, in percent of zoolet's.
    BaselineShare(f64),
    /// As `AtMost`, with checking off.
    UncheckedAtMost(f64),
    /// At most, of the rate with checking off.
    CheckingTakesAThird,
    /// At most, to the figure with checking off.
    CheckingAdds(f64),
    None,
}

impl Target {
    pub fn needs_unchecked(self) -> bool {
        matches!(self, UncheckedAtMost(_) | CheckingTakesAThird | CheckingAdds(_))
    }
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
    let (has_floor, in_baseline, is_published) = (false, true, false);
    Row { name, title, unit, target, prepare, apache, has_floor, in_baseline, is_published }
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

    const fn published(self) -> Self {
        Self { is_published: true, ..self }
    }
}

const fn counted(
    name: &'static str,
    title: &'static str,
    target: Target,
    prepare: fn(Contender) -> Result<Trial>,
) -> Row {
    row(name, title, Count, target, prepare).against(&[])
}

/// A row that compares checking on with checking off.
const fn checking(
    name: &'static str,
    title: &'static str,
    unit: Unit,
    target: Target,
    prepare: fn(Contender) -> Result<Trial>,
) -> Row {
    row(name, title, unit, target, prepare).against(&[]).without_baseline().published()
}

pub static ROWS: &[Row] = &[
    row("start", "Exec to first session", Seconds, TimesApache(150.0), footprint::start)
        .against(NIO)
        .published(),
    row("idle", "Idle resident memory", Bytes, AtMost(6.5e6), footprint::idle)
        .against(NIO)
        .published(),
    row(
        "get-pipelined",
        "getData, 8 connections x 128 in flight",
        PerSecond,
        TimesApache(25.0),
        requests::pipelined,
    )
    .against(NETTY)
    .with_floor()
    .published(),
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
        TimesApache(18.0),
        requests::create_and_delete,
    )
    .against(NETTY)
    .published(),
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
    row("synced", "setData, 8 x 128, synced", PerSecond, TimesApache(7.0), requests::synced)
        .against(NETTY)
        .published(),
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
    row(
        "ensemble-start",
        "Three simulated members ready",
        Seconds,
        TimesApache(100.0),
        ensemble::start,
    )
    .against(NIO)
    .without_baseline()
    .published(),
    row(
        "ensemble-failover",
        "A failover among three simulated members",
        Seconds,
        TimesApache(100.0),
        ensemble::failover,
    )
    .against(NIO)
    .without_baseline(),
    row(
        "members-start",
        "Three processes: exec until all serve",
        Seconds,
        TimesApache(20.0),
        members::start,
    )
    .against(NIO)
    .published(),
    row(
        "members-failover",
        "Three processes: leader killed, to the next write",
        Seconds,
        TimesApache(3.0),
        members::failover,
    )
    .against(NIO)
    .published(),
    row(
        "members-synced",
        "Three processes: setData, 8 x 128, synced",
        PerSecond,
        TimesApache(3.0),
        members::synced,
    )
    .published(),
    row(
        "members-idle",
        "Three processes: idle resident memory",
        Bytes,
        TimesApache(5.0),
        members::idle,
    )
    .against(NIO)
    .published(),
    counted(
        "instructions-read",
        "Instructions for one getData (target for checking off)",
        UncheckedAtMost(1500.0),
        instructions::read,
    )
    .published(),
    counted(
        "instructions-no-journal",
        "Instructions for one getData, with no journal",
        Target::None,
        instructions::read_without_journal,
    ),
    counted(
        "instructions-create",
        "Instructions for one create or delete",
        Target::None,
        instructions::create_and_delete,
    ),
    counted(
        "instructions-synced",
        "Instructions for one synced setData",
        Target::None,
        instructions::synced,
    ),
    checking(
        "checking-reads",
        "Checking getData, 8 x 128",
        PerSecond,
        CheckingTakesAThird,
        requests::pipelined,
    ),
    checking(
        "checking-create",
        "Checking create + delete, 8 x 128",
        PerSecond,
        CheckingTakesAThird,
        requests::create_and_delete,
    ),
    checking(
        "checking-memory",
        "Peak memory over 10M varied requests",
        Bytes,
        CheckingAdds(100e6),
        checker::peak_memory,
    ),
    row(
        "explore",
        "Plans a minute on a small Curator test",
        Count,
        Target::None,
        explore::plans_a_minute,
    )
    .against(&[])
    .published(),
    row(
        "baseline-reads",
        "getData, 8 x 128, against the baseline",
        PerSecond,
        BaselineShare(70.0),
        requests::pipelined,
    )
    .against(&[])
    .published(),
    row("build", "`cargo build --release` from cold", Seconds, AtMost(290.0), build::cold)
        .against(&[])
        .without_baseline()
        .published(),
];

//! Runs misbehaving and demanding clients against a zoolet under a memory cap, beside one that behaves.
//!
//! It starts a server on loopback for each case, and prints one row of a table. Linux only.

mod bystander;
mod controls;
mod floods;
mod lagging;
mod lengths;
mod requests;
mod server;
mod shapes;
mod soak;
mod surges;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use crate::server::Capped;

/// Misbehaving and demanding clients against a zoolet under a 512 MB cap.
#[derive(Parser)]
struct Options {
    /// The cases to run; by default all but the soak
    cases: Vec<Case>,
    /// The server to test, best an optimized build
    #[arg(long, env = "ZOOLET_BIN", default_value = "target/release/zoolet")]
    zoolet: PathBuf,
    /// The longest that the well-behaved client may wait for a reply
    #[arg(long, default_value_t = 1000)]
    wait_ms_max: u64,
    /// How long the soak lasts
    #[arg(long, default_value_t = 600)]
    soak_seconds: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// Nobody misbehaves
    Idle,
    /// A client asks for 2 GB of replies and never reads
    Unread,
    /// 500 connections do the same
    Crowd,
    /// 5,000 connections announce a 1 MB frame and then trickle
    Trickle,
    /// 5,000 connections send all but the last byte of a 1 MB frame
    Hoard,
    /// A recursive watcher stalls on a busy tree
    Stalled,
    /// 2^31-1 in every field of every request
    Lengths,
    /// 100,000 siblings with one Java hash
    Collisions,
    /// A tree 10,000 levels deep is snapshotted, loaded, dumped and dropped
    Deep,
    /// With a data directory, hundreds of clients write a little and read 1 MB at once
    Readers,
    /// 800 clients write 1 MB at once
    Writers,
    /// A session with 20,000 ephemerals closes, before 150 recursive watchers
    Events,
    /// A watcher reads slowly for longer than its session's timeout
    Behind,
    /// A million watches are listed
    Watches,
    /// With a data directory, 300,000 nodes are reset and restored
    Restore,
    /// 100 checkpoints of 100,000 nodes are deleted, and the memory must go back
    Checkpoints,
    /// Behind a lagging member, 600 different ACLs of 900 KB are set
    LagAcls,
    /// One connection sends 1,000 syncs with paths of 1 MB through a lagging member
    LagSyncs,
    /// A tree of 90 MB is written twice, while four members trail by 20 ms
    LagCopies,
    /// A tree of 90 MB is written again and again, and each time one more member lags or stops
    LagPoints,
    /// Sessions and watches churn, and memory must end as it was after a tenth of the time
    Soak,
}

fn main() -> Result<()> {
    let mut options = Options::parse();
    if options.cases.is_empty() {
        options.cases.extend(Case::value_variants().iter().filter(|case| **case != Case::Soak));
    }
    ensure!(options.zoolet.is_file(), "there is no {}: build it first", options.zoolet.display());
    zoolet_test_support::raise_open_file_limit()?;

    println!("| Case | Median | 99th percentile | Longest | Peak memory | What happened |");
    println!("|---|--:|--:|--:|--:|---|");
    let mut failures = 0;
    for case in &options.cases {
        let name = case.to_possible_value().context("a case has a name")?;
        let row = run(*case, &options).inspect_err(|_| failures += 1);
        let row = row.unwrap_or_else(|error| format!("| | | | FAILED: {error:#}"));
        println!("| {} | {row} |", name.get_name());
    }
    ensure!(failures == 0, "{failures} of {} cases failed", options.cases.len());
    Ok(())
}

fn run(case: Case, options: &Options) -> Result<String> {
    let flags = match case {
        Case::Deep => shapes::DURABLE,
        Case::Readers | Case::Restore => &["--data-dir=data"],
        Case::LagAcls | Case::LagSyncs => &["--ensemble=3"],
        Case::LagCopies => &["--ensemble=5", "--lag=20ms"],
        Case::LagPoints => &["--ensemble=9"],
        _ => &[],
    };
    let work = match case {
        Case::Restore | Case::Checkpoints => bystander::check_health,
        _ => bystander::write_and_read,
    };
    let mut server = Capped::start(&options.zoolet, flags)?;
    let _watchers = (case == Case::Watches).then(|| controls::set_watches(&server)).transpose()?;
    let (outcome, waits) = bystander::beside(server.address(), work, || match case {
        Case::Idle => floods::idle(),
        Case::Unread => floods::unread(&server),
        Case::Crowd => floods::crowd(&server),
        Case::Trickle => floods::trickle(&server),
        Case::Hoard => floods::hoard(&server),
        Case::Stalled => floods::stalled(&server),
        Case::Lengths => lengths::everywhere(&server),
        Case::Collisions => shapes::collisions(&server),
        Case::Deep => shapes::grow_deep(&server),
        Case::Readers => surges::readers(&server),
        Case::Writers => surges::writers(&server),
        Case::Events => surges::events(&server),
        Case::Behind => surges::behind(&server),
        Case::Watches => controls::list_watches(&server),
        Case::Restore => controls::restore(&server),
        Case::Checkpoints => controls::checkpoints(&server),
        Case::LagAcls => lagging::acls(&server),
        Case::LagSyncs => lagging::syncs(&server),
        Case::LagCopies => lagging::copies(&server),
        Case::LagPoints => lagging::points(&server),
        Case::Soak => soak::churn(&server, Duration::from_secs(options.soak_seconds)),
    });
    server.check_alive()?;
    let (mut story, waits) = (outcome?, waits.context("the well-behaved client")?);
    if case == Case::Deep {
        story += &shapes::reload_and_drop(&mut server)?;
        story += &shapes::deep_fixture(&mut server)?;
    }
    let peak_mb = server.stop()?;
    let ms = |share| waits.at(share).as_secs_f64() * 1000.0;
    ensure!(ms(1.0) <= options.wait_ms_max as f64, "a reply took {:.0} ms", ms(1.0));
    let (median, tail, longest) = (ms(0.5), ms(0.99), ms(1.0));
    Ok(format!("{median:.2} ms | {tail:.2} ms | {longest:.0} ms | {peak_mb:.0} MB | {story}"))
}

use std::collections::BTreeSet;
use std::net::SocketAddr;

use zoolet::{Config, ErrorCode, Server};
use zoolet_parity::concurrency::{
    Counts, Expects, FaultMix, History, MemberChurn, Pace, Promise, Race, race,
};

use crate::saboteur::{
    DELAY_EVENTS, FORGET_LAST_ZXID, HONEST, IGNORE_VERSIONS, SWAP_WRITES, Tamper, proxy,
};

#[track_caller]
fn assert_keeps_every_promise(server: &Server) {
    let history = race(server.address(), 1, 8, 150).unwrap();
    history.check().unwrap();
    let counts = history.counts();
    assert!(counts.events > 0 && counts.unacknowledged_writes > 0, "too tame: {counts}");
}

#[test]
fn a_server_in_memory_keeps_every_promise() {
    assert_keeps_every_promise(&Server::start().unwrap());
}

/// Here replies and events wait for the disk.
#[test]
fn a_durable_server_keeps_every_promise() {
    let directory = tempfile::tempdir().unwrap();
    let config = Config::default().data_dir(directory.path());
    assert_keeps_every_promise(&Server::with_config(config).unwrap());
}

/// tests/long/concurrency asks for more.
fn seed_count() -> u64 {
    std::env::var("RACE_SEEDS").map_or(16, |count| count.parse().unwrap())
}

/// The clients reach each member by the address that `door` gives for it.
fn race_under_churn(seed: u64, door: fn(SocketAddr) -> SocketAddr) -> History {
    let size = if seed % 4 == 3 { 5 } else { 3 };
    let server = Server::with_config(MemberChurn::config(size).unwrap()).unwrap();
    let members: Vec<_> = server.members().iter().map(|member| door(member.address)).collect();
    let race = Race {
        members: &members,
        seed,
        clients: 4,
        bursts: 40,
        expects: Expects::Answers,
        has_stale_leaders: true,
        pace: Pace::default(),
    };
    let history = race.run(Some(&mut MemberChurn::new(&server, seed, 1)));
    history.unwrap_or_else(|error| panic!("seed {seed}: {error:#}"))
}

#[test]
fn lag_stops_isolation_and_elections_break_no_promise() {
    let mut total = Counts::default();
    for seed in 0..seed_count() {
        let history = race_under_churn(seed, |address| address);
        history.check().unwrap_or_else(|violation| panic!("seed {seed}: {violation}"));
        total.add(&history);
    }
    println!("{total}");
    assert!(total.stale_reads > 0 && total.failovers > 0, "too tame: {total}");
}

#[test]
fn the_check_catches_a_member_that_accepts_a_client_from_the_future() {
    let is_caught = |seed| {
        let history = race_under_churn(seed, |member| proxy(member, FORGET_LAST_ZXID, HONEST));
        history.check().is_err_and(|violation| violation.promise == Promise::MonotonicReads)
    };
    assert!((0..200).any(is_caught));
}

#[test]
fn mixes_of_every_fault_action_break_no_promise() {
    let mut fired = BTreeSet::new();
    for seed in 0..seed_count() {
        let server = Server::start().unwrap();
        let mix = FaultMix::new(&server, seed).expiring();
        let (mut mix, expects) = match seed % 2 {
            0 => (mix, Expects::Expiries),
            _ => {
                (mix.refusing(ErrorCode::THROTTLED).refusing(ErrorCode::NO_AUTH), Expects::Refusals)
            }
        };
        let race = Race {
            members: &[server.address()],
            seed,
            clients: 4,
            bursts: 60,
            expects,
            has_stale_leaders: false,
            pace: Pace::default(),
        };
        let history = race.run(Some(&mut mix)).unwrap();
        history.check().unwrap_or_else(|violation| panic!("seed {seed}: {violation}"));
        fired.extend(mix.fired().clone());
    }
    assert!(fired.iter().eq(FaultMix::ACTIONS));
}

/// A single client, so that the outcome follows from the seed.
fn broken_by(requests: Tamper, replies: Tamper) -> Option<Promise> {
    let server = Server::start().unwrap();
    let history = race(proxy(server.address(), requests, replies), 1, 1, 60).unwrap();
    history.check().err().map(|violation| violation.promise)
}

#[test]
fn the_check_fails_when_a_promise_is_broken_on_purpose() {
    assert_eq!(broken_by(HONEST, HONEST), None);
    assert_eq!(broken_by(HONEST, DELAY_EVENTS), Some(Promise::EventOrder));
    assert_eq!(broken_by(SWAP_WRITES, HONEST), Some(Promise::SessionOrder));
    assert_eq!(broken_by(IGNORE_VERSIONS, HONEST), Some(Promise::Linearizability));
}

//! The concurrency check on real members. tests/long/members-concurrency asks for more rounds.

use std::sync::Mutex;

use zoolet_parity::concurrency::processes::{Round, Tally};
use zoolet_test_support::zoolet_binary;

use crate::lanes::{count_failures, setting};

#[test]
#[ignore = "needs ZOOLET_BIN"]
fn real_members_keep_every_promise_under_every_fault() {
    let (first, tally) = (setting("FIRST_SEED", 0), Mutex::new(Tally::default()));
    let seeds = first..first + setting("ROUNDS", Round::SET);
    let failures = count_failures(seeds, |seed| Round::new(seed).run(&zoolet_binary(), &tally));
    let tally = tally.into_inner().unwrap();
    println!("{tally}");
    assert_eq!(failures, 0, "rounds have failed");
    assert!(tally.missing().is_empty(), "too tame, with no {:?}", tally.missing());
}

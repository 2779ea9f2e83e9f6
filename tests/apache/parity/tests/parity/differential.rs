//! The tester itself, with zoolet on both sides.

use zoolet_parity::differential::Pair;
use zoolet_parity::{Coverage, Profile, ZooletServers, generate};
use zoolet_protocol::OpCode;

fn servers(profile: &str) -> ZooletServers {
    ZooletServers::new(Profile::named(profile).unwrap()).unwrap()
}

#[test]
fn scripts_have_one_outcome_and_reach_every_opcode() {
    let mut pair = Pair { reference: &mut servers("extended"), subject: &mut servers("extended") };
    let mut coverage = Coverage::default();
    for seed in 1..=8 {
        let script = generate(Profile::named("extended").unwrap(), seed, 400);
        if let Some(mismatch) = pair.compare(&script, &mut coverage).unwrap() {
            panic!("seed {seed}:\n{mismatch}");
        }
    }
    let missed: Vec<_> = OpCode::ALL.iter().copied().filter(|op| !coverage.has_met(*op)).collect();
    assert_eq!(missed, [OpCode::CREATE_SESSION, OpCode::DELETE_CONTAINER], "\n{coverage}");
}

/// TTL nodes are on in only one of the two profiles.
#[test]
fn a_mismatch_is_found_and_shrunk() {
    let mut pair = Pair { reference: &mut servers("defaults"), subject: &mut servers("extended") };
    let script = [
        "b: connect",
        "a: connect protocolVersion=7",
        "b: create /b & getChildren /",
        "a: ping & multi | create /c | createTTL /t data=x flags=ttl | delete /b & whoAmI",
        "b: closeSession",
    ];
    let found = pair.compare(&script.map(String::from), &mut Coverage::default()).unwrap().unwrap();
    assert_eq!(found.script, script[..4]);
    let shrunk = pair.shrink(found).unwrap();
    assert_eq!(shrunk.script, ["a: connect", "a: multi | createTTL /t flags=ttl"]);
}

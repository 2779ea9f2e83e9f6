//! Replays on real members the scenarios that were recorded from Apache's.

use anyhow::{Context, Result, anyhow};
use zoolet_parity::ensemble::{Processes, Program, Scenario};
use zoolet_test_support::zoolet_binary;

use crate::lanes::count_failures;

/// The scenarios that do not apply, and why.
const LEFT_OUT: [(&str, &str); 4] = [
    ("groups.txt", "real members go by a majority, whatever the groups and weights"),
    ("isolate-leader.txt", "a sync and a resumption go through the log"),
    ("read-only-without-local-sessions.txt", "Apache's answer is a fault of its own"),
    ("reconfig-quorum-port.txt", "a leader moves to its new port and goes on leading"),
];

fn replay(scenario: &Scenario) -> Result<()> {
    let mut members = Processes::start(&scenario.layout, &Program::Zoolet(zoolet_binary()))?;
    let outcome = scenario.replay(&mut members).and_then(|replayed| {
        scenario.transcript.difference(&replayed).map_or(Ok(()), |text| Err(anyhow!(text)))
    });
    outcome.with_context(|| format!("the members in {}", members.keep_files().display()))
}

/// Those that wait for real time run only with `SCENARIOS`, which is `all` or a part of a name.
#[test]
#[ignore = "needs ZOOLET_BIN"]
fn real_members_give_the_answers_recorded_from_apache() {
    let mut scenarios = Scenario::recorded().unwrap();
    scenarios.retain(|scenario| {
        let name = scenario.transcript.path.file_name().unwrap().to_string_lossy();
        let is_wanted = match std::env::var("SCENARIOS") {
            Ok(wanted) => wanted == "all" || name.contains(&wanted),
            Err(_) => !scenario.passes_time(),
        };
        is_wanted && LEFT_OUT.iter().all(|(left_out, _)| name != *left_out)
    });
    assert!(!scenarios.is_empty());
    assert_eq!(count_failures(scenarios.iter(), replay), 0, "scenarios differ");
    println!("{} scenarios match", scenarios.len());
}

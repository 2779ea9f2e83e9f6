//! A short, blind run of each fuzz target, so that none can rot between long runs.

use super::*;

/// Runs each seed whole, and then damaged in a few places.
fn check(run: fn(&[u8]), seeds: Vec<Vec<u8>>) {
    let mut random = fastrand::Rng::with_seed(1);
    for seed in seeds {
        run(&seed);
        for _ in 0..10 {
            let mut damaged = seed.clone();
            for _ in 0..random.usize(1..4) {
                damaged[random.usize(..seed.len())] = random.u8(..);
            }
            run(&damaged);
            run(&damaged[..random.usize(..seed.len())]);
        }
    }
}

#[test]
fn requests_keep_the_state_sound() {
    check(requests::run, requests::seeds());
}

#[test]
fn logs_are_refused_or_give_a_working_server() {
    check(log::run, log::seeds());
}

#[test]
fn snapshots_are_refused_or_give_a_working_server() {
    check(snapshot::run, snapshot::seeds());
}

#[test]
fn jaas_files_parse_alike_with_either_line_end() {
    check(jaas::run, jaas::seeds());
}

#[test]
fn sasl_responses_log_in_nobody_else() {
    check(sasl::run, sasl::seeds());
}

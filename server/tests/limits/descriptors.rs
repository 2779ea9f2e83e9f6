//! The limit on open files. Only Linux lets one process read and set another's.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use zoolet_protocol::Request;
use zoolet_test_support::{Client, Zoolet};

const FILES: u64 = 32;

fn spawn(shell_setup: &str) -> Zoolet {
    let script = format!("{shell_setup} && exec \"$0\" --listen 127.0.0.1:0");
    let mut command = Command::new("sh");
    Zoolet::spawn(
        command.args(["-c", &script, env!("CARGO_BIN_EXE_zoolet")]).stderr(Stdio::piped()),
    )
}

/// The time that the server has spent on a processor, in hundredths of a second.
fn processor_time(server: &Zoolet) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", server.child.id())).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
fn the_soft_limit_is_raised_to_the_hard_one() {
    let server = spawn(&format!("ulimit -S -n {FILES}"));
    let any = Rlimit { current: Some(FILES), maximum: Some(FILES) };
    let limit = prlimit(Some(Pid::from_child(&server.child)), Resource::Nofile, any).unwrap();
    assert!(limit.current > Some(FILES) && limit.current == limit.maximum, "{limit:?}");
}

#[test]
fn running_out_neither_spins_nor_ends_the_server() {
    let mut server = spawn(&format!("ulimit -n {FILES}"));
    let mut early = Client::connect(server.address).unwrap();
    let crowd: Vec<_> = (0..2 * FILES).map(|_| Client::open(server.address).unwrap()).collect();
    let mut log = BufReader::new(server.child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("cannot accept connections")));

    // No event says that nothing is going on, so this looks for a while.
    let before = processor_time(&server);
    std::thread::sleep(Duration::from_millis(500));
    assert!(processor_time(&server) - before < 10);

    early.ok(&Request::Ping);
    drop(crowd);
    Client::connect(server.address).unwrap().ok(&Request::Ping);
}

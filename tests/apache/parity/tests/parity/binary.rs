//! The transcripts on a binary, which may be another platform's behind an emulator.

use std::net::SocketAddr;
use std::process::{Command, Stdio};

use zoolet_parity::transcript::Transcript;
use zoolet_parity::{Profile, Servers};
use zoolet_test_support::{Zoolet, zoolet_binary};

struct Processes {
    profile: &'static Profile,
    running: Option<Zoolet>,
}

impl Servers for Processes {
    fn fresh(&mut self) -> anyhow::Result<SocketAddr> {
        let mut command = Command::new(zoolet_binary());
        command.args(["--listen=0", "--stop-with-stdin"]).stdin(Stdio::piped());
        command.arg(format!("--emulate={}", self.profile.release));
        command.args(self.profile.settings().map(|(key, value)| format!("--set={key}={value}")));
        Ok(self.running.insert(Zoolet::spawn(command.env("RUST_LOG", "error"))).address)
    }
}

#[test]
#[ignore = "needs ZOOLET_BIN"]
fn the_binary_gives_the_answers_recorded_from_apache() {
    let transcripts = Transcript::recorded().unwrap();
    assert!(!transcripts.is_empty());
    let difference = |transcript: &Transcript| {
        let mut zoolet = Processes { profile: transcript.profile, running: None };
        transcript.difference(&transcript.replay(&mut zoolet).unwrap())
    };
    let differences: Vec<_> = transcripts.iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
    println!("{} transcripts match", transcripts.len());
}

//! An ensemble of three, against Curator's `TestingCluster`: time to start, and to fail over.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use zoolet_protocol::ErrorCode;
use zoolet_test_support::requests::set_data;
use zoolet_test_support::{Client, PATIENCE, Zoolet, apache_classpath, zoolet_binary};

use super::{exchange, seconds};
use crate::servers::{Contender, Process};
use crate::trial::Trial;
use crate::work::VALUE;

const WARM_UP: usize = 2;
const ROUNDS: usize = 7;
/// The least pause after a member has turned the client away.
const BACKOFF: Duration = Duration::from_millis(1);
const CURATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/curator");

/// Until each member has granted a session.
pub fn start(contender: Contender) -> Result<Trial> {
    trial(contender, |clusters| seconds(|| start_and_connect(clusters).map(drop)))
}

/// From the order to stop the leader until a follower's session has written in the next epoch.
pub fn failover(contender: Contender) -> Result<Trial> {
    trial(contender, fail_over)
}

fn trial(contender: Contender, round: fn(&mut dyn Clusters) -> Result<f64>) -> Result<Trial> {
    let mut clusters: Box<dyn Clusters> = match contender.is_apache() {
        true => Box::new(TestingClusters::new()?),
        false => Box::new(Simulated(None)),
    };
    Ok(Trial::new(WARM_UP, ROUNDS, move || {
        let seconds = round(&mut *clusters)?;
        clusters.close().map(|()| seconds)
    }))
}

fn start_and_connect(clusters: &mut dyn Clusters) -> Result<(Vec<SocketAddr>, Vec<Client>)> {
    let members = clusters.start()?;
    let sessions = members.iter().map(|member| retry(|| Ok(Client::connect(*member)?)));
    let sessions = sessions.collect::<Result<_>>()?;
    Ok((members, sessions))
}

fn fail_over(clusters: &mut dyn Clusters) -> Result<f64> {
    let (members, mut sessions) = start_and_connect(clusters)?;
    let leader = find_leader(&members)?;
    let follower = (leader + 1) % members.len();
    time_failover(&mut sessions[follower], members[follower], || clusters.stop(&members, leader))
}

pub(super) fn find_leader(members: &[SocketAddr]) -> Result<usize> {
    let is_leader =
        |member| exchange(member, "srvr").is_ok_and(|text| text.contains("Mode: leader"));
    members.iter().copied().position(is_leader).context("no leader")
}

/// `session` is connected to `follower`.
pub(super) fn time_failover(
    session: &mut Client,
    follower: SocketAddr,
    stop_leader: impl FnOnce() -> Result<()>,
) -> Result<f64> {
    let write = set_data("/", VALUE);
    let epoch = session.ok(&write).header.zxid.0 >> 32;

    let started = Instant::now();
    stop_leader()?;
    ensure!(session.is_closed(), "the follower kept its client");
    let reply = retry(|| Ok(session.resume(follower)?.call(&write)?.header))?;
    let failover = started.elapsed();
    ensure!(reply.error == ErrorCode::OK && reply.zxid.0 >> 32 > epoch, "no failover: {reply:?}");
    Ok(failover.as_secs_f64())
}

/// The pause grows to a hundredth of the wait, so that the attempts do not slow a JVM down.
pub(super) fn retry<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match (attempt(), started.elapsed()) {
            (Err(_), waited) if waited < PATIENCE => std::thread::sleep(BACKOFF.max(waited / 100)),
            (outcome, _) => return outcome,
        }
    }
}

/// One ensemble after another.
trait Clusters {
    /// Returns the members' addresses. They need not serve yet.
    fn start(&mut self) -> Result<Vec<SocketAddr>>;

    /// Need not wait until the member has stopped.
    fn stop(&mut self, members: &[SocketAddr], index: usize) -> Result<()>;

    fn close(&mut self) -> Result<()>;
}

/// A new zoolet process for each ensemble.
struct Simulated(Option<Zoolet>);

impl Clusters for Simulated {
    fn start(&mut self) -> Result<Vec<SocketAddr>> {
        let mut command = Command::new(zoolet_binary());
        command.args(["--ensemble", "3"]).args(["--listen", "127.0.0.1:0"].repeat(3));
        let first = self.0.insert(Zoolet::spawn(command.env("RUST_LOG", "warn"))).address;
        let (config, _) = Client::connect(first)?.node("/zookeeper/config").context("no config")?;
        let config = String::from_utf8(config)?;
        let addresses = config.lines().filter_map(|line| line.split_once(';'));
        addresses.map(|(_, address)| Ok(address.parse()?)).collect()
    }

    fn stop(&mut self, members: &[SocketAddr], index: usize) -> Result<()> {
        let other = members[(index + 1) % members.len()];
        let request =
            format!("POST /api/members/{}/stop HTTP/1.0\r\nHost: {other}\r\n\r\n", index + 1);
        let answer = exchange(other, &request)?;
        ensure!(answer.split(' ').nth(1).is_some_and(|code| code.starts_with('2')), "{answer}");
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.0 = None;
        Ok(())
    }
}

/// One JVM for all ensembles, so that its own start does not count.
struct TestingClusters(Process);

impl TestingClusters {
    fn new() -> Result<Self> {
        let jars = tempfile::NamedTempFile::new()?;
        let resolved = Command::new("mvn")
            .args(["--batch-mode", "--quiet", "dependency:build-classpath"])
            .arg(format!("-Dmdep.outputFile={}", jars.path().display()))
            .current_dir(CURATOR)
            .stdout(std::io::stderr())
            .status()?;
        ensure!(resolved.success(), "Maven could not resolve Curator");
        let classpath = format!("{}:{}", apache_classpath(), fs::read_to_string(jars)?);
        let jvm = Command::new("java")
            .args(["-Dslf4j.internal.verbosity=ERROR", "-Dzookeeper.forceSync=no"])
            .args(["-cp", &classpath, &format!("{CURATOR}/Clusters.java")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        Ok(Self(Process(jvm)))
    }

    fn tell(&mut self, command: &str) -> Result<()> {
        Ok(writeln!(self.0.0.stdin.as_mut().expect("a pipe"), "{command}")?)
    }

    fn answer(&mut self) -> Result<String> {
        let mut line = String::new();
        match BufReader::new(self.0.0.stdout.as_mut().expect("a pipe")).read_line(&mut line)? {
            0 => bail!("the JVM has ended"),
            _ => Ok(line),
        }
    }
}

impl Clusters for TestingClusters {
    fn start(&mut self) -> Result<Vec<SocketAddr>> {
        self.tell("start")?;
        let ports = self.answer()?;
        ports
            .split_whitespace()
            .map(|port| Ok((Ipv4Addr::LOCALHOST, port.parse()?).into()))
            .collect()
    }

    fn stop(&mut self, members: &[SocketAddr], index: usize) -> Result<()> {
        self.tell(&format!("kill {}", members[index].port()))
    }

    fn close(&mut self) -> Result<()> {
        self.tell("close")?;
        self.answer().map(drop)
    }
}

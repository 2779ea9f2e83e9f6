//! The server under test, and what Linux knows of it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use zoolet_test_support::{Client, Zoolet};

/// `ulimit -d` counts all private writable memory, touched or not. So it is stricter than the
/// limit of a container, and needs no privileges.
const CAP_KB: u32 = 512_000_000 / 1024;

pub struct Capped {
    process: Zoolet,
    binary: PathBuf,
    /// Its working directory.
    pub home: TempDir,
    earlier_peak_mb: f64,
}

impl Capped {
    pub fn start(binary: &Path, flags: &[&str]) -> Result<Self> {
        let (binary, home) = (binary.canonicalize()?, TempDir::new()?);
        let process = spawn(&binary, flags, home.path())?;
        Ok(Self { process, binary, home, earlier_peak_mb: 0.0 })
    }

    pub fn address(&self) -> SocketAddr {
        self.process.address
    }

    pub fn connect(&self) -> Result<Client> {
        Ok(Client::connect(self.address())?)
    }

    /// The same binary under the same cap, for one of its other commands.
    pub fn command(&self) -> Command {
        capped(&self.binary, self.home.path())
    }

    pub fn resident_mb(&self) -> Result<f64> {
        self.status_mb("VmRSS:")
    }

    pub fn peak_mb(&self) -> Result<f64> {
        Ok(self.status_mb("VmHWM:")?.max(self.earlier_peak_mb))
    }

    /// Unlike the time on the clock, this does not count what else the machine is doing.
    pub fn processor_time(&self) -> Result<Duration> {
        let mut nanoseconds = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.process.child.id()))? {
            let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
            nanoseconds += figures.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    /// How many lines of its log hold `text`.
    pub fn logged(&self, text: &str) -> Result<usize> {
        Ok(self.log()?.lines().filter(|line| line.contains(text)).count())
    }

    pub fn check_alive(&mut self) -> Result<()> {
        if let Some(status) = self.process.child.try_wait()? {
            bail!(
                "the server ended ({status}): {:?}",
                self.log()?.lines().rev().take(3).collect::<Vec<_>>()
            );
        }
        Ok(())
    }

    pub fn restart(&mut self, flags: &[&str]) -> Result<()> {
        self.earlier_peak_mb = self.stop()?;
        self.process = spawn(&self.binary, flags, self.home.path())?;
        Ok(())
    }

    /// Stops it, which must go well, and returns its peak memory.
    pub fn stop(&mut self) -> Result<f64> {
        let peak_mb = self.peak_mb()?;
        // This closes its standard input first.
        let status = self.process.child.wait()?;
        ensure!(status.success() && self.logged("panicked")? == 0, "{status}: {}", self.log()?);
        Ok(peak_mb)
    }

    fn log(&self) -> Result<String> {
        Ok(fs::read_to_string(self.home.path().join("log"))?)
    }

    fn status_mb(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.child.id()))?;
        let figure = status.split_whitespace().skip_while(|word| *word != field).nth(1);
        Ok(figure.context("the server has ended")?.parse::<f64>()? * 1024.0 / 1e6)
    }
}

/// Sends a four-letter word or an HTTP request, and reads to the end.
pub fn exchange(address: SocketAddr, request: &str) -> Result<String> {
    let (client, mut answer) = (Client::open(address)?, String::new());
    client.socket().write_all(request.as_bytes())?;
    client.socket().read_to_string(&mut answer)?;
    Ok(answer)
}

/// `request` is a method and a path. It must succeed.
pub fn http(address: SocketAddr, request: &str) -> Result<String> {
    let answer = exchange(address, &format!("{request} HTTP/1.0\r\nHost: {address}\r\n\r\n"))?;
    ensure!(answer.starts_with("HTTP/1.0 2"), "{request}: {answer:.300}");
    Ok(answer)
}

fn capped(binary: &Path, home: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -d {CAP_KB} && exec \"$0\" \"$@\"")]).arg(binary);
    command.current_dir(home).env_remove("RUST_LOG");
    command
}

fn spawn(binary: &Path, flags: &[&str], home: &Path) -> Result<Zoolet> {
    let log = File::options().create(true).append(true).open(home.join("log"))?;
    let mut command = capped(binary, home);
    command.args(["--listen=127.0.0.1:0", "--stop-with-stdin"]).args(flags);
    Ok(Zoolet::spawn(command.stdin(Stdio::piped()).stderr(log)))
}

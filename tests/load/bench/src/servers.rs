//! Starting each contender, and reading what its process costs.

use std::any::Any;
use std::fmt;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use zoolet_test_support::{Apache, Zoolet, apache_classpath, zoolet_binary};

/// Apache's defaults would throttle 1,024 requests in flight, and a burst of new connections.
pub const UNTHROTTLED: &str = "globalOutstandingLimit=10000\nclientPortListenBacklog=4096";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    Zoolet,
    /// The same binary, with checking off.
    Unchecked,
    /// Another zoolet binary.
    Baseline(&'static Path),
    ApacheNio,
    ApacheNetty,
    Floor,
}

impl Contender {
    /// `None` for all but zoolet.
    pub fn binary(self) -> Option<PathBuf> {
        match self {
            Self::Zoolet | Self::Unchecked => Some(zoolet_binary()),
            Self::Baseline(binary) => Some(binary.into()),
            _ => None,
        }
    }

    /// What its binary is started with.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Floor => &["--floor"],
            Self::Unchecked => &["--listen=127.0.0.1:0", "--set=zoolet.check=false"],
            _ => &["--listen=127.0.0.1:0"],
        }
    }

    pub fn is_zoolet(self) -> bool {
        self == Self::Zoolet
    }

    pub fn is_unchecked(self) -> bool {
        self == Self::Unchecked
    }

    pub fn is_baseline(self) -> bool {
        matches!(self, Self::Baseline(_))
    }

    pub fn is_floor(self) -> bool {
        self == Self::Floor
    }

    pub fn is_apache(self) -> bool {
        matches!(self, Self::ApacheNio | Self::ApacheNetty)
    }

    /// The JVM's flag that picks Apache's transport.
    fn transport_flag(self) -> String {
        let name = if self == Self::ApacheNetty { "Netty" } else { "NIO" };
        format!("-Dzookeeper.serverCnxnFactory=org.apache.zookeeper.server.{name}ServerCnxnFactory")
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Zoolet => "zoolet",
            Self::Unchecked => "checking off",
            Self::Baseline(_) => "baseline",
            Self::ApacheNio => "Apache (NIO)",
            Self::ApacheNetty => "Apache (Netty)",
            Self::Floor => "floor",
        })
    }
}

#[derive(Clone, Copy)]
pub enum Keep<'a> {
    /// Apache has no such mode, so it writes its log without syncing it.
    InMemory,
    /// In this directory, synced before each reply.
    Synced(&'a Path),
    /// The same, in a directory that goes with the server.
    SyncedAnywhere,
}

/// It is killed on drop, as by `kill -9`.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        // It may have exited already, which is just as good.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A server that is killed on drop.
pub struct Running {
    pub contender: Contender,
    pub address: SocketAddr,
    pid: u32,
    /// Its process, and whatever must outlast that.
    owned: Vec<Box<dyn Any>>,
}

impl Running {
    pub fn start(contender: Contender, keep: Keep<'_>) -> Result<Self> {
        let data = match keep {
            Keep::InMemory => None,
            Keep::Synced(data) => Some(data),
            Keep::SyncedAnywhere => {
                let data = tempfile::tempdir()?;
                let mut server = Self::start(contender, Keep::Synced(data.path()))?;
                server.owned.push(Box::new(data));
                return Ok(server);
            }
        };
        let mut command = match contender {
            Contender::ApacheNio | Contender::ApacheNetty => {
                return Ok(Self::apache(contender, data));
            }
            Contender::Zoolet | Contender::Unchecked => Command::new(zoolet_binary()),
            Contender::Baseline(binary) => Command::new(binary),
            Contender::Floor => Command::new(std::env::current_exe()?),
        };
        command.args(contender.flags());
        if let Some(data) = data {
            command.arg("--data-dir").arg(data);
        }
        let server = Zoolet::spawn(command.env("RUST_LOG", "warn"));
        let (address, pid) = (server.address, server.child.id());
        Ok(Self { contender, address, pid, owned: vec![Box::new(server)] })
    }

    /// Starts a member of an ensemble, and does not wait for it.
    pub fn member(contender: Contender, config: &Path, address: SocketAddr) -> Result<Self> {
        let mut command = Command::new(contender.binary().unwrap_or("java".into()));
        match contender.is_apache() {
            true => command
                .args(["-cp", apache_classpath(), "-Dslf4j.internal.verbosity=ERROR"])
                .arg(contender.transport_flag())
                .arg("org.apache.zookeeper.server.quorum.QuorumPeerMain"),
            false => command.env("RUST_LOG", "warn").arg("--config"),
        };
        let child = command.arg(config).stdout(Stdio::null()).spawn()?;
        Ok(Self { contender, address, pid: child.id(), owned: vec![Box::new(Process(child))] })
    }

    fn apache(contender: Contender, data: Option<&Path>) -> Self {
        let mut settings = String::from(UNTHROTTLED);
        if let Some(data) = data {
            settings += &format!("\nforceSync=yes\ndataDir={}", data.display());
        }
        let server = Apache::start(&[&settings], &[&contender.transport_flag()]);
        let (address, pid) = (server.address, server.child.id());
        Self { contender, address, pid, owned: vec![Box::new(server)] }
    }

    /// User and system time so far, of all its threads.
    pub fn cpu(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid))?;
        let (_, after_name) = stat.rsplit_once(')').context("no name in stat")?;
        let times = after_name.split_whitespace().skip(11).take(2);
        let ticks = times.map(str::parse::<u64>).sum::<Result<u64, _>>()?;
        // Linux counts in hundredths of a second on x86 and Arm.
        Ok(Duration::from_millis(ticks * 10))
    }

    pub fn resident_bytes(&self) -> Result<f64> {
        self.status_bytes("VmRSS:")
    }

    pub fn peak_resident_bytes(&self) -> Result<f64> {
        self.status_bytes("VmHWM:")
    }

    fn status_bytes(&self, label: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid))?;
        Ok(number_after(&status, label)? * 1024.0)
    }

    /// What a JVM's heap holds after a full collection.
    pub fn live_heap_bytes(&self) -> Result<f64> {
        let jcmd = |command| Command::new("jcmd").arg(self.pid.to_string()).arg(command).output();
        jcmd("GC.run")?;
        Ok(number_after(&String::from_utf8(jcmd("GC.heap_info")?.stdout)?, " used ")? * 1024.0)
    }
}

pub fn number_after(text: &str, label: &str) -> Result<f64> {
    let (_, rest) = text.split_once(label).with_context(|| format!("no {label:?} in {text:?}"))?;
    Ok(rest.trim_start().split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default().parse()?)
}

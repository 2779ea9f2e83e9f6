//! Empty servers on demand, so that a script's outcome depends on nothing but the script.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;
use zoolet::Release;
use zoolet_test_support::{apache_classpath, release_classpath};

use crate::Profile;

/// A source of servers of one kind and profile.
pub trait Servers {
    /// Stops the last server, starts an empty one, and tells where it listens.
    fn fresh(&mut self) -> Result<SocketAddr>;
}

/// zoolet, in this process.
#[derive(Debug)]
pub struct ZooletServers {
    config: zoolet::Config,
    running: Option<zoolet::Server>,
}

impl ZooletServers {
    /// Starts nothing yet.
    pub fn new(profile: &Profile) -> Result<Self> {
        let mut settings = profile.settings();
        let config = settings
            .try_fold(zoolet::Config::default(), |config, (key, value)| config.set(key, value))?;
        Ok(Self { config: config.emulate(profile.release), running: None })
    }
}

impl Servers for ZooletServers {
    fn fresh(&mut self) -> Result<SocketAddr> {
        Ok(self.running.insert(zoolet::Server::with_config(self.config.clone())?).address())
    }
}

/// Apache ZooKeeper, in one JVM that is killed on drop. Needs a JDK and Maven.
#[derive(Debug)]
pub struct ApacheServers {
    jvm: Child,
    home: TempDir,
    started: u64,
}

const APACHE_SETTINGS: [&str; 9] = [
    "metricsProvider.className=org.apache.zookeeper.metrics.impl.NullMetricsProvider",
    "maxClientCnxns=0",
    "zookeeper.admin.enableServer=false",
    "zookeeper.jmx.log4j.disable=true",
    "zookeeper.forceSync=no",
    "zookeeper.preAllocSize=64",
    "zookeeper.nio.numSelectorThreads=1",
    "zookeeper.nio.numWorkerThreads=0",
    // The cache is keyed by Stat, which a quota update leaves alone, so it serves old usage.
    "zookeeper.maxResponseCacheSize=0",
];

impl ApacheServers {
    /// Starts the JVM.
    pub fn new(profile: &Profile) -> Result<Self> {
        let (classpath, main) = match profile.release == Release::default() {
            true => (apache_classpath().into(), "FreshServers"),
            false => (release_classpath(profile.release.version()), "FreshOlderServers"),
        };
        let jvm = Command::new("java")
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"])
            // Apache reads credentials in the platform's charset, which follows the locale.
            .args(["-Dfile.encoding=UTF-8", "-Dslf4j.internal.verbosity=ERROR", "-cp", &classpath])
            .arg(format!("{}/java/{main}.java", env!("CARGO_MANIFEST_DIR")))
            .args(APACHE_SETTINGS)
            .args(profile.settings().map(|(key, value)| format!("{key}={value}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run java: is a JDK installed?")?;
        Ok(Self { jvm, home: tempfile::tempdir()?, started: 0 })
    }
}

impl Servers for ApacheServers {
    fn fresh(&mut self) -> Result<SocketAddr> {
        let directory = |number: u64| self.home.path().join(number.to_string());
        let input = self.jvm.stdin.as_mut().expect("a pipe");
        writeln!(input, "{}", directory(self.started + 1).display())?;
        let mut line = String::new();
        BufReader::new(self.jvm.stdout.as_mut().expect("a pipe")).read_line(&mut line)?;
        if self.started > 0 {
            fs::remove_dir_all(directory(self.started))?;
        }
        self.started += 1;
        let port = line.trim_end().rsplit(':').next().and_then(|port| port.parse().ok());
        Ok(([127, 0, 0, 1], port.with_context(|| format!("Apache did not start: {line:?}"))?)
            .into())
    }
}

impl Drop for ApacheServers {
    fn drop(&mut self) {
        // It may have exited already, which is just as good.
        let _ = self.jvm.kill();
        let _ = self.jvm.wait();
    }
}

//! A real ensemble, with a process for each member.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use zoolet_test_support::{PortBlock, apache_classpath};

use super::log::Log;
use super::monitor::{poll, status};
use super::network::{Network, Protocol, Route};
use super::{Control, Ensemble, Layout, MemberId, Ports};

const SETTINGS: &str = "forceSync=no\npreAllocSize=64\n4lw.commands.whitelist=*\n\
                        admin.serverAddress=127.0.0.1\n";
const LOG_FILE: &str = "log";

/// What the members run.
#[derive(Clone, Debug)]
pub enum Program {
    /// Needs a JDK and Maven. Members cannot share a JVM, because `mntr` reads static fields.
    Apache {
        /// The jars that the AdminServer needs.
        admin_classpath: String,
    },
    /// This binary.
    Zoolet(PathBuf),
}

impl Program {
    fn command(&self, properties: &[String], config: &Path) -> Command {
        let mut command;
        match self {
            Self::Apache { admin_classpath } => {
                command = Command::new("java");
                command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx96m"]);
                command.args(["-Dslf4j.internal.verbosity=ERROR", "-cp"]);
                command.arg(format!("{}:{admin_classpath}", apache_classpath())).args(properties);
                command.arg("org.apache.zookeeper.server.quorum.QuorumPeerMain").arg(config);
            }
            Self::Zoolet(binary) => {
                // With the signal ignored, a write beyond a size limit fails as on a full disk.
                command = Command::new("sh");
                command.args(["-c", r#"trap '' XFSZ; exec "$@""#, "sh"]).arg(binary);
                command.args(properties).args(["--stop-with-stdin", "--config"]).arg(config);
            }
        }
        command
    }

    /// What the quorum port and the election port speak.
    fn protocols(&self) -> [Protocol; 2] {
        match self {
            Self::Apache { .. } => [Protocol::ApacheQuorum, Protocol::ApacheElection],
            Self::Zoolet(_) => [Protocol::Zoolet; 2],
        }
    }
}

#[derive(Debug)]
struct Process {
    child: Child,
    /// Copies its standard error to the log.
    reader: JoinHandle<()>,
}

/// Servers on loopback, killed on drop.
#[derive(Debug)]
pub struct Processes {
    program: Program,
    properties: Vec<String>,
    ports: Ports,
    admin_ports: Vec<u16>,
    running: HashMap<MemberId, Process>,
    pub(crate) network: Network,
    pub(crate) log: Log,
    home: TempDir,
    _port_block: PortBlock,
}

impl Processes {
    /// Starts the members, so that the highest voter leads.
    pub fn start(layout: &Layout, program: &Program) -> Result<Self> {
        let mut ensemble = Self::configure(layout, program)?;
        // The highest voter wins the first election only if it is there for it.
        let leader = layout.voters;
        ensemble.start_first(leader)?;
        for member in layout.members().filter(|member| *member != leader) {
            ensemble.control(Control::Start, member)?;
        }
        Ok(ensemble)
    }

    fn start_first(&mut self, member: MemberId) -> Result<()> {
        self.control(Control::Start, member)?;
        poll(self, |ensemble| status(ensemble, member).mode != "stopped")
    }

    /// Writes each member's files, and starts none.
    pub(crate) fn configure(layout: &Layout, program: &Program) -> Result<Self> {
        let port_block = PortBlock::reserve();
        let mut ports: Vec<_> = port_block.ports().collect();
        let properties = layout.settings().filter(|(key, _)| is_property(key));
        let home = tempfile::tempdir()?;
        let mut ensemble = Self {
            program: program.clone(),
            properties: properties.map(|(key, value)| format!("-D{key}={value}")).collect(),
            admin_ports: ports.split_off(3 * usize::from(Ports::MEMBER_MAX)),
            ports: Ports::new(ports.as_chunks().0.to_vec()),
            running: HashMap::new(),
            network: Network::default(),
            log: Log::create(home.path().join(LOG_FILE))?,
            home,
            _port_block: port_block,
        };
        for member in 1..=Ports::MEMBER_MAX {
            ensemble.write_config(layout, member)?;
            ensemble.create_directory(member)?;
        }
        Ok(ensemble)
    }

    /// Leaves the members' files and their log behind, and tells where.
    pub fn keep_files(&mut self) -> &Path {
        self.home.disable_cleanup(true);
        self.home.path()
    }

    fn directory(&self, member: MemberId) -> PathBuf {
        self.home.path().join(member.to_string())
    }

    fn config_file(&self, member: MemberId) -> PathBuf {
        self.home.path().join(format!("zoo{member}.cfg"))
    }

    fn create_directory(&self, member: MemberId) -> io::Result<()> {
        fs::create_dir(self.directory(member))?;
        fs::write(self.directory(member).join("myid"), member.to_string())
    }

    /// A member beyond the layout knows the others and itself, as one that is about to join.
    fn write_config(&mut self, layout: &Layout, member: MemberId) -> Result<()> {
        let mut config = format!(
            "{SETTINGS}dataDir={}\nadmin.serverPort={}\n",
            self.directory(member).display(),
            self.admin_address(member).port()
        );
        for (key, value) in layout.settings().filter(|(key, _)| !is_property(key)) {
            writeln!(config, "{key}={value}")?;
        }
        if layout.omits_client_addresses {
            let port = self.ports.client_address(member).port();
            writeln!(config, "clientPortAddress=127.0.0.1\nclientPort={port}")?;
        }
        for peer in layout.members().filter(|peer| *peer != member).chain([member]) {
            let mut ports = self.ports.of(peer);
            // Members that may reconfigure share one list of addresses, so not all get proxies.
            if layout.isolates && peer != member && layout.members().contains(&member) {
                for (port, protocol) in ports.iter_mut().zip(self.program.protocols()) {
                    let route = Route { from: member, to: peer, port: *port, protocol };
                    *port = self.network.proxy(route)?;
                }
                self.ports.alias(peer, &ports);
            }
            writeln!(config, "server.{peer}={}", layout.server_line(peer, ports))?;
        }
        Ok(fs::write(self.config_file(member), config)?)
    }

    fn spawn(&mut self, member: MemberId) -> Result<()> {
        ensure!(!self.running.contains_key(&member), "member {member} runs already");
        let mut command = self.program.command(&self.properties, &self.config_file(member));
        // Through a pipe, since a limit on the size of its files must not cut its log.
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
        let lines = BufReader::new(child.stderr.take().expect("a pipe")).lines();
        let log = self.log.clone();
        let reader = thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| log.note(&format!("[{member}] {line}")));
        });
        self.running.insert(member, Process { child, reader });
        Ok(())
    }

    /// A member may apply a write before its own disk has it, and nothing shows when that has. After
    /// a kill, chance would decide the next election.
    fn stop(&mut self, member: MemberId) -> Result<ExitStatus> {
        if let (Program::Zoolet(_), Some(process)) = (&self.program, self.running.get_mut(&member))
        {
            // That closes its standard input.
            process.child.wait()?;
        }
        self.kill(member)
    }

    fn kill(&mut self, member: MemberId) -> Result<ExitStatus> {
        let Process { mut child, reader } =
            self.running.remove(&member).context("it is not running")?;
        child.kill()?;
        let status = child.wait()?;
        reader.join().expect("no panic");
        Ok(status)
    }
}

/// What the concurrency check does to members, beyond the controls of a scenario.
#[cfg(target_os = "linux")]
impl Processes {
    pub(crate) fn child(&self, member: MemberId) -> Option<&Child> {
        self.running.get(&member).map(|process| &process.child)
    }

    /// How the member has ended, if it has since the last call.
    pub(crate) fn reap(&mut self, member: MemberId) -> Result<Option<ExitStatus>> {
        let Some(process) = self.running.get_mut(&member) else { return Ok(None) };
        process.child.try_wait()?.map(|_| self.kill(member)).transpose()
    }

    /// The log so far.
    pub(crate) fn read_log(&self) -> io::Result<String> {
        fs::read_to_string(self.home.path().join(LOG_FILE))
    }

    /// Deletes all that a stopped member has, but for its `myid`.
    pub(crate) fn wipe(&self, member: MemberId) -> io::Result<()> {
        fs::remove_dir_all(self.directory(member))?;
        self.create_directory(member)
    }
}

fn is_property(key: &str) -> bool {
    key.starts_with("zookeeper.") || key == "readonlymode.enabled"
}

impl Ensemble for Processes {
    fn ports(&self) -> &Ports {
        &self.ports
    }

    fn admin_address(&self, member: MemberId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.admin_ports[usize::from(member) - 1]).into()
    }

    fn control(&mut self, control: Control, member: MemberId) -> Result<()> {
        self.log.note(&format!("{control:?} {member}"));
        match control {
            Control::Start => self.spawn(member)?,
            Control::Stop => drop(self.stop(member)?),
            Control::Isolate | Control::Lag => self.network.set_isolated(member, true),
            Control::Rejoin | Control::CatchUp => self.network.set_isolated(member, false),
        }
        Ok(())
    }

    fn restart(&mut self, first: MemberId) -> Result<()> {
        let members: Vec<_> = self.running.keys().copied().collect();
        // All at once, or those that are left would hold an election.
        self.running.values_mut().try_for_each(|process| process.child.kill())?;
        members.iter().try_for_each(|member| self.control(Control::Stop, *member))?;
        self.start_first(first)?;
        let mut others = members.into_iter().filter(|member| *member != first);
        others.try_for_each(|member| self.control(Control::Start, member))
    }

    fn pass(&mut self, time: Duration) -> Result<()> {
        thread::sleep(time);
        Ok(())
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        for member in 1..=Ports::MEMBER_MAX {
            // It may not be running, which is just as good.
            let _ = self.kill(member);
        }
    }
}

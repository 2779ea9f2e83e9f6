//! A real ensemble. Each member has a JVM of its own, because `mntr` reads static fields.

use std::collections::HashMap;
use std::fmt::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use tempfile::TempDir;
use zoolet_test_support::apache_classpath;

use super::layout::reserve_ports;
use super::monitor::await_modes;
use super::network::{Network, Route};
use super::{Control, Ensemble, Layout, MemberId, Ports};

const SETTINGS: &str = "forceSync=no\npreAllocSize=64\n4lw.commands.whitelist=*\n\
                        admin.serverAddress=127.0.0.1\n";

/// Apache ZooKeeper servers on loopback, killed on drop. Needs a JDK and Maven.
#[derive(Debug)]
pub struct ApacheEnsemble {
    classpath: String,
    properties: Vec<String>,
    ports: Ports,
    admin_ports: Vec<u16>,
    network: Arc<Network>,
    running: HashMap<MemberId, Child>,
    home: TempDir,
}

impl ApacheEnsemble {
    /// Starts the members. `admin_classpath` has the jars that the AdminServer needs.
    pub fn start(layout: &Layout, admin_classpath: &str) -> Result<Self> {
        let count = usize::from(Ports::MEMBER_MAX);
        let (reserved, mut ports) = reserve_ports(4 * count)?;
        let properties = layout.settings().filter(|(key, _)| is_property(key));
        let mut ensemble = Self {
            classpath: format!("{}:{admin_classpath}", apache_classpath()),
            properties: properties.map(|(key, value)| format!("-D{key}={value}")).collect(),
            admin_ports: ports.split_off(3 * count),
            ports: Ports::new(ports.as_chunks().0.to_vec()),
            network: Arc::default(),
            running: HashMap::new(),
            home: tempfile::tempdir()?,
        };
        for member in 1..=Ports::MEMBER_MAX {
            ensemble.configure(layout, member)?;
        }
        drop(reserved);

        // The highest voter wins the first election only if it is there for it.
        let leader = layout.voters;
        ensemble.control(Control::Start, leader)?;
        await_modes(&mut ensemble, &[(leader, if leader == 1 { "leader" } else { "none" })])?;
        for member in layout.members().filter(|member| *member != leader) {
            ensemble.control(Control::Start, member)?;
        }
        Ok(ensemble)
    }

    fn directory(&self, member: MemberId) -> PathBuf {
        self.home.path().join(member.to_string())
    }

    /// A member beyond the layout knows the others and itself, as one that is about to join.
    fn configure(&mut self, layout: &Layout, member: MemberId) -> Result<()> {
        let directory = self.directory(member);
        let mut config = format!(
            "{SETTINGS}dataDir={}\nadmin.serverPort={}\n",
            directory.display(),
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
            if layout.isolates && peer != member {
                for (port, is_election) in ports.iter_mut().zip([false, true]) {
                    let route = Route { from: member, to: peer, port: *port, is_election };
                    *port = self.network.proxy(route)?;
                }
                self.ports.alias(peer, &ports);
            }
            writeln!(config, "server.{peer}={}", layout.server_line(peer, ports))?;
        }
        fs::create_dir(&directory)?;
        fs::write(directory.join("myid"), member.to_string())?;
        Ok(fs::write(directory.join("zoo.cfg"), config)?)
    }

    fn spawn(&self, member: MemberId) -> Result<Child> {
        Command::new("java")
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx96m"])
            .args(["-Dslf4j.internal.verbosity=ERROR", "-cp", &self.classpath])
            .args(&self.properties)
            .arg("org.apache.zookeeper.server.quorum.QuorumPeerMain")
            .arg(self.directory(member).join("zoo.cfg"))
            .stdin(Stdio::null())
            .spawn()
            .context("cannot run java: is a JDK installed?")
    }
}

fn is_property(key: &str) -> bool {
    key.starts_with("zookeeper.") || key == "readonlymode.enabled"
}

impl Ensemble for ApacheEnsemble {
    fn ports(&self) -> &Ports {
        &self.ports
    }

    fn admin_address(&self, member: MemberId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.admin_ports[usize::from(member) - 1]).into()
    }

    fn control(&mut self, control: Control, member: MemberId) -> Result<()> {
        match control {
            Control::Start => drop(self.running.insert(member, self.spawn(member)?)),
            Control::Stop => {
                let mut jvm = self.running.remove(&member).context("it is not running")?;
                jvm.kill()?;
                jvm.wait()?;
            }
            Control::Isolate | Control::Lag => self.network.set_isolated(member, true),
            Control::Rejoin | Control::CatchUp => self.network.set_isolated(member, false),
        }
        Ok(())
    }

    fn restart(&mut self, first: MemberId) -> Result<()> {
        let members: Vec<_> = self.running.keys().copied().collect();
        members.iter().try_for_each(|member| self.control(Control::Stop, *member))?;
        self.control(Control::Start, first)?;
        await_modes(self, &[(first, "none")])?;
        let mut others = members.into_iter().filter(|member| *member != first);
        others.try_for_each(|member| self.control(Control::Start, member))
    }

    fn pass(&mut self, time: Duration) -> Result<()> {
        thread::sleep(time);
        Ok(())
    }
}

impl Drop for ApacheEnsemble {
    fn drop(&mut self) {
        for jvm in self.running.values_mut() {
            // It may have exited already, which is just as good.
            let _ = jvm.kill();
            let _ = jvm.wait();
        }
    }
}

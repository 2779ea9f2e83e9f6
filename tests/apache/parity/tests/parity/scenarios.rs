//! Replays on a simulated ensemble the scenarios that were recorded from real ones.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;
use zoolet::{Config, Election, Lag, Server};
use zoolet_parity::ensemble::{Control, Ensemble, Layout, MemberId, Ports, Scenario};

/// Apache's answer there is a fault of its own. zoolet grants the session.
const DEPARTURE: &str = "read-only-without-local-sessions.txt";

struct Simulated {
    /// Absent during a restart.
    server: Option<Server>,
    config: Config,
    ports: Ports,
    _home: TempDir,
}

impl Simulated {
    fn start(layout: &Layout) -> Result<Self> {
        // Nothing listens on these. They only have to differ from all other numbers in an answer.
        let peer_ports =
            |member: MemberId| [29_100 + u16::from(member), 29_200 + u16::from(member)];
        let (home, mut unused) = (tempfile::tempdir()?, unused_ports());
        let mut config = Config::default().ensemble(layout.members().count());
        if layout.restarts {
            config = config.data_dir(home.path());
        }
        for (key, value) in layout.settings() {
            config = config.set(key, value)?;
        }
        for member in layout.members() {
            let [quorum, election] = peer_ports(member);
            let client = layout.restarts.then(|| unused.next()).flatten().unwrap_or(0);
            let line = layout.server_line(member, [quorum, election, client]);
            config = config.set(format!("server.{member}"), line)?;
        }
        let server = Server::with_config(config.clone())?;
        let bound = server.members().into_iter().map(|member| member.address.port());
        let ports = (1..=Ports::MEMBER_MAX).zip(bound.chain(unused)).map(|(member, client)| {
            let [quorum, election] = peer_ports(member);
            [quorum, election, client]
        });
        Ok(Self { ports: Ports::new(ports.collect()), server: Some(server), config, _home: home })
    }

    fn server(&self) -> &Server {
        self.server.as_ref().expect("it runs")
    }
}

/// For the members that a reconfig adds or a restart brings back. They lie below the ports that
/// systems give out for port 0, so no other test can take one meanwhile.
fn unused_ports() -> impl Iterator<Item = u16> {
    let first = 20_000 + (std::process::id() % 1000) as u16 * 8;
    (first..29_000).filter(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
}

impl Ensemble for Simulated {
    fn ports(&self) -> &Ports {
        &self.ports
    }

    fn admin_address(&self, member: MemberId) -> SocketAddr {
        self.ports.client_address(member)
    }

    fn control(&mut self, control: Control, member: MemberId) -> Result<()> {
        Ok(match control {
            Control::Stop => self.server().stop_member(member),
            Control::Start => self.server().start_member(member),
            Control::Isolate => {
                // The recording lost packets without a word.
                self.server().plan_election(Election::default().after_timeout())?;
                self.server().isolate_member(member)
            }
            Control::Rejoin => self.server().rejoin_member(member),
            Control::Lag => self.server().lag_member(member, Lag::until_caught_up()),
            Control::CatchUp => self.server().catch_up_member(member),
        }?)
    }

    fn restart(&mut self, _first: MemberId) -> Result<()> {
        self.server.take().map(Server::stop).transpose()?;
        self.server = Some(Server::with_config(self.config.clone())?);
        Ok(())
    }

    fn pass(&mut self, time: Duration) -> Result<()> {
        Ok(self.server().advance_clock(time)?)
    }
}

#[test]
fn every_scenario_replays() {
    let mut scenarios = Scenario::recorded().unwrap();
    scenarios.retain(|scenario| !scenario.transcript.path.ends_with(DEPARTURE));
    assert!(scenarios.len() >= 27);
    let mut differences = Vec::new();
    for scenario in scenarios {
        let mut ensemble = Simulated::start(&scenario.layout).unwrap();
        let replayed = scenario.replay(&mut ensemble).unwrap_or_else(|error| format!("{error:#}"));
        differences.extend(scenario.transcript.difference(&replayed));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

//! Reading and checking an ensemble's settings, and giving each member its ports.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use zoolet_state::{
    ClientAddress, EnsembleSettings, Groups, Lag, MEMBERS_MAX, MemberIndex, Membership,
    PeerAddress, PeerType, ServerSpec,
};

use super::members::EnsembleConfig;
use super::parse::{self, Parsed};
use super::raw::Port;
use super::{Config, EndpointConfig, file};
use crate::platform::Host;

/// Named in `/zookeeper/config` for members that have no line of their own. Nothing listens there.
const QUORUM_PORT: u16 = 2887;
const ELECTION_PORT: u16 = 3887;

/// The `N` of `server.N`.
pub(super) fn server_id(key: &str) -> Option<i64> {
    key.strip_prefix("server.")?.parse().ok()
}

impl Config {
    /// Simulates an ensemble of this many members, each with a port of its own. The i-th
    /// [`listen`](Self::listen) address is member i's. A member that is left without one takes the
    /// port after that of the member before it, or a free port if that one does.
    ///
    /// If there are several `server.N` lines, they describe the members, and `size` is their number.
    ///
    /// ```
    /// let server = zoolet::Server::with_config(zoolet::Config::default().ensemble(3))?;
    /// assert_eq!(server.members()[2].role, zoolet::Role::Leader);
    /// # Ok::<(), zoolet::Error>(())
    /// ```
    #[must_use]
    pub fn ensemble(mut self, size: usize) -> Self {
        self.ensemble.size = Some(size);
        self
    }

    /// Makes every member of the [ensemble](Self::ensemble) but the leader trail in this way.
    #[must_use]
    pub fn lag(mut self, lag: Lag) -> Self {
        self.ensemble.lag = Some(lag);
        self
    }

    pub(super) fn put_server(&mut self, id: i64, value: &str) -> Parsed<()> {
        let server = value.parse::<ServerSpec>().map_err(|error| error.to_string())?;
        // A lone line gives this server its ports.
        if self.ensemble.servers.keys().all(|&known| known == id) {
            self.take_client_ports(&server);
        }
        self.ensemble.servers.insert(id, server);
        Ok(())
    }

    /// A name that does not resolve is an error only later, as the line may be another machine's.
    pub(super) fn take_client_ports(&mut self, line: &ServerSpec) {
        let (raw, mut errors) = (&mut self.raw, Vec::new());
        let mut port = |address| resolve(address).map_err(|it| errors.push(it)).unwrap_or_default();
        raw.server_line_client = port(line.client.as_ref());
        raw.server_line_secure = port(line.secure_client.as_ref());
        raw.server_line_error = errors.pop();
    }

    pub(super) fn put_group(&mut self, key: &str, value: &str) -> Parsed<()> {
        self.ensemble.groups.put(key, value).map_err(|error| error.to_string())
    }

    /// Takes the servers, groups and weights of a `dynamicConfigFile`.
    pub(super) fn read_dynamic_file(&mut self, path: &Path) -> Parsed<()> {
        for entry in file::read(path).map_err(|error| error.to_string())? {
            let taken = match server_id(&entry.key) {
                Some(id) => self.put_server(id, &entry.value),
                None if Groups::is_key(&entry.key) => self.put_group(&entry.key, &entry.value),
                None => Ok(()),
            };
            taken.map_err(|reason| format!("{}: {}: {reason}", entry.place, entry.key))?;
        }
        self.ensemble.dynamic_file = Some(path.into());
        Ok(())
    }

    /// The setting that keeps an ensemble from forming, and why.
    pub(super) fn ensemble_problem(&self) -> Option<(String, String)> {
        let EnsembleConfig { size, lag, servers, .. } = &self.ensemble;
        let ids: Vec<_> = servers.keys().collect();
        let problem = |key: &str, reason: String| Some((key.into(), reason));
        if let Some(reason) = &self.raw.server_line_error {
            let own = self.ensemble.own_id.map(i64::from).or(ids.first().map(|id| **id));
            return problem(&format!("server.{}", own.unwrap_or_default()), reason.clone());
        }
        match (*size, &ids[..]) {
            (None, _) if ids.len() > MEMBERS_MAX => {
                return problem("server", format!("there may be at most {MEMBERS_MAX} such lines"));
            }
            (Some(size), _) if !(1..=MEMBERS_MAX).contains(&size) => {
                return problem(
                    "ensemble",
                    format!("must be from 1 to {MEMBERS_MAX}, found {size}"),
                );
            }
            (Some(size), [_, _, ..]) if size != ids.len() => {
                let count = ids.len();
                return problem(
                    "ensemble",
                    format!("is {size}, but there are {count} server lines"),
                );
            }
            (Some(size @ 2..), _) if self.endpoints.len() > size => {
                let count = self.endpoints.len();
                return problem("listen", format!("has {count} addresses for {size} members"));
            }
            _ => {}
        }
        if self.ensemble.uses_server_lines() {
            if let Some(id) = ids.iter().find(|id| u8::try_from(***id).is_err()) {
                return problem(&format!("server.{id}"), "a member's id is from 0 to 255".into());
            }
            if servers.values().all(|server| server.peer_type == PeerType::Observer) {
                return problem("ensemble", "has observers only, and needs a participant".into());
            }
        }
        let is_simulated = !self.ensemble.member_ids().is_empty() && self.ensemble.own_id.is_none();
        if is_simulated && let Err(reason) = self.ensemble.complete_groups() {
            return problem("group", reason);
        }
        lag.as_ref().filter(|_| !is_simulated).and(problem("lag", "needs --ensemble".into()))
    }

    /// One endpoint for each member, from the endpoints that a standalone server would have.
    pub(super) fn spread_over_members(
        &self,
        standalone: Vec<EndpointConfig>,
    ) -> Vec<EndpointConfig> {
        let ids = self.ensemble.member_ids();
        let (Some(first), 2..) = (standalone.first(), ids.len()) else { return standalone };
        let mut addresses: Vec<SocketAddr> = Vec::new();
        for (place, id) in ids.iter().enumerate() {
            let usual = addresses.last().copied().unwrap_or(first.address);
            let mut address = match self.endpoints.get(place) {
                Some(listed) => {
                    addresses.push(listed.address);
                    continue;
                }
                None if self.endpoints.is_empty() => {
                    self.line_address(*id, first.address).unwrap_or(usual)
                }
                None => usual,
            };
            // Servers on several machines often have one port.
            while address.port() != 0 && addresses.iter().any(|taken| collide(*taken, address)) {
                address.set_port(address.port().wrapping_add(1));
            }
            addresses.push(address);
        }
        let endpoint = |(place, address)| EndpointConfig {
            member: MemberIndex(place),
            ..EndpointConfig::plain(address)
        };
        addresses.into_iter().enumerate().map(endpoint).collect()
    }

    /// Where a member's line says that it serves clients. Only a loopback host is surely this machine.
    fn line_address(&self, id: u8, default: SocketAddr) -> Option<SocketAddr> {
        let line =
            self.ensemble.servers.get(&id.into()).filter(|_| self.ensemble.uses_server_lines());
        let ClientAddress { host, port } = line?.client.as_ref()?;
        let host = host.as_deref().and_then(|host| host.parse().ok()).filter(IpAddr::is_loopback);
        Some(SocketAddr::new(host.unwrap_or(default.ip()), *port))
    }

    /// `bound` gives the address at which a member listens. `None` for a standalone server.
    pub(crate) fn ensemble_settings(
        &self,
        bound: impl Fn(MemberIndex) -> SocketAddr,
    ) -> Option<EnsembleSettings> {
        let ids = self.ensemble.member_ids();
        let spec = |(place, id): (usize, &u8)| {
            let address = bound(MemberIndex(place));
            let mut spec = match self.ensemble.uses_server_lines() {
                true => self.ensemble.servers[&i64::from(*id)].clone(),
                false => made_up_spec(*id, address.ip()),
            };
            // Curator takes its connect string from here, so the ports must be the real ones.
            if let Some(client) = &mut spec.client {
                client.port = address.port();
            }
            (*id, spec)
        };
        let lines = self.ensemble.servers.iter().map(|(id, line)| (*id as u8, line.clone()));
        (!ids.is_empty()).then(|| EnsembleSettings {
            membership: Membership {
                servers: match self.ensemble.own_id {
                    Some(_) => lines.collect(),
                    None => ids.iter().enumerate().map(spec).collect(),
                },
                groups: self.ensemble.complete_groups().unwrap_or_default(),
                version: 0,
            },
            sync_limit_ms: self.ensemble.limits().1 as i64 * i64::from(self.state.tick_ms),
            read_only_mode: self.ensemble.read_only_mode,
            local_sessions: self.ensemble.local_sessions,
            upgrades_sessions: self.ensemble.upgrades_sessions,
            standalone_enabled: self.ensemble.standalone_enabled,
            lag: self.ensemble.lag.clone(),
        })
    }
}

fn made_up_spec(id: u8, ip: IpAddr) -> ServerSpec {
    let own = (!ip.is_unspecified()).then(|| ip.to_string());
    let host = own.clone().or_else(|| Host::read().name).unwrap_or("localhost".into());
    let (quorum_port, election_port) = (QUORUM_PORT + u16::from(id), ELECTION_PORT + u16::from(id));
    ServerSpec {
        peer_addresses: vec![PeerAddress { host, quorum_port, election_port }],
        peer_type: PeerType::Participant,
        client: Some(ClientAddress { host: own, port: 0 }),
        secure_client: None,
    }
}

fn collide(one: SocketAddr, other: SocketAddr) -> bool {
    let ips = [one.ip(), other.ip()];
    one.port() == other.port() && (ips[0] == ips[1] || ips.iter().any(IpAddr::is_unspecified))
}

fn resolve(address: Option<&ClientAddress>) -> Parsed<Port> {
    let Some(ClientAddress { host, port }) = address else { return Ok(Port::default()) };
    Ok(Port { host: host.as_deref().map(parse::host).transpose()?, port: Some(*port) })
}

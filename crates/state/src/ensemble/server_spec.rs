//! One server of an ensemble, as a zoo.cfg and a reconfig request write it.

use std::fmt;
use std::str::FromStr;

/// The value of a `server.N` line. Host names are kept as written, and are not resolved.
///
/// It is displayed as Apache writes it into `/zookeeper/config`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerSpec {
    /// At least one, sorted by host. Several are written with `|` between them.
    pub peer_addresses: Vec<PeerAddress>,
    pub peer_type: PeerType,
    pub client: Option<ClientAddress>,
    pub secure_client: Option<ClientAddress>,
}

/// Where the other servers reach this one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PeerAddress {
    pub host: String,
    pub quorum_port: u16,
    pub election_port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientAddress {
    /// All interfaces unless set.
    pub host: Option<String>,
    pub port: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PeerType {
    Participant,
    Observer,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    #[error("expected HOST:PORT:PORT[:ROLE][;[HOST:]PORT[;[HOST:]PORT]], found {0:?}")]
    Malformed(String),
    #[error("expected a port from 0 to 65535, found {0:?}")]
    NotAPort(String),
    #[error("expected \"participant\" or \"observer\", found {0:?}")]
    NotARole(String),
    #[error("the addresses of one server must have one role")]
    MixedRoles,
}

impl FromStr for ServerSpec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let malformed = || SpecError::Malformed(text.into());
        let mut parts = text.split(';').map(str::trim);
        let mut peer_addresses = Vec::new();
        let mut peer_type = None;
        for address in parts.next().unwrap_or_default().split('|') {
            let [host, quorum, election, ref rest @ ..] = fields(address)[..] else {
                return Err(malformed());
            };
            match rest {
                [] => {}
                [named] => {
                    let named = named.parse()?;
                    if *peer_type.get_or_insert(named) != named {
                        return Err(SpecError::MixedRoles);
                    }
                }
                _ => return Err(malformed()),
            }
            let (quorum_port, election_port) = (port(quorum)?, port(election)?);
            peer_addresses.push(PeerAddress { host: host.into(), quorum_port, election_port });
        }
        peer_addresses.sort();
        let mut next_client = || match fields(parts.next().unwrap_or_default())[..] {
            [] => Ok(None),
            [number] => Ok(Some(ClientAddress { host: None, port: port(number)? })),
            [host, number] => {
                Ok(Some(ClientAddress { host: Some(host.into()), port: port(number)? }))
            }
            _ => Err(malformed()),
        };
        let (client, secure_client) = (next_client()?, next_client()?);
        let peer_type = peer_type.unwrap_or(PeerType::Participant);
        Ok(Self { peer_addresses, peer_type, client, secure_client })
    }
}

fn port(text: &str) -> Result<u16, SpecError> {
    text.parse().map_err(|_| SpecError::NotAPort(text.into()))
}

/// Splits at colons, except those of an IPv6 address in brackets. Java drops empty last fields.
fn fields(address: &str) -> Vec<&str> {
    let address = address.trim_end_matches(':');
    match address.strip_prefix('[').and_then(|rest| rest.split_once("]:")) {
        Some((host, rest)) => [host].into_iter().chain(rest.split(':')).collect(),
        None => address.split_terminator(':').collect(),
    }
}

impl FromStr for PeerType {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        match text.to_ascii_lowercase().as_str() {
            "participant" => Ok(Self::Participant),
            "observer" => Ok(Self::Observer),
            _ => Err(SpecError::NotARole(text.into())),
        }
    }
}

impl fmt::Display for ServerSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, peer) in self.peer_addresses.iter().enumerate() {
            let separator = if index == 0 { "" } else { "|" };
            let host = bracketed(&peer.host);
            write!(f, "{separator}{host}:{}:{}", peer.quorum_port, peer.election_port)?;
        }
        f.write_str(match self.peer_type {
            PeerType::Participant => ":participant",
            PeerType::Observer => ":observer",
        })?;
        match (&self.client, &self.secure_client) {
            (None, None) => Ok(()),
            (Some(client), None) => write!(f, ";{client}"),
            (None, Some(secure)) => write!(f, ";;{secure}"),
            (Some(client), Some(secure)) => write!(f, ";{client};{secure}"),
        }
    }
}

impl fmt::Display for ClientAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", bracketed(self.host.as_deref().unwrap_or("0.0.0.0")), self.port)
    }
}

pub fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.into() }
}

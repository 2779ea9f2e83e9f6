//! Settings whose effect depends on other settings. They are stored as given, and `derive` works
//! out their effect again after every change, so the order in which they are given never matters.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::PathBuf;

use zoolet_state::PeerType;

use super::ConfigError;

/// In rising order of precedence. Apache copies the zoo.cfg over the JVM's properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// `-D`.
    Property,
    /// A zoo.cfg.
    File,
    /// `--set`.
    Set,
}

#[derive(Clone, Debug, Default)]
pub(super) struct RawSettings {
    /// Where each key's value came from, so that a weaker source does not replace it.
    pub sources: BTreeMap<String, Source>,
    /// By key, the errors that stop the start only if the port that they concern is open.
    pub port_errors: BTreeMap<String, ConfigError>,
    /// `zoolet.inMemory`.
    pub in_memory: bool,
    /// The error for a key that was meant to be `dataDir`, should there be no real one.
    pub mistyped_data_dir: Option<ConfigError>,
    pub throwaway: bool,
    /// The `dataDir` and the separate `dataLogDir` that a throwaway server has dropped.
    pub unused_directories: Option<(PathBuf, PathBuf)>,
    /// `extendedTypesEnabled`.
    pub ttl_nodes: Option<bool>,
    pub client: Port,
    pub secure: Port,
    pub port_unification: bool,
    /// What follows the first and the second semicolon of a `server.N` line.
    pub server_line_client: Port,
    pub server_line_secure: Port,
    /// Why the line gives no ports.
    pub server_line_error: Option<String>,
    pub whitelist: Option<Vec<String>>,
    pub admin_enabled: Option<bool>,
    pub admin: Port,
    pub admin_https_only: bool,
    pub prometheus: Option<bool>,
    pub metrics: Port,
    pub x509_provider: bool,
    pub require_sasl: bool,
    pub enforce_auth: bool,
    pub enforced_schemes: Vec<String>,
    pub peer_type: Option<PeerType>,
    pub protocols: Protocols,
    pub quorum_protocols: Protocols,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Protocols {
    /// What `ssl.protocol` allows.
    pub up_to_newest: Vec<String>,
    /// `ssl.enabledProtocols`.
    pub enabled: Vec<String>,
}

impl Protocols {
    pub fn in_force(&self) -> Vec<String> {
        if self.enabled.is_empty() { &self.up_to_newest } else { &self.enabled }.clone()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Port {
    pub host: Option<IpAddr>,
    pub port: Option<u16>,
}

impl Port {
    /// Takes from `other` the parts that are not set.
    pub fn or(self, other: Self) -> Self {
        Self { host: self.host.or(other.host), port: self.port.or(other.port) }
    }
}

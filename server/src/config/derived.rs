//! The effect of settings that depend on each other, and the ports that follow from them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::raw::Port;
use super::{Config, EndpointConfig, SidePort, Transport};

const ADMIN_PORT: u16 = 8080;
const METRICS_PORT: u16 = 7000;

impl Config {
    pub(super) fn derive(&mut self) {
        self.derive_directories();
        let raw = &self.raw;
        // Apache deletes the TTL nodes in a data directory unless it is given this same key.
        let may_have_ttl_nodes = self.storage.data_dir.is_none() || self.state.ttl_owners_of_3_5_3;
        self.state.ttl_nodes = raw.ttl_nodes.unwrap_or(!self.deployed && may_have_ttl_nodes);
        self.storage.purges_own_files =
            !self.deployed && !raw.sources.contains_key("autopurge.purgeInterval");

        let side_port = |wanted: Port, default| SidePort {
            address: self.address(wanted.host, wanted.port.unwrap_or(default)),
            chosen: wanted.port.is_some(),
        };
        let admin = raw.admin_enabled.unwrap_or(self.deployed || raw.admin.port.is_some());
        // Plain HTTP would admit callers whom HTTPS keeps out, so the port stays closed.
        let admin = (admin && !raw.admin_https_only).then(|| side_port(raw.admin, ADMIN_PORT));
        // Apache opens the port only for its Prometheus provider.
        let metrics = raw.prometheus.unwrap_or(!self.deployed && raw.metrics.port.is_some());
        let metrics = metrics.then(|| side_port(raw.metrics, METRICS_PORT));
        self.monitoring.admin = admin;
        self.monitoring.metrics = metrics;

        let words = raw.whitelist.clone().or(self.deployed.then(Vec::new));
        self.monitoring.whitelist = words.filter(|words| !words.iter().any(|word| word == "*"));
        if let Some(words) = &mut self.monitoring.whitelist {
            words.extend(self.ensemble.read_only_mode.then(|| "isro".into()));
        }

        self.state.x509_scheme = raw.x509_provider || self.has_tls_port();
        self.state.required_schemes = match (raw.require_sasl, raw.enforce_auth) {
            (true, _) => vec!["sasl".into()],
            (false, true) => raw.enforced_schemes.clone(),
            (false, false) => Vec::new(),
        };
        self.tls.protocols = raw.protocols.in_force();
        self.quorum.tls.protocols = raw.quorum_protocols.in_force();
    }

    /// Whether a setting has turned it off, as opposed to none having turned it on.
    #[cfg(feature = "http")]
    pub(crate) fn is_admin_server_turned_off(&self) -> bool {
        self.raw.admin_enabled == Some(false) || self.raw.admin_https_only
    }

    /// Whether the user has chosen the four-letter words, even if it is all of them.
    pub(crate) fn has_whitelist(&self) -> bool {
        self.raw.whitelist.is_some()
    }

    pub(crate) fn has_prometheus_provider(&self) -> bool {
        self.raw.prometheus == Some(true)
    }

    /// Whether the server is neither a member of an ensemble nor simulates one.
    #[doc(hidden)]
    #[must_use]
    pub fn is_standalone(&self) -> bool {
        !self.is_one_of_several() && self.ensemble.member_ids().is_empty()
    }

    /// The `ssl.*` keys, for a health check that must log in.
    #[doc(hidden)]
    #[must_use]
    pub fn tls_settings(&self) -> &zoolet_security::TlsConfig {
        &self.tls
    }

    /// The endpoints to bind, plain ones first. [`Config::check`] makes sure that there is one.
    pub(crate) fn endpoints(&self) -> Vec<EndpointConfig> {
        let mut endpoints = self.spread_over_members(self.plain_endpoints());
        if self.unifies_ports() {
            endpoints.iter_mut().for_each(|endpoint| endpoint.transport = Transport::Either);
        }
        endpoints.extend(self.secure_address().map(|address| EndpointConfig {
            transport: Transport::Tls,
            ..EndpointConfig::plain(address)
        }));
        endpoints
    }

    /// Apache starts with `client.portUnification` and no key store, and serves plain clients.
    pub(super) fn unifies_ports(&self) -> bool {
        self.raw.port_unification && (!self.deployed || self.tls.key_store.location.is_some())
    }

    pub(super) fn has_tls_port(&self) -> bool {
        self.unifies_ports() || self.secure_address().is_some()
    }

    pub(super) fn secure_address(&self) -> Option<SocketAddr> {
        let secure = self.raw.secure.or(self.raw.server_line_secure);
        secure.port.map(|port| self.address(secure.host, port))
    }

    pub(super) fn plain_endpoints(&self) -> Vec<EndpointConfig> {
        if !self.endpoints.is_empty() {
            return self.endpoints.clone();
        }
        let Port { host, port } = self.raw.client.or(self.raw.server_line_client);
        let Some(port) = port.or((!self.deployed).then_some(0)) else { return Vec::new() };
        let mut endpoints = vec![EndpointConfig::plain(self.address(host, port))];
        // A client may resolve `localhost` to either family.
        if host.is_none() && !self.deployed && port != 0 {
            let ipv6 = EndpointConfig::plain((Ipv6Addr::LOCALHOST, port).into());
            endpoints.push(EndpointConfig { optional: true, ..ipv6 });
        }
        endpoints
    }

    /// A port with no host takes that of the first `listen` address, so that it is no more exposed.
    pub(super) fn address(&self, host: Option<IpAddr>, port: u16) -> SocketAddr {
        let listening = self.endpoints.first().map(|endpoint| endpoint.address.ip());
        let is_public = self.deployed && !self.raw.throwaway;
        let default: IpAddr =
            if is_public { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::LOCALHOST.into() };
        SocketAddr::new(host.or(listening).unwrap_or(default), port)
    }
}

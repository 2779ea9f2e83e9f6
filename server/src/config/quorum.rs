//! How real members guard the ports between them. No other server has such ports.

use std::collections::BTreeSet;

use zoolet_security::{ClientAuth, TlsConfig};

use super::parse::{Parsed, boolean, unsupported};
use super::{Config, ConfigError};

#[derive(Clone, Debug)]
#[cfg_attr(not(all(feature = "cluster", feature = "tls")), allow(dead_code))]
pub(crate) struct QuorumConfig {
    /// `sslQuorum`: this member dials by TLS, and takes nothing else unless it `unifies_ports`.
    pub is_secure: bool,
    /// `portUnification`: it takes connections with and without TLS.
    pub unifies_ports: bool,
    /// `ssl.quorum.*` and `sslQuorumReloadCertFiles`.
    pub tls: TlsConfig,
    /// `ssl.quorum.hostnameVerification`. Without it, no name is checked in either direction.
    pub checks_hosts: bool,
    /// `ssl.quorum.clientHostnameVerification`.
    pub checks_client_hosts: bool,
    /// `ssl.quorum.allowReverseDnsLookup`: whether a name in a certificate can stand for an address.
    pub looks_up_names: bool,
    /// The keys that are set and that a real member has to warn of, each with why.
    pub(super) unheeded: BTreeSet<(&'static str, &'static str)>,
}

impl Default for QuorumConfig {
    fn default() -> Self {
        Self {
            is_secure: false,
            unifies_ports: false,
            tls: TlsConfig { is_for_members: true, ..TlsConfig::default() },
            checks_hosts: true,
            checks_client_hosts: true,
            looks_up_names: true,
            unheeded: BTreeSet::new(),
        }
    }
}

impl QuorumConfig {
    /// Apache starts with `portUnification` and no key store, and takes plain connections.
    pub fn uses_tls(&self) -> bool {
        self.is_secure || (self.unifies_ports && self.tls.key_store.location.is_some())
    }

    /// Notes whether `key` asks for something that a real member does not do.
    pub(super) fn note(
        &mut self,
        is_asked: bool,
        key: &'static str,
        why: &'static str,
    ) -> Parsed<()> {
        match is_asked {
            true => self.unheeded.insert((key, why)),
            false => self.unheeded.remove(&(key, why)),
        };
        Ok(())
    }
}

/// Whether `key` says who may connect to a port between members.
pub(super) fn is_guard(key: &str) -> bool {
    let lowercase = key.to_lowercase();
    ["sslQuorum", "sslQuorumReloadCertFiles", "portUnification"].contains(&key)
        || ["ssl.quorum.", "quorum.auth."].iter().any(|prefix| lowercase.starts_with(prefix))
}

pub(super) fn no_sasl(is_required: &str) -> Parsed<()> {
    match boolean(is_required)? {
        true => {
            unsupported("SASL between members; they can prove who they are with sslQuorum=true")
        }
        false => Ok(()),
    }
}

impl Config {
    /// Whether a mistake in the [guard](is_guard) `key` could let someone in.
    pub(super) fn relies_on(&self, key: &str) -> bool {
        let is_about_tls = key.to_lowercase().starts_with("ssl.quorum.");
        self.ensemble.own_id.is_some() && (self.quorum.uses_tls() || !is_about_tls)
    }

    pub(super) fn check_quorum(&self) -> Result<(), ConfigError> {
        let Some(id) = self.ensemble.own_id else { return Ok(()) };
        if self.ensemble.servers[&id.into()].peer_addresses[0].quorum_port == 0 {
            let reason = "its quorum port is 0, so no other member could find it";
            return self.refuse(&format!("server.{id}"), reason);
        }
        for warning in self.member_warnings(id) {
            tracing::warn!("{warning}");
        }
        Ok(())
    }

    pub(super) fn member_warnings(&self, id: u8) -> Vec<String> {
        let (quorum, servers) = (&self.quorum, &self.ensemble.servers);
        let mut warnings: Vec<_> =
            quorum.unheeded.iter().map(|(key, why)| format!("{key} is ignored: {why}")).collect();
        if servers.values().any(|line| line.peer_addresses.len() > 1) {
            warnings.push("of a server line's several addresses, only the first is used".into());
        }
        if self.raw.peer_type.is_some_and(|kind| kind != servers[&id.into()].peer_type) {
            warnings.push(format!("peerType is ignored: as in Apache, server.{id} decides"));
        }
        if !quorum.uses_tls() && quorum.tls.key_store.location.is_some() {
            warnings.push("TLS between members is off, as sslQuorum is not set".into());
        }
        if !quorum.uses_tls() && quorum.unifies_ports {
            warnings
                .push("portUnification has no effect without ssl.quorum.keyStore.location".into());
        }
        if quorum.is_secure && !quorum.unifies_ports && quorum.tls.client_auth != ClientAuth::Need {
            warnings.push("ssl.quorum.clientAuth lets in members that show no certificate".into());
        }
        warnings
    }
}

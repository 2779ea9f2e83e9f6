//! How real members guard the ports between them. No other server has such ports.

use std::collections::BTreeSet;

use zoolet_security::TlsConfig;

use super::parse::{Parsed, boolean, unsupported};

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

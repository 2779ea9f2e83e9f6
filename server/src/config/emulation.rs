//! Answering as an older release, and what becomes of the settings that it lacks.

use zoolet_state::{Behaviour, DigestAlgorithm, Release};

use super::Config;
use super::raw::Port;

/// A key, what a release must have to read it, and how to undo it.
type NewerKey = (&'static str, Behaviour, fn(&mut Config));

#[rustfmt::skip]
const NEWER_KEYS: &[NewerKey] = &[
    ("extendedTypesEnabled", Behaviour::TtlNodes, |c| c.raw.ttl_nodes = Some(false)),
    ("reconfigEnabled", Behaviour::Reconfig, |c| c.state.reconfig_enabled = false),
    ("secureClientPort", Behaviour::Tls, |c| (c.raw.secure, c.raw.server_line_secure) = (Port::default(), Port::default())),
    ("client.portUnification", Behaviour::Tls, |c| (c.raw.port_unification, c.raw.x509_provider) = (false, false)),
    ("admin.serverPort", Behaviour::AdminServer, |c| c.raw.admin_enabled = Some(false)),
    ("sessionRequireClientSASLAuth", Behaviour::RequiredSasl, |c| c.raw.require_sasl = false),
    ("znode.container.maxNeverUsedIntervalMs", Behaviour::UnusedContainerLimit, |c| c.state.container_unused_ms_max = 0),
    ("enforceQuota", Behaviour::HardQuotas, |c| c.state.enforce_quota = false),
    ("enforce.auth.enabled", Behaviour::RequiredLogin, |c| c.raw.enforce_auth = false),
    ("DigestAuthenticationProvider.enabled", Behaviour::DigestSettings, |c| c.state.digest_scheme = true),
    ("DigestAuthenticationProvider.digestAlg", Behaviour::DigestSettings, |c| c.state.digest_algorithm = DigestAlgorithm::SHA1),
];

/// See [`Behaviour::WordsOnByDefault`].
const DEFAULT_WORDS: &str = "conf cons crst dump envi gtmk isro mntr ruok srst stat stmk wchs";

impl Config {
    /// Answers as an older release of Apache ZooKeeper. A setting which that release lacks has no
    /// effect, and is logged as a warning.
    ///
    /// ```
    /// let config = zoolet::Config::default().emulate(zoolet::Release::V3_5);
    /// ```
    #[must_use]
    pub fn emulate(mut self, release: Release) -> Self {
        self.state.release = release;
        self
    }

    /// Undoes the settings that the release lacks. Call it once they are all in.
    pub(crate) fn fit_to_release(&mut self) {
        let release = self.state.release;
        for (key, behaviour, undo) in NEWER_KEYS.iter().filter(|key| !release.has(key.1)) {
            undo(self);
            if self.raw.sources.contains_key(*key) {
                let first = behaviour.first_release();
                tracing::warn!(
                    "{key} has no effect: it needs ZooKeeper {first}, and this server emulates {release}"
                );
            }
        }
        if self.deployed && release.has(Behaviour::WordsOnByDefault) {
            let words = || DEFAULT_WORDS.split(' ').map(String::from).collect();
            self.raw.whitelist.get_or_insert_with(words);
        }
        self.derive();
    }
}

//! The settings that change what clients are told.

mod digest;

use std::collections::BTreeMap;
use std::fmt;

use subtle::ConstantTimeEq;

pub use self::digest::DigestAlgorithm;
use crate::release::Release;

/// The `digest` id of the super user. It cannot be printed by accident, and compares in constant time.
#[derive(Clone)]
pub struct SuperDigest(pub String);

impl SuperDigest {
    pub fn matches(&self, guess: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(guess).into()
    }
}

impl fmt::Debug for SuperDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub release: Release,
    /// Above zero.
    pub tick_ms: i32,
    /// Two ticks unless set.
    pub session_timeout_ms_min: Option<i32>,
    /// Twenty ticks unless set.
    pub session_timeout_ms_max: Option<i32>,
    pub ttl_nodes: bool,
    /// `emulate353TTLNodes`: a snapshot may mark TTL nodes as ZooKeeper 3.5.3 did.
    pub ttl_owners_of_3_5_3: bool,
    pub enforce_quota: bool,
    pub skip_acl: bool,
    pub reconfig_enabled: bool,
    /// Above zero.
    pub reap_interval_ms: i64,
    /// How long a container may wait for its first child. Zero is for ever.
    pub container_unused_ms_max: i64,
    pub super_digest: Option<SuperDigest>,
    /// By key, since `superUser.SUFFIX` names more of them.
    pub sasl_super_users: BTreeMap<String, String>,
    /// The id in a `sasl` ACL that stands for every SASL user.
    pub any_sasl_user: Option<String>,
    pub x509_super_user: Option<String>,
    pub digest_scheme: bool,
    pub digest_algorithm: DigestAlgorithm,
    /// Whether the `ensemble` provider is named, by which a client says which servers it means.
    pub ensemble_scheme: bool,
    /// The names that this server answers to. Any name unless set.
    pub ensemble_names: Option<Vec<String>>,
    /// Whether the `sasl` provider is named, which makes its ACLs valid.
    pub sasl_scheme: bool,
    /// Whether the `x509` provider is named or TLS is on, which makes its ACLs valid.
    pub x509_scheme: bool,
    /// A connection needs an identity in one of these schemes before its first request.
    pub required_schemes: Vec<String>,
    /// `zoolet.maxSessions`.
    pub sessions_max: usize,
    /// `zoolet.maxTreeBytes`: names, data, ACLs and a fixed cost for each node.
    pub tree_bytes_max: usize,
    /// `zoolet.maxWatchBytes`: one connection's watched paths, and a fixed cost for each.
    pub watch_bytes_max: usize,
    /// `zoolet.maxMultiReadBytes`: the data and names in the reply to one multiRead.
    pub multi_read_bytes_max: usize,
}

impl Settings {
    /// The shortest and the longest session timeout, in milliseconds.
    pub fn session_timeout_range(&self) -> (i32, i32) {
        (
            self.session_timeout_ms_min.unwrap_or(self.tick_ms.saturating_mul(2)),
            self.session_timeout_ms_max.unwrap_or(self.tick_ms.saturating_mul(20)),
        )
    }

    pub(crate) fn granted_timeout_ms(&self, asked_ms: i32) -> i32 {
        let (shortest_ms, longest_ms) = self.session_timeout_range();
        asked_ms.max(shortest_ms).min(longest_ms)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            release: Release::default(),
            tick_ms: 2000,
            session_timeout_ms_min: None,
            session_timeout_ms_max: None,
            ttl_nodes: true,
            ttl_owners_of_3_5_3: false,
            enforce_quota: false,
            skip_acl: false,
            reconfig_enabled: false,
            reap_interval_ms: 60_000,
            container_unused_ms_max: 0,
            super_digest: None,
            sasl_super_users: BTreeMap::new(),
            any_sasl_user: None,
            x509_super_user: None,
            digest_scheme: true,
            digest_algorithm: DigestAlgorithm::SHA1,
            ensemble_scheme: false,
            ensemble_names: None,
            sasl_scheme: false,
            x509_scheme: false,
            required_schemes: Vec::new(),
            sessions_max: 1_000_000,
            tree_bytes_max: (16_u64 << 30).try_into().unwrap_or(usize::MAX),
            watch_bytes_max: 512 << 20,
            multi_read_bytes_max: 16 << 20,
        }
    }
}

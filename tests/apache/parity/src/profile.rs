//! The settings under which the servers are compared.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use zoolet::Release;

/// A named set of settings, given alike to both servers, and the release that they are.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// What transcripts and the command line call it.
    pub name: &'static str,
    /// Apache is this release, and zoolet emulates it.
    pub release: Release,
    settings: &'static [(&'static str, &'static str)],
}

/// Apache's default where zoolet has another, and a reaper that never runs during a script.
const COMMON: [(&str, &str); 2] =
    [("zookeeper.extendedTypesEnabled", "false"), ("znode.container.checkIntervalMs", "86400000")];
/// So long that even the shortest session outlasts a script on a busy machine.
const SLOW_TICK: (&str, &str) = ("tickTime", "100000");
const TTL_NODES: (&str, &str) = ("zookeeper.extendedTypesEnabled", "true");
const SKIP_ACL: (&str, &str) = ("zookeeper.skipACL", "yes");
const REQUIRE_LOGIN: (&str, &str) = ("zookeeper.enforce.auth.enabled", "true");

static PROFILES: [Profile; 5] = [
    Profile { name: "defaults", release: Release::V3_9, settings: &[SLOW_TICK] },
    Profile {
        name: "extended",
        release: Release::V3_9,
        settings: &[
            SLOW_TICK,
            TTL_NODES,
            ("zookeeper.enforceQuota", "true"),
            // The credential `u:p`.
            (
                "zookeeper.DigestAuthenticationProvider.superDigest",
                "u:Jq7wMyA/w2Vd5WIDAKdu4OIIFEQ=",
            ),
        ],
    },
    Profile {
        name: "skip-acl",
        release: Release::V3_9,
        settings: &[
            SLOW_TICK,
            SKIP_ACL,
            ("reconfigEnabled", "true"),
            ("minSessionTimeout", "150000"),
            ("maxSessionTimeout", "900000"),
        ],
    },
    Profile {
        name: "login",
        release: Release::V3_9,
        settings: &[
            SLOW_TICK,
            TTL_NODES,
            REQUIRE_LOGIN,
            ("zookeeper.enforce.auth.schemes", "digest"),
            (
                "zookeeper.authProvider.1",
                "org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
            ),
            (
                "zookeeper.authProvider.2",
                "org.apache.zookeeper.server.auth.X509AuthenticationProvider",
            ),
        ],
    },
    Profile {
        name: "reaper",
        release: Release::V3_9,
        settings: &[("tickTime", "2000"), TTL_NODES, ("znode.container.checkIntervalMs", "20")],
    },
];

impl Profile {
    /// The profiles in which no clock decides a reply, so that any script can be compared.
    pub fn clockless() -> impl Iterator<Item = &'static Self> {
        PROFILES.iter().filter(|profile| profile.settings.contains(&SLOW_TICK))
    }

    /// The profile called `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        PROFILES.iter().find(|profile| profile.name == name).with_context(|| {
            format!("no profile {name:?} among {:?}", PROFILES.each_ref().map(|known| known.name))
        })
    }

    /// The same settings, for `release`.
    pub fn on(&self, release: Release) -> &'static Self {
        static ALL: LazyLock<Vec<Profile>> = LazyLock::new(|| {
            let on = |&release| PROFILES.iter().map(move |profile| Profile { release, ..*profile });
            Release::ALL.iter().flat_map(on).collect()
        });
        let is_wanted = |other: &&Self| (other.name, other.release) == (self.name, release);
        ALL.iter().find(is_wanted).expect("every profile is there for every release")
    }

    /// Keys and values. A later one beats an earlier one.
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        COMMON.iter().chain(self.settings).copied()
    }

    pub(crate) fn requires_login(&self) -> bool {
        self.settings.contains(&REQUIRE_LOGIN) && self.release >= Release::V3_7
    }

    pub(crate) fn skips_acls(&self) -> bool {
        self.settings.contains(&SKIP_ACL)
    }
}

/// As on a transcript's `profile` line: the name, and then the release unless that is the latest.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.release == Release::default() {
            true => f.write_str(self.name),
            false => write!(f, "{} {}", self.name, self.release),
        }
    }
}

//! Which release of ZooKeeper the clients' requests need.

use std::collections::BTreeSet;

use serde::Serialize;
use zoolet_protocol::{OpCode, Request};
use zoolet_state::{Behaviour, Release};
use zoolet_trace::shorten;

/// The oldest release that has all that clients have asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct OldestRelease {
    /// From `3.4` to `3.9`.
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub release: Release,
    /// The first request that needed it. There is none for 3.4.
    pub op: Option<String>,
    /// That request's path.
    pub path: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Needs {
    pub oldest: OldestRelease,
    /// What the log has told of. A client that retries would otherwise flood it.
    logged: BTreeSet<(i32, Behaviour)>,
}

impl Default for Needs {
    fn default() -> Self {
        let oldest = OldestRelease { release: Release::OLDEST, op: None, path: None };
        Self { oldest, logged: BTreeSet::new() }
    }
}

impl Needs {
    /// Takes note of a request. If `emulated` cannot serve it, returns the first release that can.
    #[inline(always)]
    pub fn note(
        &mut self,
        emulated: Release,
        op: OpCode,
        request: Option<&Request<'_>>,
    ) -> Option<Release> {
        let needed = Behaviour::needed_by(op, request)?;
        let (release, path) = (needed.first_release(), || request?.path());
        if release > self.oldest.release {
            self.raise(release, op, path());
        }
        (!emulated.has(needed)).then(|| {
            self.log_once(emulated, op, needed);
            release
        })
    }

    #[cold]
    fn raise(&mut self, release: Release, op: OpCode, path: Option<&str>) {
        let path = path.map(|path| shorten(path).into());
        self.oldest = OldestRelease { release, op: Some(op.to_string()), path };
    }

    #[cold]
    fn log_once(&mut self, emulated: Release, op: OpCode, needed: Behaviour) {
        let detail = match needed {
            Behaviour::ConfigNode => " of /zookeeper/config",
            Behaviour::IpNetworks => " with a network in an ip ACL",
            Behaviour::Ipv6Acls => " with an IPv6 address in an ACL",
            Behaviour::PersistentWatcherTypes => " with a persistent watcher type",
            _ if !emulated.has_op(op) => "",
            Behaviour::Containers => " with a container",
            Behaviour::TtlNodes => " with a TTL node",
            Behaviour::Create2 => " with a create2",
            _ => "",
        };
        if self.logged.insert((op.0, needed)) {
            let first = needed.first_release();
            tracing::warn!(
                "{op}{detail} needs ZooKeeper {first}, and this server emulates {emulated}"
            );
        }
    }
}

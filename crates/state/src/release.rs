//! The releases of Apache ZooKeeper that zoolet can answer as, and the one table of how they differ.
//!
//! Other code asks whether the release [has](Release::has) a [`Behaviour`], and never compares
//! releases. docs/emulation.md sends users here for the whole list.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;
use zoolet_protocol::{Acl, CreateMode, List, OpCode, Request, WatcherType};

/// A line of Apache ZooKeeper, as its last release behaves. Older ones sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Release {
    /// 3.4.14.
    V3_4,
    /// 3.5.10.
    V3_5,
    /// 3.6.4.
    V3_6,
    /// 3.7.2.
    V3_7,
    /// 3.8.6.
    V3_8,
    /// 3.9.6.
    #[default]
    V3_9,
}

use Release::{V3_4, V3_5, V3_6, V3_7, V3_8, V3_9};

macro_rules! behaviours {
    ($($(#[$meta:meta])* $name:ident: $first:ident $(..)? $(..=$last:ident)?,)*) => {
        /// Something that only some releases do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Behaviour {
            $($(#[$meta])* $name,)*
        }

        impl Behaviour {
            #[inline]
            fn releases(self) -> RangeInclusive<Release> {
                match self {
                    $(Self::$name => $first..=Release::LATEST$(.min($last))?,)*
                }
            }
        }
    };
}

behaviours! {
    // Requests
    Create2: V3_5..,
    Containers: V3_5..,
    TtlNodes: V3_5..,
    /// checkWatches too.
    RemoveWatches: V3_5..,
    Reconfig: V3_5..,
    /// `/zookeeper/config`.
    ConfigNode: V3_5..,
    /// addWatch and setWatches2.
    PersistentWatches: V3_6..,
    MultiRead: V3_6..,
    GetEphemerals: V3_6..,
    GetAllChildrenNumber: V3_6..,
    WhoAmI: V3_7..,

    // Watches
    /// A session has one watch on a path among the data watches and one among the child watches.
    /// A persistent watch takes both places, and a later watch takes its place.
    OneWatchPerTable: V3_6..=V3_8,
    /// checkWatches finds the watches of every session.
    CheckWatchesOfAnySession: V3_6..=V3_8,
    /// checkWatches and removeWatches can name the two persistent kinds.
    PersistentWatcherTypes: V3_9..,
    EventZxids: V3_9..,

    // Access
    /// With `skipACL`, an ACL is stored as it comes: unchecked, and with `auth` left in it.
    SkipAclStoresAnyAcl: V3_4..=V3_4,
    /// The logins that `auth` stands for go to the end of the ACL.
    AuthEntriesLast: V3_4..=V3_4,
    /// Otherwise it is a `MarshallingError`.
    NullSchemeIsInvalid: V3_5..,
    /// An `ip` id may have a prefix length.
    IpNetworks: V3_5..,
    /// Otherwise a failed SASL login closes the connection without a reply.
    SaslFailureReply: V3_5..,
    /// Otherwise it is a `MarshallingError`.
    NullAclIsInvalid: V3_6..,
    /// Otherwise a connection's logins are in the order in which they were made.
    LoginsInHashOrder: V3_6..,
    /// A delete of a missing node is `NoAuth` if the parent forbids it.
    DeleteChecksAclFirst: V3_6..,
    ExistsNeedsRead: V3_8..,
    EventsNeedRead: V3_8..,
    Ipv6Acls: V3_9..,

    // Writes
    /// A path may hold the characters at the ends of the refused ranges.
    LaxPathCharacters: V3_4..=V3_4,
    /// A create's flags are checked after its parent.
    FlagsCheckedLast: V3_4..=V3_4,
    /// A create in a multi keeps its opcode, so create2 returns a Stat, and bad flags spoil the
    /// whole multi. Otherwise the flags alone decide what is created.
    MultiKeepsCreateOpcode: V3_7..,
    /// A session's ephemerals are deleted in the order of a clone of their Java set, and not of
    /// the set itself.
    EphemeralsGoInCloneOrder: V3_6..,
    /// The `MarshallingError` for a multi with a null ACL is followed by an empty list of results.
    RefusedMultiHasBody: V3_7..=V3_8,
    /// A write that cannot be decoded uses up a zxid.
    MalformedWriteTakesZxid: V3_4..=V3_8,

    // Settings
    Tls: V3_5..,
    AdminServer: V3_5..,
    RequiredSasl: V3_5..,
    UnusedContainerLimit: V3_6..,
    HardQuotas: V3_7..,
    RequiredLogin: V3_7..,
    DigestSettings: V3_7..,

    // Four-letter words
    /// With a zoo.cfg that has no whitelist, all words but `wchc` and `wchp` are answered.
    WordsOnByDefault: V3_4..=V3_4,
    /// `dirs`, and the sizes in `conf`.
    DirectorySizes: V3_5..,
    /// `dump` lists connections, and counts what it lists.
    ConnectionsInDump: V3_5..,
    HashWord: V3_6..,
    /// `clientPortListenBacklog` in `conf`.
    BacklogInConf: V3_6..,
    /// `mntr` has more than its first 15 lines, and a mean latency has decimals.
    Metrics: V3_6..,
}

impl Release {
    /// Oldest first.
    pub const ALL: &[Self] = &[V3_4, V3_5, V3_6, V3_7, V3_8, V3_9];
    #[doc(hidden)]
    pub const OLDEST: Self = V3_4;
    const LATEST: Self = V3_9;

    /// The last release of the line, such as `3.5.10`.
    #[must_use]
    pub fn version(self) -> &'static str {
        match self {
            V3_4 => "3.4.14",
            V3_5 => "3.5.10",
            V3_6 => "3.6.4",
            V3_7 => "3.7.2",
            V3_8 => "3.8.6",
            V3_9 => "3.9.6",
        }
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn has(self, behaviour: Behaviour) -> bool {
        behaviour.releases().contains(&self)
    }

    /// Whether the release knows the opcode.
    #[inline(always)]
    #[doc(hidden)]
    pub fn has_op(self, op: OpCode) -> bool {
        Behaviour::of_op(op).is_none_or(|behaviour| self.has(behaviour))
    }
}

impl Behaviour {
    pub fn first_release(self) -> Release {
        *self.releases().start()
    }

    /// The newest thing that a request cannot be served without, unless every release serves it.
    #[inline(always)]
    pub fn needed_by(op: OpCode, request: Option<&Request<'_>>) -> Option<Self> {
        Self::newer(Self::of_op(op), request.and_then(Self::of_fields))
    }

    #[inline(always)]
    fn of_op(op: OpCode) -> Option<Self> {
        Some(match op {
            OpCode::CREATE2 => Self::Create2,
            OpCode::CREATE_CONTAINER => Self::Containers,
            OpCode::CREATE_TTL => Self::TtlNodes,
            OpCode::CHECK_WATCHES | OpCode::REMOVE_WATCHES => Self::RemoveWatches,
            OpCode::RECONFIG => Self::Reconfig,
            OpCode::ADD_WATCH | OpCode::SET_WATCHES2 => Self::PersistentWatches,
            OpCode::MULTI_READ => Self::MultiRead,
            OpCode::GET_EPHEMERALS => Self::GetEphemerals,
            OpCode::GET_ALL_CHILDREN_NUMBER => Self::GetAllChildrenNumber,
            OpCode::WHO_AM_I => Self::WhoAmI,
            _ => return None,
        })
    }

    #[inline(always)]
    fn of_fields(request: &Request<'_>) -> Option<Self> {
        match request {
            Request::Create { acl, mode, .. }
            | Request::Create2 { acl, mode, .. }
            | Request::CreateContainer { acl, mode, .. }
            | Request::CreateTtl { acl, mode, .. } => {
                Self::newer(Self::of_mode(*mode), Self::of_acl(acl))
            }
            Request::SetAcl { acl, .. } => Self::of_acl(acl),
            Request::GetData { path, .. } => {
                (path.as_deref() == Some("/zookeeper/config")).then_some(Self::ConfigNode)
            }
            Request::CheckWatches { kind, .. } | Request::RemoveWatches { kind, .. } => {
                matches!(*kind, WatcherType::PERSISTENT | WatcherType::RECURSIVE)
                    .then_some(Self::PersistentWatcherTypes)
            }
            Request::Multi { operations } => Self::of_operations(&operations.0),
            _ => None,
        }
    }

    #[inline(never)]
    fn of_operations(operations: &[Request<'_>]) -> Option<Self> {
        let needed = operations.iter().map(|inner| Self::needed_by(inner.op(), Some(inner)));
        needed.fold(None, Self::newer)
    }

    pub fn of_mode(mode: CreateMode) -> Option<Self> {
        match mode {
            CreateMode::CONTAINER => Some(Self::Containers),
            _ => mode.is_ttl().then_some(Self::TtlNodes),
        }
    }

    fn of_acl(acl: &List<Acl<'_>>) -> Option<Self> {
        let by_address = acl.iter().flatten().filter(|entry| entry.scheme.as_deref() == Some("ip"));
        by_address.map(|entry| Self::of_ip_id(entry.id.as_deref()?)).fold(None, Self::newer)
    }

    pub fn of_ip_id(id: &str) -> Option<Self> {
        match id.contains(':') {
            true => Some(Self::Ipv6Acls),
            false => id.contains('/').then_some(Self::IpNetworks),
        }
    }

    #[inline(always)]
    fn newer(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        if other.map(Self::first_release) > one.map(Self::first_release) { other } else { one }
    }
}

/// The line, such as `3.5`.
impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.version().rsplit_once('.').map_or("", |(line, _)| line))
    }
}

/// Takes a line such as `3.5`, or its last release, `3.5.10`.
impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let text = text.trim();
        let is_meant = |release: &Self| text == release.version() || text == release.to_string();
        Self::ALL.iter().copied().find(is_meant).ok_or(UnknownRelease(()))
    }
}

impl Serialize for Release {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The text names no [`Release`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected a ZooKeeper release from {} to {}, such as {V3_6}",
    Release::OLDEST,
    Release::LATEST
)]
pub struct UnknownRelease(());

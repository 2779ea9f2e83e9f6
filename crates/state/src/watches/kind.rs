//! The kinds of watch, and the changes that fire them.

use zoolet_protocol::EventType;

use crate::access::AclList;

/// The kind of a watch.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WatchKind {
    /// Set by exists or getData, and fires once.
    Data = 1,
    /// Set by getChildren, and fires once.
    Child = 2,
    /// Set by addWatch, for the node and its list of children.
    Persistent = 4,
    /// Set by addWatch, for the node and all below it.
    Recursive = 8,
}

pub(crate) const ALL_KINDS: [WatchKind; 4] =
    [WatchKind::Data, WatchKind::Child, WatchKind::Persistent, WatchKind::Recursive];

/// A change that watches may fire on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trigger<'a> {
    pub path: &'a str,
    pub kind: EventType,
    /// Decides who may hear of it.
    pub acl: &'a AclList,
}

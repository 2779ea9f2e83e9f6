//! Looking at the tree, past every ACL. The work is done on a copy, while clients go on.

use std::ops::Range;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use zoolet_protocol::{SessionId, Stat, Zxid, path};
use zoolet_state::{Node, NodeKind, Tree};
use zoolet_trace::hex;

use super::watches::watches_over;
use super::{Controls, Fingerprint, WatchInfo};
use crate::error::ControlError;
use crate::fixture::notation::{acl_text, sequence_number, text_or_base64};

/// How many children or matches one answer holds, unless the caller says otherwise.
pub const PAGE: usize = 1000;
/// The most children or matches that a caller may ask for.
pub const PAGE_MAX: usize = 100_000;
/// One control goes through at most this many bytes of paths.
pub(super) const PATH_BYTES_MAX: usize = 64 << 20;

/// A node, as of one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NodeInfo {
    /// Where it is.
    pub path: String,
    /// `None` is null data, which clients can tell from empty data.
    #[serde(flatten, serialize_with = "serialize_data")]
    #[cfg_attr(feature = "http", schema(value_type = Data, inline))]
    pub data: Option<Vec<u8>>,
    /// What clients are told of it.
    #[serde(with = "NodeStat")]
    #[cfg_attr(feature = "http", schema(value_type = NodeStat))]
    pub stat: Stat,
    /// Entries such as `world:anyone:cdrwa`.
    pub acl: Vec<String>,
    /// What ends its life.
    pub kind: Lifetime,
    /// The session of an ephemeral node.
    #[serde(with = "hex::optional_session")]
    #[cfg_attr(feature = "http", schema(value_type = Option<String>))]
    pub owner: Option<SessionId>,
    /// How long a TTL node may go unchanged.
    pub ttl_ms: Option<i64>,
    /// The watches on it, and the recursive ones above it.
    pub watchers: Vec<WatchInfo>,
    /// A page of its children: plain ones by name, then sequential ones by number.
    pub children: Vec<ChildInfo>,
    /// Lets an edit go ahead only if the node is still as it is here.
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub fingerprint: Fingerprint,
}

/// A node and all that is below it, as of one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Subtree {
    /// How many nodes it has, its top included.
    pub count: usize,
    /// The first of their paths, sorted.
    pub paths: Vec<String>,
    /// Lets a recursive delete go ahead only if none of the nodes has come, gone or changed.
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub fingerprint: Fingerprint,
}

/// A child in a listing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ChildInfo {
    /// The last part of its path.
    pub name: String,
    /// What ends its life.
    pub kind: Lifetime,
    /// The size of its data in bytes.
    pub data_length: usize,
    /// How many children it has.
    pub num_children: usize,
    /// The session of an ephemeral node.
    #[serde(with = "hex::optional_session", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "http", schema(value_type = Option<String>))]
    pub owner: Option<SessionId>,
}

/// What ends a node's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Lifetime {
    /// Only a delete.
    Persistent,
    /// The end of its session.
    Ephemeral,
    /// The deletion of its last child.
    Container,
    /// A time with no children and no change.
    Ttl,
}

impl Controls {
    /// Describes a node, with its first 1,000 children.
    ///
    /// # Errors
    ///
    /// If there is no such node.
    pub fn node(&self, path: &str) -> Result<NodeInfo, ControlError> {
        self.node_with_children(path, 0..PAGE)
    }

    /// Describes a node, with those of its children whose places are in `page`.
    ///
    /// # Errors
    ///
    /// If there is no such node, or the page is longer than 100,000.
    pub fn node_with_children(
        &self,
        path: &str,
        page: Range<usize>,
    ) -> Result<NodeInfo, ControlError> {
        check_path(path)?;
        check_limit(page.len())?;
        let core = self.engine.lock();
        let (tree, watchers) = (core.state().tree().clone(), watches_over(&core, path).collect());
        drop(core);
        NodeInfo::of(&tree, path, watchers, page)
    }

    /// The place of a node among its parent's [`children`](NodeInfo::children), from 0.
    ///
    /// # Errors
    ///
    /// If there is no such node, or it is the root.
    pub fn child_index(&self, path: &str) -> Result<usize, ControlError> {
        check_path(path)?;
        let tree = self.engine.lock().state().tree().clone();
        let name = tree.get(path).ok_or_else(|| missing(path))?.name();
        let parent =
            path::split(path).filter(|_| path != "/").and_then(|(above, _)| tree.get(above));
        let parent =
            parent.ok_or_else(|| ControlError::invalid("path", "the root has no parent"))?;
        let own = (sequence_number(name), name);
        let names = tree.children(parent).map(Node::name);
        Ok(names.filter(|name| (sequence_number(name), *name) < own).count())
    }

    /// How many nodes are below a node, at any depth.
    ///
    /// # Errors
    ///
    /// If there is no such node.
    pub fn count_descendants(&self, path: &str) -> Result<usize, ControlError> {
        check_path(path)?;
        let tree = self.engine.lock().state().tree().clone();
        let mut count = 0_usize;
        tree.walk(path, |_, _| count += 1);
        count.checked_sub(1).ok_or_else(|| missing(path))
    }

    /// What a recursive delete would take, with at most `limit` of the paths.
    ///
    /// # Errors
    ///
    /// If there is no such node, `limit` is over 100,000, or the paths come to over 64 MiB.
    pub fn subtree(&self, path: &str, limit: usize) -> Result<Subtree, ControlError> {
        check_path(path)?;
        check_limit(limit)?;
        let tree = self.engine.lock().state().tree().clone();
        tree.get(path).ok_or_else(|| missing(path))?;
        let mut paths = paths_from(&tree, path)?;
        let (count, fingerprint) = (paths.len(), Fingerprint::of_nodes(&tree, &paths));
        paths.sort_unstable();
        paths.truncate(limit);
        Ok(Subtree { count, paths, fingerprint })
    }
}

impl NodeInfo {
    pub(super) fn of(
        tree: &Tree,
        path: &str,
        mut watchers: Vec<WatchInfo>,
        page: Range<usize>,
    ) -> Result<Self, ControlError> {
        watchers.sort_unstable();
        let node = tree.get(path).ok_or_else(|| missing(path))?;
        Ok(Self {
            path: path.into(),
            data: node.data().map(Vec::from),
            stat: node.stat(),
            acl: acl_text(node.acl()),
            kind: lifetime(node),
            owner: owner(node),
            ttl_ms: if let NodeKind::Ttl { ms } = node.kind() { Some(ms) } else { None },
            watchers,
            children: children(tree, node, page),
            fingerprint: Fingerprint::of_node(path, node),
        })
    }
}

/// Sorts only the page, so a parent of 100,000 costs little more than one look at each child.
fn children(tree: &Tree, parent: &Node, page: Range<usize>) -> Vec<ChildInfo> {
    if page.is_empty() || page.start >= parent.child_count() {
        return Vec::new();
    }
    let mut all: Vec<_> =
        tree.children(parent).map(|child| (sequence_number(child.name()), child)).collect();
    fn order<'a>(&(number, child): &(Option<i32>, &'a Node)) -> (Option<i32>, &'a str) {
        (number, child.name())
    }
    if page.end < all.len() {
        all.select_nth_unstable_by_key(page.end, order);
        all.truncate(page.end);
    }
    all.select_nth_unstable_by_key(page.start, order);
    let page = &mut all[page.start..];
    page.sort_unstable_by_key(order);
    let describe = |(_, child): &(_, &Node)| ChildInfo {
        name: child.name().into(),
        kind: lifetime(child),
        data_length: child.data_len(),
        num_children: child.child_count(),
        owner: owner(child),
    };
    page.iter().map(describe).collect()
}

fn owner(node: &Node) -> Option<SessionId> {
    if let NodeKind::Ephemeral(owner) = node.kind() { Some(owner) } else { None }
}

fn lifetime(node: &Node) -> Lifetime {
    match node.kind() {
        NodeKind::Persistent => Lifetime::Persistent,
        NodeKind::Ephemeral(_) => Lifetime::Ephemeral,
        NodeKind::Container => Lifetime::Container,
        NodeKind::Ttl { .. } => Lifetime::Ttl,
    }
}

/// The paths of `top` and all below it, parents first.
pub(super) fn paths_from(tree: &Tree, top: &str) -> Result<Vec<String>, ControlError> {
    let (mut paths, mut bytes_left) = (Vec::new(), PATH_BYTES_MAX);
    let walked = tree.try_walk(top, |path, _| {
        bytes_left = bytes_left.checked_sub(path.len()).ok_or(())?;
        paths.push(path.to_owned());
        Ok(())
    });
    walked.map(|()| paths).map_err(|()| {
        let mib = PATH_BYTES_MAX >> 20;
        ControlError::Limit(format!("the paths come to over {mib} MiB; take a part at a time"))
    })
}

pub(super) fn check_path(path: &str) -> Result<(), ControlError> {
    path::validate(path).map_err(|error| ControlError::invalid("path", error))
}

pub(super) fn check_limit(limit: usize) -> Result<(), ControlError> {
    match limit {
        ..=PAGE_MAX => Ok(()),
        _ => Err(ControlError::invalid("limit", format_args!("at most {PAGE_MAX}"))),
    }
}

pub(super) fn missing(path: &str) -> ControlError {
    ControlError::not_found(format_args!("node {path}"))
}

/// A node's data: as `data` if it is text or null, and otherwise as `base64`.
#[cfg(feature = "http")]
#[derive(serde::Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Data {
    pub data: Option<String>,
    pub base64: Option<String>,
}

fn serialize_data<S: Serializer>(data: &Option<Vec<u8>>, to: S) -> Result<S::Ok, S::Error> {
    let mut fields = to.serialize_map(Some(1))?;
    match data.as_deref().map(text_or_base64).transpose() {
        Ok(text) => fields.serialize_entry("data", &text)?,
        Err(base64) => fields.serialize_entry("base64", &base64)?,
    }
    fields.end()
}

/// A node's metadata, as clients get it. Times are in milliseconds since 1970.
#[derive(Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(remote = "Stat", rename_all = "camelCase")]
struct NodeStat {
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    czxid: Zxid,
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    mzxid: Zxid,
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pzxid: Zxid,
    ctime: i64,
    mtime: i64,
    version: i32,
    cversion: i32,
    aversion: i32,
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    ephemeral_owner: SessionId,
    data_length: i32,
    num_children: i32,
}

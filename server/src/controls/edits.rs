//! Changing the tree, past every ACL and fault rule. Watchers hear of it as of any write.
//!
//! An edit is journalled under session 0. With a data directory it returns once it is on disk.

use serde::Deserialize;
use zoolet_protocol::{
    Acl, CreateMode, Encode, ErrorCode, Operations, Request, RequestHeader, Stat, Zxid, path,
};
use zoolet_state::Tree;
use zoolet_trace::hex;

use super::nodes::{check_path, missing, paths_from};
use super::{Controls, Fingerprint};
use crate::engine::Core;
use crate::error::ControlError;
use crate::fixture::notation::parse_acl;

const ANY_VERSION: i32 = -1;

/// The data for an edit: any bytes or text, or [`NodeData::NULL`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeData(Option<Vec<u8>>);

impl NodeData {
    /// Null data, which clients can tell from empty data.
    pub const NULL: Self = Self(None);
}

impl<T: AsRef<[u8]>> From<T> for NodeData {
    fn from(bytes: T) -> Self {
        Self(Some(bytes.as_ref().to_vec()))
    }
}

/// What must hold of a node for an edit to go ahead. The default asks for nothing. An edit also
/// takes `Some(version)` or `None` in its place.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::IntoParams))]
#[serde(default)]
#[cfg_attr(feature = "http", into_params(parameter_in = Query))]
#[must_use]
pub struct Precondition {
    /// Only if the data has this version.
    version: Option<i32>,
    /// Only if the node has this czxid.
    #[serde(deserialize_with = "hex::optional_zxid")]
    #[cfg_attr(feature = "http", param(value_type = Option<String>))]
    czxid: Option<Zxid>,
    /// Only if the node has this fingerprint, or for a recursive delete its subtree.
    #[cfg_attr(feature = "http", param(value_type = Option<String>))]
    fingerprint: Option<Fingerprint>,
    /// The version, mzxid and mtime. A version alone can come round again after a restore or a restart.
    #[serde(skip)]
    last_write: Option<(i32, Zxid, i64)>,
}

impl Precondition {
    /// It is still the node that had this `stat`, and its data has not been set since.
    pub fn unchanged_since(stat: &Stat) -> Self {
        Self { czxid: Some(stat.czxid), last_write: Some(last_write(stat)), ..Self::default() }
    }

    /// It is as [`node`](Controls::node) showed it, or for a recursive delete as
    /// [`subtree`](Controls::subtree) did. No restart, restore or new fixture can fool this.
    pub fn fingerprint(fingerprint: Fingerprint) -> Self {
        Self { fingerprint: Some(fingerprint), ..Self::default() }
    }

    /// It also has this version: that of its ACL for [`set_acl`](Controls::set_acl), and that of
    /// its data for the other edits.
    pub fn version(self, version: i32) -> Self {
        Self { version: Some(version), ..self }
    }

    /// It also has this czxid, and so has not been deleted and created again.
    pub fn czxid(self, czxid: Zxid) -> Self {
        Self { czxid: Some(czxid), ..self }
    }

    fn check(self, tree: &Tree, path: &str) -> Result<(), ControlError> {
        self.check_stat(tree, path)?;
        let actual = || tree.get(path).map(|node| Fingerprint::of_node(path, node));
        if self.fingerprint.is_some_and(|seen| Some(seen) != actual()) {
            return Err(changed(path));
        }
        Ok(())
    }

    fn check_stat(self, tree: &Tree, path: &str) -> Result<(), ControlError> {
        let stat = tree.get(path).ok_or_else(|| missing(path))?.stat();
        if self.czxid.is_some_and(|czxid| czxid != stat.czxid) {
            let reason = format!("{path} has been created again, and has czxid {}", stat.czxid);
            return Err(ControlError::Conflict(reason));
        }
        match self.version {
            Some(version) if version != ANY_VERSION && version != stat.version => {
                Err(refusal(ErrorCode::BAD_VERSION, path))
            }
            _ if self.last_write.is_some_and(|seen| seen != last_write(&stat)) => {
                Err(changed(path))
            }
            _ => Ok(()),
        }
    }
}

impl From<Option<i32>> for Precondition {
    fn from(version: Option<i32>) -> Self {
        Self { version, ..Self::default() }
    }
}

impl Controls {
    /// Creates a persistent node that is open to all.
    ///
    /// # Errors
    ///
    /// If the node exists, its parent is missing or ephemeral, or the data is too large.
    pub fn create_node(&self, path: &str, data: impl Into<NodeData>) -> Result<(), ControlError> {
        let NodeData(data) = data.into();
        self.edit(path, |core| self.write(core, path, &create(path, data.as_deref())))
    }

    /// As [`create_node`](Self::create_node), but the missing nodes above it are created in the
    /// same transaction, with empty data.
    ///
    /// # Errors
    ///
    /// If the node exists, it would be below an ephemeral node, or the request is too large.
    pub fn create_recursively(
        &self,
        path: &str,
        data: impl Into<NodeData>,
    ) -> Result<(), ControlError> {
        let NodeData(data) = data.into();
        self.edit(path, |core| {
            let mut operations = vec![create(path, data.as_deref())];
            let mut bytes = 0;
            let above = std::iter::successors(Some(path), |path| Some(path::split(path)?.0));
            for parent in above.skip(1) {
                if core.state().tree().get(parent).is_some() {
                    break;
                }
                bytes += parent.len();
                self.check_size(bytes)?;
                operations.push(create(parent, Some(&[])));
            }
            operations.reverse();
            let request = match operations.len() {
                1 => operations.remove(0),
                _ => Request::Multi { operations: Operations(operations) },
            };
            self.write(core, path, &request)
        })
    }

    /// Replaces a node's data.
    ///
    /// # Errors
    ///
    /// If there is no such node, the precondition fails, or the data is too large.
    pub fn set_data(
        &self,
        path: &str,
        data: impl Into<NodeData>,
        precondition: impl Into<Precondition>,
    ) -> Result<(), ControlError> {
        let (data, precondition) = (data.into().0.map(Into::into), precondition.into());
        let request = Request::SetData { path: Some(path.into()), data, version: ANY_VERSION };
        self.edit(path, |core| {
            precondition.check(core.state().tree(), path)?;
            self.write(core, path, &request)
        })
    }

    /// Replaces a node's ACL by entries such as `world:anyone:r`.
    ///
    /// # Errors
    ///
    /// If there is no such node, the precondition fails, or an entry is bad.
    pub fn set_acl(
        &self,
        path: &str,
        acl: &[impl AsRef<str>],
        precondition: impl Into<Precondition>,
    ) -> Result<(), ControlError> {
        let mut precondition = precondition.into();
        // It is the ACL's version, which the request itself checks.
        let version = precondition.version.take();
        let acl = parse_acl(acl).map_err(|reason| ControlError::invalid("acl", reason))?;
        let (acl, version) = (Some(acl.to_vec()), version.unwrap_or(ANY_VERSION));
        let request = Request::SetAcl { path: Some(path.into()), acl, version };
        self.edit(path, |core| {
            precondition.check(core.state().tree(), path)?;
            self.write(core, path, &request)
        })
    }

    /// Deletes a node.
    ///
    /// # Errors
    ///
    /// If there is no such node, it has children, or the precondition fails.
    pub fn delete_node(
        &self,
        path: &str,
        precondition: impl Into<Precondition>,
    ) -> Result<(), ControlError> {
        let precondition = precondition.into();
        self.edit(path, |core| {
            precondition.check(core.state().tree(), path)?;
            self.write(core, path, &delete(path))
        })
    }

    /// Deletes a node and all below it, children first, with no client's request in between.
    /// Returns how many nodes that was.
    ///
    /// # Errors
    ///
    /// If there is no such node, the precondition fails, it has over `descendants_max`
    /// descendants, or their paths come to over 64 MiB.
    pub fn delete_recursively(
        &self,
        path: &str,
        precondition: impl Into<Precondition>,
        descendants_max: Option<usize>,
    ) -> Result<usize, ControlError> {
        let precondition = precondition.into();
        self.edit(path, |core| {
            let tree = core.state().tree();
            precondition.check_stat(tree, path)?;
            if Tree::BUILT_IN.contains(&path) {
                return Err(refusal(ErrorCode::BAD_ARGUMENTS, path));
            }
            let paths = paths_from(tree, path)?;
            let actual = || Fingerprint::of_nodes(tree, &paths);
            if precondition.fingerprint.is_some_and(|seen| seen != actual()) {
                return Err(changed(&format!("{path} or a node below it")));
            }
            let count = paths.len() - 1;
            if let Some(max) = descendants_max.filter(|max| count > *max) {
                let reason = format!("{path} has {count} descendants, which is more than {max}");
                return Err(ControlError::Conflict(reason));
            }
            for path in paths.iter().rev() {
                // A rule on an earlier delete's event may have expired this node's owner.
                if core.state().tree().get(path).is_some() {
                    self.write(core, path, &delete(path))?;
                }
            }
            Ok(paths.len())
        })
    }

    fn edit<T>(
        &self,
        path: &str,
        work: impl FnOnce(&mut Core) -> Result<T, ControlError>,
    ) -> Result<T, ControlError> {
        self.engine.refuse_on_real_member("an edit that no client sends")?;
        check_path(path)?;
        let done = work(&mut self.engine.lock())?;
        self.engine.wait_for_sync().map(|()| done)
    }

    fn write(
        &self,
        core: &mut Core,
        path: &str,
        request: &Request<'_>,
    ) -> Result<(), ControlError> {
        self.check_size(frame_bytes(request))?;
        core.write_as_operator(request).map_err(|error| match request {
            Request::Create { .. } if error == ErrorCode::NO_NODE => {
                ControlError::not_found(format_args!("parent for {path}"))
            }
            _ => refusal(error, path),
        })
    }

    /// What no client could send, no client could read back, and nor could recovery.
    pub(super) fn check_size(&self, bytes: usize) -> Result<(), ControlError> {
        let bytes_max = self.engine.config.limits.frame_bytes;
        if bytes > bytes_max {
            let reason = format!("the request is over {bytes_max} bytes (jute.maxbuffer)");
            return Err(ControlError::invalid("data", reason));
        }
        Ok(())
    }
}

fn create<'a>(path: &'a str, data: Option<&'a [u8]>) -> Request<'a> {
    let (data, acl) = (data.map(Into::into), Some(vec![Acl::OPEN]));
    Request::Create { path: Some(path.into()), data, acl, mode: CreateMode::PERSISTENT }
}

fn delete(path: &str) -> Request<'_> {
    Request::Delete { path: Some(path.into()), version: ANY_VERSION }
}

fn last_write(stat: &Stat) -> (i32, Zxid, i64) {
    (stat.version, stat.mzxid, stat.mtime)
}

fn changed(what: &str) -> ControlError {
    ControlError::Conflict(format!("{what} has changed since it was read"))
}

pub(super) fn frame_bytes(request: &Request<'_>) -> usize {
    let mut frame = Vec::new();
    (RequestHeader { xid: 0, op: request.op() }, request).encode(&mut frame);
    frame.len()
}

pub(super) fn refusal(error: ErrorCode, path: &str) -> ControlError {
    let conflict = |reason| ControlError::Conflict(format!("{path} {reason} ({error})"));
    match error {
        ErrorCode::NO_NODE => missing(path),
        ErrorCode::NODE_EXISTS => conflict("exists already"),
        ErrorCode::BAD_VERSION => conflict("has another version"),
        ErrorCode::NOT_EMPTY => conflict("has children"),
        ErrorCode::NO_CHILDREN_FOR_EPHEMERALS => conflict("would be under an ephemeral node"),
        ErrorCode::QUOTA_EXCEEDED => {
            ControlError::Limit(format!("{path} would pass its quota, or zoolet.maxTreeBytes"))
        }
        ErrorCode::INVALID_ACL => ControlError::invalid("acl", "its scheme is off on this server"),
        ErrorCode::BAD_ARGUMENTS => ControlError::invalid("path", "the node is built in"),
        _ => conflict("cannot be written"),
    }
}

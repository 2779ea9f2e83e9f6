//! The requests that only look. None validates its path: a malformed one finds no node.

use std::borrow::Cow;

use zoolet_protocol::{ErrorCode, OpCode, OpResult, Perms, Request, Response, Results, Str};

use crate::call::{Call, required};
use crate::database::Database;
use crate::effects::{Effects, Encoded};
use crate::release::Behaviour;
use crate::sessions::Session;
use crate::state::State;
use crate::tree::{Node, Tree};
use crate::watches::WatchKind;

/// From this size on, a reply shares a node's data or list of children instead of copying it.
pub const SHARED_BYTES_MIN: usize = 64 << 10;
/// A long name, with its length.
const NAME_BYTES_GUESS: usize = 128;

impl State {
    /// Followed by a node's path, it makes getData return that node's owner field as it is stored,
    /// which tells a container or a TTL. No node can have such a path, so Apache answers `NoNode`.
    pub const KIND_PREFIX: &str = "/./zoolet-kind";

    #[inline(always)]
    pub(crate) fn read_and_watch(
        &mut self,
        call: Call,
        request: &Request<'_>,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        let (zxid, watch) = (self.view(call.member).zxid, requested_watch(request));
        if watch.is_some()
            && let Err(error) = self.check_watch_room(call)
        {
            return call.refuse(zxid, error, effects);
        }
        let error = match request {
            Request::GetData { path, .. }
            | Request::GetChildren { path, .. }
            | Request::GetChildren2 { path, .. } => {
                match required(path).and_then(|path| self.permitted(call, path, Perms::READ)) {
                    Ok(node) => self.send_node(call, request.op(), node, effects),
                    Err(ErrorCode::NO_NODE) => {
                        call.reply(zxid, self.read_kind(call, request), effects)
                    }
                    Err(error) => call.refuse(zxid, error, effects),
                }
            }
            _ => call.reply(zxid, self.read(call, request), effects),
        };
        if let Some((path, kind, also_on)) = watch
            && (error == ErrorCode::OK || Some(error) == also_on)
        {
            self.add_watch(call, path, kind);
        }
        error
    }

    /// Answers a read of a path that names no node. See [`Self::KIND_PREFIX`].
    fn read_kind(&self, call: Call, request: &Request<'_>) -> Result<Response<'_>, ErrorCode> {
        let Request::GetData { path: Some(path), watch: false } = request else {
            return Err(ErrorCode::NO_NODE);
        };
        let path = path.strip_prefix(Self::KIND_PREFIX).ok_or(ErrorCode::NO_NODE)?;
        let node = self.permitted(call, path, Perms::READ)?;
        let owner = node.kind().owner().to_be_bytes().to_vec();
        Ok(Response::Data { data: Some(owner.into()), stat: node.stat() })
    }

    /// Answers getData, getChildren or getChildren2.
    #[inline(always)]
    fn send_node(
        &self,
        call: Call,
        op: OpCode,
        node: &Node,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        let Database { tree, zxid, .. } = self.view(call.member);
        let (to, header) = (call.connection, call.header(*zxid, ErrorCode::OK));
        if op == OpCode::GET_DATA {
            match node.data_len() {
                length @ SHARED_BYTES_MIN.. => {
                    effects.reply_sharing(
                        to,
                        &(header, length as i32),
                        node.shared_data(),
                        &node.stat(),
                    );
                }
                _ => effects.reply(to, &(header, (node.data(), node.stat()))),
            }
            return ErrorCode::OK;
        }
        let stat = match op {
            OpCode::GET_CHILDREN2 => Response::Stat { stat: node.stat() },
            _ => Response::Empty,
        };
        match tree.encoded_names(node) {
            names if names.len() < SHARED_BYTES_MIN => {
                effects.reply(to, &(header, (Encoded(names), stat)))
            }
            _ => effects.reply_sharing(to, &header, tree.shared_names(node), &stat),
        }
        ErrorCode::OK
    }

    /// Roughly the most that the reply to `request` can hold beyond the size of the request.
    pub fn reply_bytes_bound(&self, call: Call, request: &Request<'_>) -> usize {
        let view = self.view(call.member);
        let node = || view.tree.get(request.path()?);
        match request {
            Request::GetData { .. } => node().map_or(0, Node::data_len),
            Request::GetChildren { .. } | Request::GetChildren2 { .. } => {
                node().map_or(0, Node::child_count) * NAME_BYTES_GUESS
            }
            Request::GetEphemerals { .. } => {
                view.session(call.session).map_or(0, Session::ephemeral_count) * NAME_BYTES_GUESS
            }
            Request::MultiRead { operations } => {
                operations.0.iter().map(|read| self.reply_bytes_bound(call, read)).sum()
            }
            _ => 0,
        }
    }

    /// Answers the other reads, and those in a multiRead.
    pub(crate) fn read<'a>(
        &'a self,
        call: Call,
        request: &'a Request<'_>,
    ) -> Result<Response<'a>, ErrorCode> {
        let readable = |path| self.permitted(call, required(path)?, Perms::READ);
        Ok(match request {
            Request::GetData { path, .. } => {
                let node = readable(path)?;
                Response::Data { data: node.data().map(Cow::Borrowed), stat: node.stat() }
            }
            Request::Exists { path, .. } if required(path)?.contains('\0') => {
                return Err(ErrorCode::BAD_ARGUMENTS);
            }
            Request::Exists { path, .. }
                if !self.settings.release.has(Behaviour::ExistsNeedsRead) =>
            {
                let node = self.view(call.member).tree.get(required(path)?);
                Response::Stat { stat: node.ok_or(ErrorCode::NO_NODE)?.stat() }
            }
            Request::Exists { path, .. } => Response::Stat { stat: readable(path)?.stat() },
            Request::GetChildren { path, .. } => {
                let children = self.view(call.member).tree.children(readable(path)?);
                let names = children.map(|child| Some(child.name().into())).collect();
                Response::Children { names: Some(names) }
            }
            Request::GetAcl { path } => {
                let node =
                    self.permitted(call, required(path)?, Perms(Perms::READ.0 | Perms::ADMIN.0))?;
                let acl = match self.caller(call).require(Perms::ADMIN, node.acl(), &self.settings)
                {
                    Ok(()) => node.acl().to_vec(),
                    Err(_) => node.acl().masked(),
                };
                Response::Acl { acl: Some(acl), stat: node.stat() }
            }
            Request::GetAllChildrenNumber { path } => {
                readable(path)?;
                Response::Number {
                    number: descendants(&self.view(call.member).tree, required(path)?) as i32,
                }
            }
            Request::GetEphemerals { prefix } => {
                let prefix = prefix.as_deref().filter(|prefix| {
                    !matches!(prefix.trim_matches(|letter| letter <= ' '), "" | "/")
                });
                let paths = self
                    .view(call.member)
                    .session(call.session)
                    .into_iter()
                    .flat_map(|own| own.ephemerals());
                let paths = paths.filter(|path| path.starts_with(prefix.unwrap_or_default()));
                Response::Ephemerals { paths: Some(paths.map(|path| Some(path.into())).collect()) }
            }
            Request::MultiRead { operations } => self.multi_read(call, &operations.0)?,
            Request::Sync { path } => Response::Path { path: path.as_deref().map(Cow::Borrowed) },
            Request::WhoAmI => {
                Response::Identities { identities: Some(self.caller(call).describe()) }
            }
            Request::Ping => Response::Empty,
            _ => return Err(ErrorCode::UNIMPLEMENTED),
        })
    }

    fn multi_read<'a>(
        &'a self,
        call: Call,
        operations: &'a [Request<'_>],
    ) -> Result<Response<'a>, ErrorCode> {
        let mut results = Vec::with_capacity(operations.len());
        let mut bytes = 0;
        for operation in operations {
            if !matches!(operation, Request::GetData { .. } | Request::GetChildren { .. }) {
                return Err(ErrorCode::MARSHALLING_ERROR);
            }
            results.push(match self.read(call, operation) {
                Ok(response) => {
                    bytes += payload_bytes(&response);
                    OpResult::Done(operation.op(), response)
                }
                Err(ErrorCode::MARSHALLING_ERROR) => return Err(ErrorCode::MARSHALLING_ERROR),
                Err(error) => OpResult::Failed(error),
            });
            if bytes > self.settings.multi_read_bytes_max {
                return Err(ErrorCode::QUOTA_EXCEEDED);
            }
        }
        Ok(Response::Multi { results: Results(results) })
    }

    #[inline(always)]
    fn permitted(&self, call: Call, path: &str, perms: Perms) -> Result<&Node, ErrorCode> {
        let node = self.view(call.member).tree.get(path).ok_or(ErrorCode::NO_NODE)?;
        if !node.acl().is_open() {
            self.caller(call).require(perms, node.acl(), &self.settings)?;
        }
        Ok(node)
    }
}

fn descendants(tree: &Tree, path: &str) -> usize {
    match path {
        // Apache knows the root under both paths, and counts the other one as a descendant.
        "" => tree.node_count(),
        "/" => tree.node_count() - 1,
        _ => {
            let mut count = 0;
            tree.walk(path, |_, node| count += node.child_count());
            count
        }
    }
}

/// The watch that a read asks for, and the outcomes besides success on which it is set.
#[inline(always)]
fn requested_watch<'a>(
    request: &'a Request<'_>,
) -> Option<(&'a str, WatchKind, Option<ErrorCode>)> {
    let (path, kind, also_on) = match request {
        Request::Exists { path, watch: true } => (path, WatchKind::Data, Some(ErrorCode::NO_NODE)),
        Request::GetData { path, watch: true } => (path, WatchKind::Data, None),
        Request::GetChildren { path, watch: true }
        | Request::GetChildren2 { path, watch: true } => (path, WatchKind::Child, None),
        _ => return None,
    };
    Some((path.as_deref()?, kind, also_on))
}

fn payload_bytes(response: &Response<'_>) -> usize {
    match response {
        Response::Data { data: Some(data), .. } => data.len(),
        Response::Children { names: Some(names) } => {
            names.iter().flatten().map(|name| name.len() + size_of::<Str<'_>>()).sum()
        }
        _ => 0,
    }
}

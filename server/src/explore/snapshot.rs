//! Putting the tree of a server that outlives a run back, while the sessions that tests share live on.

use std::collections::HashSet;

use zoolet_explore::is_built_in;
use zoolet_protocol::{OpCode, Request, SessionId, Zxid, path};
use zoolet_state::{Change, Database, Node, NodeKind, Tree};

use crate::Controls;
use crate::engine::Core;

#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    tree: Tree,
    zxid: Zxid,
    /// Those that were connected.
    sessions: Vec<SessionId>,
}

impl Snapshot {
    pub fn of(server: &Controls) -> Self {
        let core = &*server.engine.lock();
        let sessions = core.state().session_ids().filter(|id| is_connected(core, *id)).collect();
        Self { tree: core.state().tree().clone(), zxid: core.state().zxid(), sessions }
    }

    /// Whether the clients that it was taken with are still the ones in use.
    pub fn fits(&self, server: &Controls) -> bool {
        let core = server.engine.lock();
        self.sessions.iter().all(|id| core.state().session(*id).is_some())
    }

    /// Returns whether a client may have heard of a change. What cannot be put back is passed over,
    /// and shows when the test fails with no fault.
    pub fn restore(&self, server: &Controls) -> bool {
        let now = Self::of(server);
        if now.zxid == self.zxid {
            return false;
        }
        if self.sessions.is_empty() && now.sessions.is_empty() {
            // Only in this way do sequence numbers go back too.
            _ = server.engine.replace("restore", Database::of_tree(self.tree.clone()));
            return false;
        }
        let core = &mut *server.engine.lock();
        let before = core.state().zxid();
        let owner =
            |node: &Node| Some(node.kind()).filter(|it| matches!(it, NodeKind::Ephemeral(_)));
        delete(core, |path, node| self.tree.get(path).is_none_or(|old| owner(old) != owner(node)));
        self.tree.walk("/", |path, node| put_back(core, path, node));
        core.state().zxid() != before
    }

    pub fn paths_added_since(&self, earlier: &Self) -> HashSet<String> {
        let mut paths = HashSet::new();
        self.tree.walk("/", |path, _| {
            paths.extend(earlier.tree.get(path).is_none().then(|| path.to_owned()));
        });
        paths
    }
}

pub(super) fn delete_paths(server: &Controls, paths: &HashSet<String>) {
    delete(&mut server.engine.lock(), |path, _| paths.contains(path));
}

pub(super) fn is_connected(core: &Core, session: SessionId) -> bool {
    core.state().member(core.state().owner_of(session)).connection_of(session).is_some()
}

fn delete(core: &mut Core, is_unwanted: impl Fn(&str, &Node) -> bool) {
    let mut paths = Vec::new();
    core.state().tree().walk("/", |path, node| {
        paths.extend(is_unwanted(path, node).then(|| path.to_owned()));
    });
    for path in paths.into_iter().rev() {
        _ = core.write_as_operator(&Request::Delete { path: Some(path.into()), version: -1 });
    }
}

fn put_back(core: &mut Core, path: &str, old: &Node) {
    let (tree, stored) = (core.state().tree(), old.stored());
    let (data, acl) = (old.data().map(Into::into), old.acl().clone());
    let mut changes = Vec::new();
    match tree.get(path) {
        _ if is_built_in(path) => {}
        Some(node) => {
            if (node.data(), node.stored().version) != (old.data(), stored.version) {
                let change = Change::SetData { path: path.into(), data, version: stored.version };
                changes.push((OpCode::SET_DATA, change));
            }
            if node.acl() != &acl {
                let change = Change::SetAcl { path: path.into(), acl, version: stored.aversion };
                changes.push((OpCode::SET_ACL, change));
            }
        }
        None => {
            let has_parent =
                path::split(path).is_some_and(|(parent, _)| tree.get(parent).is_some());
            let kind = old.kind();
            let is_orphan =
                matches!(kind, NodeKind::Ephemeral(id) if core.state().session(id).is_none());
            let create =
                Change::Create { path: path.into(), data, acl, kind, parent_children_created: -1 };
            changes.extend((has_parent && !is_orphan).then_some((OpCode::CREATE, create)));
        }
    }
    changes.into_iter().for_each(|(op, change)| _ = core.commit_as_operator(op, change));
}

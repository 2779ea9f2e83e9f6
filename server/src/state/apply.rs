//! Carrying out a transaction, and telling the watchers.
//!
//! Nothing is checked here. Recovery replays a log over a snapshot that may be partly newer, so a
//! change that finds its work done, or its node gone, does what is left of it.

use std::borrow::Cow;

use zoolet_protocol::{EventType, Perms, SessionId, Stat, Zxid, path};

use super::quota::Usage;
use super::{AclList, Change, Effects, Event, Node, NodeKind, Now, State, StoredStat, Tree, Txn};

impl State {
    /// Makes `change` the next transaction. `applied` gets each change that takes effect, with the
    /// Stat of the node it created or set.
    pub(super) fn commit<'a>(
        &mut self,
        (session, cxid): (SessionId, i32),
        change: Change<'a>,
        now: Now,
        effects: &mut impl Effects,
        applied: impl FnMut(&Change<'a>, Stat),
    ) -> Change<'a> {
        let zxid = Zxid(self.zxid.0.wrapping_add(1));
        let txn = Txn { session, cxid, zxid, time_ms: now.wall_ms, change };
        effects.record(&txn);
        self.apply(&txn, effects, applied);
        txn.change
    }

    pub(super) fn apply<'a>(
        &mut self,
        txn: &Txn<'a>,
        effects: &mut impl Effects,
        mut applied: impl FnMut(&Change<'a>, Stat),
    ) {
        self.zxid = self.zxid.max(txn.zxid);
        let changes = match &txn.change {
            Change::Multi(changes) => changes,
            change => std::slice::from_ref(change),
        };
        if changes.iter().any(|change| matches!(change, Change::Failed(_))) {
            return;
        }
        for change in changes {
            let stat = self.apply_change(txn, change, effects);
            applied(change, stat.unwrap_or_default());
        }
    }

    fn apply_change(
        &mut self,
        txn: &Txn<'_>,
        change: &Change<'_>,
        effects: &mut impl Effects,
    ) -> Option<Stat> {
        match change {
            Change::Create { path, data, acl, kind, parent_children_created } => {
                let stored = StoredStat::created(txn.zxid, txn.time_ms, *kind);
                let node = Node::new(data.as_deref(), self.acls.intern(acl), stored);
                return self.create(path, node, *parent_children_created, effects);
            }
            Change::SetData { path, data, version } => {
                let (node, old_len) = self.tree.set_data(path, data.as_deref())?;
                node.stored.version = *version;
                node.stored.mzxid = txn.zxid;
                node.stored.mtime = txn.time_ms;
                let (stat, acl, usage) =
                    (node.stat(), node.acl.clone(), Usage::of(0, old_len, node.data_len()));
                self.quotas.charge(&mut self.tree, path, usage);
                self.fire(path, EventType::NODE_DATA_CHANGED, &acl, effects);
                return Some(stat);
            }
            Change::SetAcl { path, acl, version } => {
                let node = self.tree.get_mut(path)?;
                node.acl = self.acls.intern(acl);
                node.stored.aversion = *version;
                return Some(node.stat());
            }
            Change::Delete { path, .. } => self.delete(path, txn.zxid, effects),
            Change::OpenSession { timeout_ms } => self.sessions.open(txn.session, *timeout_ms),
            Change::CloseSession { ephemerals } => {
                for path in ephemerals {
                    self.delete(path, txn.zxid, effects);
                }
                for path in self.ephemerals_of(txn.session) {
                    self.delete(&path, txn.zxid, effects);
                }
                self.watches.remove_session(txn.session);
                self.sessions.remove(txn.session);
            }
            Change::Check { .. } | Change::Failed(_) | Change::Multi(_) => {}
        }
        None
    }

    pub(super) fn ephemerals_of(&self, session: SessionId) -> Vec<Cow<'static, str>> {
        let paths = self.sessions.get(session).map(|session| session.ephemerals());
        paths.into_iter().flatten().map(|path| path.to_owned().into()).collect()
    }

    fn create(
        &mut self,
        path: &str,
        node: Node,
        children_created: i32,
        effects: &mut impl Effects,
    ) -> Option<Stat> {
        let (stat, kind, acl) = (node.stat(), node.kind(), node.acl.clone());
        let (parent_path, _) = path::split(path)?;
        let count_child = |parent: &mut Node| {
            let before = parent.stored.children_created;
            let after =
                if children_created == -1 { before.wrapping_add(1) } else { children_created };
            if after > before {
                parent.stored.children_created = after;
                parent.stored.pzxid = stat.czxid;
            }
        };
        let Ok(parent) = self.tree.insert(path, node) else {
            // The snapshot has the node, but may have been taken of its parent just before.
            self.tree.get_mut(path)?.acl = acl;
            count_child(self.tree.get_mut(parent_path)?);
            return None;
        };
        count_child(parent);
        let parent_acl = parent.acl.clone();
        self.index(path, kind);
        self.quotas.created(&mut self.tree, path, stat.data_length as usize);
        self.fire(path, EventType::NODE_CREATED, &acl, effects);
        self.fire(parent_path, EventType::NODE_CHILDREN_CHANGED, &parent_acl, effects);
        Some(stat)
    }

    /// Enters a node with whatever will end its life.
    pub(super) fn index(&mut self, path: &str, kind: NodeKind) {
        match kind {
            NodeKind::Persistent => {}
            // Whatever kind a file gives these, the rest of the tree hangs on them.
            _ if Tree::BUILT_IN.contains(&path) => {}
            NodeKind::Ephemeral(owner) => match self.sessions.get_mut(owner) {
                Some(session) => session.own(path),
                None => self.strays.push(path.to_owned()),
            },
            NodeKind::Container | NodeKind::Ttl { .. } => self.reaper.track(path),
        }
    }

    pub(super) fn delete(&mut self, path: &str, zxid: Zxid, effects: &mut impl Effects) {
        let Some((parent_path, _)) = path::split(path) else { return };
        let Some(parent) = self.tree.get_mut(parent_path) else { return };
        parent.stored.pzxid = parent.stored.pzxid.max(zxid);
        let parent_acl = parent.acl.clone();
        let Some(node) = self.remove(path).or_else(|| self.remove_subtree(path)) else { return };
        self.fire(path, EventType::NODE_DELETED, &node.acl, effects);
        self.fire(parent_path, EventType::NODE_CHILDREN_CHANGED, &parent_acl, effects);
    }

    fn remove(&mut self, path: &str) -> Option<Node> {
        let node = self.tree.remove(path)?;
        match node.kind() {
            NodeKind::Persistent => {}
            NodeKind::Ephemeral(owner) => {
                if let Some(session) = self.sessions.get_mut(owner) {
                    session.disown(path);
                }
            }
            NodeKind::Container | NodeKind::Ttl { .. } => self.reaper.forget(path),
        }
        self.quotas.deleted(&mut self.tree, path, node.data_len());
        Some(node)
    }

    /// Only in a replay does a deleted node have children. They belong to a later node of the same
    /// name, and the log creates them again.
    fn remove_subtree(&mut self, top: &str) -> Option<Node> {
        let mut paths = Vec::new();
        self.tree.walk(top, |path, _| paths.push(path.to_owned()));
        paths.iter().rev().fold(None, |_, path| self.remove(path))
    }

    /// A watcher that may not read the node hears nothing, and its one-shot watch is still spent.
    fn fire(&mut self, path: &str, kind: EventType, acl: &AclList, effects: &mut impl Effects) {
        for session in self.watches.fire(path, kind) {
            if let Some(watcher) = self.sessions.attachment(session)
                && watcher.identities.require(Perms::READ, acl, &self.settings).is_ok()
            {
                effects.notify(watcher.connection, Event { session, zxid: self.zxid, kind, path });
            }
        }
    }
}

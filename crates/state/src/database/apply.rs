//! Carrying out a transaction.
//!
//! Nothing is checked here. Recovery replays a log over a snapshot that may be partly newer, so a
//! change that finds its work done, or its node gone, does what is left of it.

use std::borrow::Cow;

use zoolet_protocol::{EventType, SessionId, Stat, Zxid, path};

use super::Database;
use super::quota::Usage;
use super::txn::{Change, Txn};
use crate::sessions::Session;
use crate::tree::{Node, NodeKind, StoredStat};
use crate::watches::Trigger;

impl Database {
    /// `applied` gets each change that takes effect, with the Stat of the node it created or set.
    pub(crate) fn apply<'a>(
        &mut self,
        txn: &Txn<'a>,
        fire: &mut impl FnMut(Trigger<'_>),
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
            let stat = self.apply_change(txn, change, fire);
            applied(change, stat.unwrap_or_default());
        }
    }

    fn apply_change(
        &mut self,
        txn: &Txn<'_>,
        change: &Change<'_>,
        fire: &mut impl FnMut(Trigger<'_>),
    ) -> Option<Stat> {
        match change {
            Change::Create { path, data, acl, kind, parent_children_created } => {
                let stored = StoredStat::created(txn.zxid, txn.time_ms, *kind);
                let node = Node::new(data.as_deref(), self.acls.intern(acl), stored);
                return self.create(path, node, *parent_children_created, fire);
            }
            Change::SetData { path, data, version } => {
                let (node, old_len) = self.tree.set_data(path, data.as_deref())?;
                node.edit_stored(|stored| {
                    stored.version = *version;
                    stored.mzxid = txn.zxid;
                    stored.mtime = txn.time_ms;
                });
                let (stat, acl, usage) =
                    (node.stat(), node.acl().clone(), Usage::of(0, old_len, node.data_len()));
                self.quotas.charge(&mut self.tree, path, usage);
                fire(Trigger { path, kind: EventType::NODE_DATA_CHANGED, acl: &acl });
                return Some(stat);
            }
            Change::SetAcl { path, acl, version } => {
                let node = self.tree.get_mut(path)?;
                node.set_acl(self.acls.intern(acl));
                node.edit_stored(|stored| stored.aversion = *version);
                return Some(node.stat());
            }
            Change::Delete { path, .. } => self.delete(path, txn.zxid, fire),
            Change::OpenSession { timeout_ms } => {
                let session = self.sessions.entry(txn.session);
                session.or_insert_with(|| Session::new(*timeout_ms)).timeout_ms = *timeout_ms;
            }
            Change::CloseSession { ephemerals } => {
                for path in ephemerals {
                    self.delete(path, txn.zxid, fire);
                }
                for path in self.ephemerals_of(txn.session) {
                    self.delete(&path, txn.zxid, fire);
                }
                self.sessions.remove(&txn.session);
            }
            Change::Check { .. } | Change::Failed(_) | Change::Multi(_) => {}
        }
        None
    }

    fn ephemerals_of(&self, session: SessionId) -> Vec<Cow<'static, str>> {
        let paths = self.session(session).map(|session| session.ephemerals());
        paths.into_iter().flatten().map(|path| path.to_owned().into()).collect()
    }

    fn create(
        &mut self,
        path: &str,
        node: Node,
        children_created: i32,
        fire: &mut impl FnMut(Trigger<'_>),
    ) -> Option<Stat> {
        let (stat, kind, acl) = (node.stat(), node.kind(), node.acl().clone());
        let (parent_path, _) = path::split(path)?;
        let count_child = |parent: &mut Node| {
            let before = parent.stored().children_created;
            let after =
                if children_created == -1 { before.wrapping_add(1) } else { children_created };
            if after > before {
                parent.edit_stored(|stored| {
                    stored.children_created = after;
                    stored.pzxid = stat.czxid;
                });
            }
        };
        let Ok(parent) = self.tree.insert(path, node) else {
            // The snapshot has the node, but may have been taken of its parent just before.
            self.tree.get_mut(path)?.set_acl(acl);
            count_child(self.tree.get_mut(parent_path)?);
            return None;
        };
        count_child(parent);
        let parent_acl = parent.acl().clone();
        self.index(path, kind);
        self.quotas.created(&mut self.tree, path, stat.data_length as usize);
        fire(Trigger { path, kind: EventType::NODE_CREATED, acl: &acl });
        fire(Trigger {
            path: parent_path,
            kind: EventType::NODE_CHILDREN_CHANGED,
            acl: &parent_acl,
        });
        Some(stat)
    }

    pub(crate) fn delete(&mut self, path: &str, zxid: Zxid, fire: &mut impl FnMut(Trigger<'_>)) {
        let Some((parent_path, _)) = path::split(path) else { return };
        let Some(parent) = self.tree.get_mut(parent_path) else { return };
        parent.edit_stored(|stored| stored.pzxid = stored.pzxid.max(zxid));
        let parent_acl = parent.acl().clone();
        let Some(node) = self.remove(path).or_else(|| self.remove_subtree(path)) else { return };
        fire(Trigger { path, kind: EventType::NODE_DELETED, acl: node.acl() });
        fire(Trigger {
            path: parent_path,
            kind: EventType::NODE_CHILDREN_CHANGED,
            acl: &parent_acl,
        });
    }

    fn remove(&mut self, path: &str) -> Option<Node> {
        let node = self.tree.remove(path)?;
        match node.kind() {
            NodeKind::Persistent => {}
            NodeKind::Ephemeral(owner) => {
                if let Some(session) = self.sessions.get_mut(&owner) {
                    self.superseded += session.disown(path);
                }
            }
            NodeKind::Container | NodeKind::Ttl { .. } => _ = self.reapable.remove(path),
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
}

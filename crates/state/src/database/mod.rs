//! What transactions change: the tree, and the sessions with their ephemeral nodes.

mod apply;
mod quota;
mod snapshot;
mod txn;

use std::collections::BTreeSet;

use foldhash::HashMap;
use zoolet_protocol::{SessionId, Zxid};

use self::quota::Quotas;
pub(crate) use self::quota::Usage;
pub use self::snapshot::Snapshot;
pub use self::txn::{Change, Txn};
use crate::access::AclTable;
use crate::sessions::Session;
use crate::tree::{Node, NodeKind, Tree};

/// The result of all transactions up to one zxid. The leader has one, and a member that has
/// fallen behind has an older copy.
#[derive(Debug)]
pub struct Database {
    pub(crate) zxid: Zxid,
    pub(crate) tree: Tree,
    pub(crate) sessions: HashMap<SessionId, Session>,
    pub(crate) acls: AclTable,
    pub(crate) quotas: Quotas,
    /// Every container and TTL node that is not built in.
    pub(crate) reapable: BTreeSet<Box<str>>,
    /// While a tree is being loaded: the ephemerals whose session is not known so far.
    pub(crate) ownerless: Vec<String>,
    /// The part of [`Database::superseded_bytes`] that the tree does not count.
    pub(crate) superseded: u64,
}

impl Database {
    /// `tree` less its ephemerals, with no sessions, at the zxid of its latest change. This walks
    /// the whole tree, so do it before taking a lock.
    pub fn of_tree(tree: Tree) -> Self {
        let changes = tree.nodes().map(|node| node.stored().mzxid.max(node.stored().pzxid));
        let zxid = changes.fold(Zxid(0), Zxid::max);
        let mut database = Self::from_snapshot(Snapshot { zxid, sessions: Vec::new(), tree });
        database.settle_ownerless();
        database
    }

    pub(crate) fn from_snapshot(snapshot: Snapshot) -> Self {
        let mut database = Self::from_exact_snapshot(snapshot);
        // A snapshot taken under load has its quota figures from another moment than its nodes.
        database.quotas.recount(&mut database.tree);
        database
    }

    /// Changes no node, so that a replica stays as the others are.
    pub(crate) fn from_exact_snapshot(Snapshot { zxid, sessions, tree }: Snapshot) -> Self {
        let sessions = sessions.into_iter().map(|(id, timeout_ms)| (id, Session::new(timeout_ms)));
        let mut database = Self {
            zxid,
            sessions: sessions.collect(),
            acls: AclTable::default(),
            quotas: Quotas::of(&tree),
            reapable: BTreeSet::new(),
            ownerless: Vec::new(),
            superseded: 0,
            tree,
        };
        let tree = database.tree.clone();
        tree.walk_but_persistent_leaves(|path, node| database.index(path, node.kind()));
        database
    }

    /// A copy that shares the nodes and the lists of ephemerals until one side changes them.
    pub fn fork(&self) -> Self {
        Self {
            zxid: self.zxid,
            tree: self.tree.clone(),
            sessions: self.sessions.clone(),
            acls: AclTable::default(),
            quotas: self.quotas.clone(),
            // Only the leader reaps.
            reapable: BTreeSet::new(),
            ownerless: Vec::new(),
            superseded: 0,
        }
    }

    /// A running total of the memory that changes have left to the forks that shared it.
    pub(crate) fn superseded_bytes(&self) -> u64 {
        self.superseded + self.tree.copied_bytes()
    }

    /// Counts the data and ACLs that `change` is about to replace or delete.
    pub(crate) fn count_superseded(&mut self, change: &Change<'_>) {
        self.superseded += self.bytes_replaced_by(change) as u64;
    }

    fn bytes_replaced_by(&self, change: &Change<'_>) -> usize {
        let data = |path: &str| self.tree.get(path).map_or(0, Node::data_len);
        let acl = |path: &str| self.tree.get(path).map_or(0, |node| node.acl().bytes());
        match change {
            Change::SetData { path, .. } => data(path),
            Change::SetAcl { path, .. } => acl(path),
            Change::Delete { path, .. } => data(path) + acl(path),
            Change::CloseSession { ephemerals } => {
                ephemerals.iter().map(|path| data(path) + acl(path)).sum()
            }
            Change::Multi(changes) => changes.iter().map(|it| self.bytes_replaced_by(it)).sum(),
            _ => 0,
        }
    }

    #[inline]
    pub fn zxid(&self) -> Zxid {
        self.zxid
    }

    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    #[inline]
    pub fn session(&self, id: SessionId) -> Option<&Session> {
        self.sessions.get(&id)
    }

    /// In no particular order.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = (SessionId, &Session)> {
        self.sessions.iter().map(|(id, session)| (*id, session))
    }

    /// Sorted, which for one member's sessions is oldest first.
    pub fn session_ids(&self) -> Vec<SessionId> {
        let mut ids: Vec<_> = self.sessions.keys().copied().collect();
        ids.sort_unstable();
        ids
    }

    /// An estimate of the memory that nodes and ACLs take.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.tree.bytes() + self.acls.bytes()
    }

    /// Lists a node with whatever will end its life.
    pub(crate) fn index(&mut self, path: &str, kind: NodeKind) {
        match kind {
            NodeKind::Persistent => {}
            // Whatever kind a file gives these, the rest of the tree hangs on them.
            _ if Tree::BUILT_IN.contains(&path) => {}
            NodeKind::Ephemeral(owner) => match self.sessions.get_mut(&owner) {
                Some(session) => self.superseded += session.own(path),
                None => self.ownerless.push(path.to_owned()),
            },
            NodeKind::Container | NodeKind::Ttl { .. } => _ = self.reapable.insert(path.into()),
        }
    }

    /// Gives each ownerless ephemeral to its session if that has turned up, and deletes the rest.
    pub(crate) fn settle_ownerless(&mut self) {
        for path in std::mem::take(&mut self.ownerless) {
            let Some(NodeKind::Ephemeral(owner)) = self.tree.get(&path).map(Node::kind) else {
                continue;
            };
            match self.sessions.get_mut(&owner) {
                Some(session) => self.superseded += session.own(&path),
                None => self.delete(&path, self.zxid, &mut |_| {}),
            }
        }
    }
}

//! The state as a whole: taking a copy of it, and starting from one.

use zoolet_protocol::Zxid;

use crate::database::{Database, Snapshot, Txn};
use crate::effects::Effects;
use crate::leader::Leader;
use crate::member::Member;
use crate::now::Now;
use crate::release::Behaviour;
use crate::settings::Settings;
use crate::state::State;
use crate::tree::{CONFIG_PATH, Node, Tree};

impl State {
    /// A fresh server: the built-in nodes, at zxid zero.
    pub fn new(settings: Settings, now: Now) -> Self {
        let mut snapshot = Snapshot::fresh();
        fit_to_release(&mut snapshot.tree, &settings);
        Self::from_snapshot(settings, snapshot, now)
    }

    /// Cheap enough to take between two requests, whatever the size of the tree.
    pub fn snapshot(&self) -> Snapshot {
        let database = self.database();
        let mut sessions: Vec<_> =
            database.sessions().map(|(id, session)| (id, session.timeout_ms)).collect();
        sessions.sort_unstable();
        Snapshot { zxid: database.zxid, sessions, tree: database.tree.clone() }
    }

    /// Starts from a snapshot. [`State::replay`] and [`State::finish_recovery`] come next.
    pub fn from_snapshot(settings: Settings, snapshot: Snapshot, now: Now) -> Self {
        let leader = Leader::new(Database::from_snapshot(snapshot), &settings);
        Self { settings, leader, members: vec![Member::new(1, now)], ensemble: None }
    }

    /// Applies a logged transaction, which the snapshot may already hold in part or in full.
    pub fn replay(&mut self, txn: &Txn<'_>) {
        self.leader.database.apply(txn, &mut |_| {}, |_, _| {});
    }

    /// Gives the sessions a full timeout, and drops the ephemerals that have none.
    pub fn finish_recovery(&mut self, now: Now) {
        self.leader.database.tree.add_missing_built_ins();
        fit_to_release(&mut self.leader.database.tree, &self.settings);
        self.leader.database.settle_ownerless();
        self.restart_timeouts(now);
    }

    /// Expires every session, then goes on from `database`. That takes one zxid, for which no
    /// transaction stands. Returns the old database, which may be slow to drop.
    pub fn replace(
        &mut self,
        mut database: Database,
        now: Now,
        effects: &mut impl Effects,
    ) -> Database {
        assert!(database.sessions.is_empty(), "no session survives a replacement");
        fit_to_release(&mut database.tree, &self.settings);
        let local = self.members.iter().flat_map(Member::local_session_ids);
        for session in self.database().session_ids().into_iter().chain(local).collect::<Vec<_>>() {
            self.expire(session, now, effects);
        }
        database.zxid = Zxid(database.zxid.max(self.zxid()).0.saturating_add(1));
        self.leader.reaper = Default::default();
        let replaced = std::mem::replace(&mut self.leader.database, database);
        self.share_replaced_database(now, effects);
        replaced
    }
}

/// Takes the config node away if the release has none. One that has been changed is kept.
fn fit_to_release(tree: &mut Tree, settings: &Settings) {
    let is_unchanged = |node: &Node| node.data_len() == 0 && node.stored().aversion == -1;
    if !settings.release.has(Behaviour::ConfigNode)
        && tree.get(CONFIG_PATH).is_some_and(is_unchanged)
    {
        tree.remove(CONFIG_PATH);
    }
}

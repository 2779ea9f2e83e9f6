//! Deleting the containers and TTL nodes that have served their time.

use std::collections::BTreeSet;

use zoolet_protocol::{SessionId, path};

use super::hash_order::{HashOrder, hash};
use super::{Change, Database, Effects, Node, NodeKind, Now, Settings, State};

/// When the next round is. Rounds fall on multiples of the interval.
#[derive(Debug, Default)]
pub(super) struct Reaper {
    /// `None` while there is nothing to reap, so that an idle server sleeps.
    next_run_ms: Option<i64>,
}

impl Reaper {
    pub fn next_run_ms(&self, database: &Database, now: Now) -> Option<i64> {
        // A first node makes a tick due at once, which then finds the time of its round.
        self.next_run_ms.or((!database.reapable.is_empty()).then_some(now.steady_ms))
    }

    /// Whether a round is due. Either way, it plans the next.
    pub fn take_turn(&mut self, database: &Database, now: Now, settings: &Settings) -> bool {
        let is_due = self.next_run_ms.is_some_and(|run_ms| run_ms <= now.steady_ms);
        let rounds = now.steady_ms / settings.reap_interval_ms + 1;
        let next_ms = rounds.saturating_mul(settings.reap_interval_ms);
        self.next_run_ms = (!database.reapable.is_empty()).then_some(next_ms);
        is_due
    }
}

impl State {
    /// Makes one round. A container that this round empties waits for the next.
    pub(super) fn reap(&mut self, now: Now, effects: &mut impl Effects) -> Vec<String> {
        let spent = self.spent_among(self.database().reapable.iter().map(|path| &**path), now);
        self.delete_spent(spent, now, effects)
    }

    /// Makes rounds until one finds nothing. Only the parents of what went can be next.
    pub(super) fn reap_fully(&mut self, now: Now, effects: &mut impl Effects) {
        let mut gone = self.reap(now, effects);
        while !gone.is_empty() {
            let parents = gone.iter().filter_map(|child| Some(path::split(child)?.0));
            let parents: BTreeSet<_> =
                parents.filter(|parent| self.database().reapable.contains(*parent)).collect();
            gone = self.delete_spent(self.spent_among(parents.into_iter(), now), now, effects);
        }
    }

    fn spent_among<'a>(&self, paths: impl Iterator<Item = &'a str>, now: Now) -> Vec<String> {
        let is_spent = |path: &&str| {
            self.tree().get(path).is_some_and(|node| is_spent(node, now, &self.settings))
        };
        paths.filter(is_spent).map(String::from).collect()
    }

    fn delete_spent(
        &mut self,
        mut spent: Vec<String>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Vec<String> {
        // Apache gathers a round in a hash set.
        let order = HashOrder::grown_to(spent.len().saturating_sub(1));
        spent.sort_by_cached_key(|path| order.bucket(hash(path)));
        for path in &spent {
            let change = Change::Delete { path: path.into(), reaped: true };
            self.commit((SessionId(0), 0), change, now, effects, |_, _| {});
        }
        spent
    }
}

fn is_spent(node: &Node, now: Now, settings: &Settings) -> bool {
    let unchanged_for = |ms: i64| ms > 0 && now.wall_ms.saturating_sub(node.stored().mtime) >= ms;
    node.child_count() == 0
        && match node.kind() {
            NodeKind::Container => {
                node.stored().children_created > 0
                    || unchanged_for(settings.container_unused_ms_max)
            }
            NodeKind::Ttl { ms } => unchanged_for(ms),
            NodeKind::Persistent | NodeKind::Ephemeral(_) => false,
        }
}

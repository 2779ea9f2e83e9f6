//! Deleting the containers and TTL nodes that have served their time.

use std::collections::BTreeSet;

use zoolet_protocol::{SessionId, path};

use crate::database::Change;
use crate::effects::Effects;
use crate::hash_order::{HashOrder, hash};
use crate::now::Now;
use crate::settings::Settings;
use crate::state::State;
use crate::tree::{Node, NodeKind};

impl State {
    /// Makes one round. A container that this round empties waits for the next.
    pub(crate) fn reap(&mut self, now: Now, effects: &mut impl Effects) -> Vec<String> {
        let spent = self.spent_among(self.database().reapable.iter().map(|path| &**path), now);
        self.delete_spent(spent, now, effects)
    }

    /// Makes rounds until one finds nothing. Only the parents of what went can be next.
    pub(crate) fn reap_fully(&mut self, now: Now, effects: &mut impl Effects) {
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

//! One session's ephemeral nodes, so arranged that no request has to look through them all.

use std::collections::{BTreeMap, BTreeSet};

use super::Ephemeral;
use crate::call::Key;

#[derive(Default)]
pub struct Owned {
    /// By their parent, and the place of their creation.
    nodes: BTreeMap<(Key, u64), Key>,
    /// Those that are not sequential, by that place.
    pub(super) singles: BTreeMap<u64, Key>,
    /// The parents under which it has an entry.
    pub(super) queues: BTreeSet<Key>,
}

impl Owned {
    /// Under each parent, the newest first.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Key> {
        self.nodes.values().rev().copied()
    }

    pub(super) fn under(&self, parent: Key) -> impl Iterator<Item = Key> {
        self.nodes.range((parent, 0)..=(parent, u64::MAX)).map(|(_, key)| *key)
    }

    pub(super) fn add(&mut self, node: &Ephemeral) {
        self.nodes.insert((node.parent, node.created.seq()), node.key);
        if !node.is_sequential {
            self.singles.insert(node.created.seq(), node.key);
        }
    }

    pub(super) fn remove(&mut self, node: &Ephemeral) {
        self.nodes.remove(&(node.parent, node.created.seq()));
        self.singles.remove(&node.created.seq());
        if self.under(node.parent).next().is_none() {
            self.queues.remove(&node.parent);
        }
    }
}

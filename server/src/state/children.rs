//! A node's children: found by name, and listed in Apache's order.
//!
//! Lookups use a seeded hash, so names with one Java hash are no slower than any others.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Node;
use super::arena::{Arena, SlotId};
use super::hash_order::HashOrder;

#[derive(Clone, Copy, Debug)]
struct Child {
    id: SlotId,
    arrival: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Children {
    by_name: HashTable<Child>,
    hasher: RandomState,
    order: HashOrder,
    /// Sorted when first asked for, and kept until the children change.
    listing: OnceLock<Box<[SlotId]>>,
}

impl Default for Children {
    fn default() -> Self {
        Self {
            by_name: HashTable::new(),
            hasher: RandomState::default(),
            order: HashOrder::with_buckets(8),
            listing: OnceLock::new(),
        }
    }
}

impl Children {
    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn find(&self, name: &str, nodes: &Arena<Node>) -> Option<SlotId> {
        let hash = self.hasher.hash_one(name);
        self.by_name.find(hash, |child| nodes[child.id].name() == name).map(|child| child.id)
    }

    /// No child may have the name of `id` yet.
    pub fn insert(&mut self, id: SlotId, nodes: &Arena<Node>) {
        let name_of = |child: &Child| nodes[child.id].name();
        let name = nodes[id].name();
        let arrival = self.order.admit(name, self.by_name.iter().map(name_of));
        let rehash = |child: &Child| self.hasher.hash_one(name_of(child));
        self.by_name.insert_unique(self.hasher.hash_one(name), Child { id, arrival }, rehash);
        self.listing.take();
    }

    pub fn remove(&mut self, id: SlotId, nodes: &Arena<Node>) {
        let hash = self.hasher.hash_one(nodes[id].name());
        if let Ok(entry) = self.by_name.find_entry(hash, |child| child.id == id) {
            entry.remove();
        }
        // A drained queue gives its room back, and is quick to list again.
        if self.by_name.capacity() > 64 + self.len() * 8 {
            let rehash = |child: &Child| self.hasher.hash_one(nodes[child.id].name());
            self.by_name.shrink_to(self.by_name.len() * 2, rehash);
        }
        self.listing.take();
    }

    pub fn listing(&self, nodes: &Arena<Node>) -> &[SlotId] {
        self.listing.get_or_init(|| {
            let rank = |child: &Child| self.order.rank(nodes[child.id].name(), child.arrival);
            let mut ranked: Vec<_> =
                self.by_name.iter().map(|child| (rank(child), child.id)).collect();
            ranked.sort_unstable_by_key(|(rank, _)| *rank);
            ranked.iter().map(|(_, id)| *id).collect()
        })
    }
}

//! A node's children: found by name, and listed in Apache's order.
//!
//! Lookups use a seeded hash, so names with one Java hash are no slower than any others.

mod listing;

use std::hash::BuildHasher;
use std::sync::OnceLock;

use bytes::Bytes;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use self::listing::Listing;
use super::Node;
use super::arena::{Arena, SlotId};
use super::hash_order::HashOrder;

#[derive(Clone, Debug)]
pub(super) struct Children {
    by_name: HashTable<SlotId>,
    hasher: RandomState,
    order: HashOrder,
    /// Worked out when first asked for.
    listing: OnceLock<Box<Listing>>,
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

    /// An estimate of the memory that the table and the listing take.
    pub fn bytes(&self) -> usize {
        let listing = self.listing.get().map_or(0, |listing| listing.bytes());
        size_of::<Self>() + self.by_name.allocation_size() + listing
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8], nodes: &Arena<Node>) -> Option<SlotId> {
        self.by_name.find(self.hasher.hash_one(name), |id| key(*id, nodes) == name).copied()
    }

    pub fn reserve(&mut self, count: usize, nodes: &Arena<Node>) {
        self.by_name.reserve(count, |id| self.hasher.hash_one(key(*id, nodes)));
    }

    /// Puts `node` in the arena and among the children, none of which may have its name.
    pub fn insert(&mut self, mut node: Node, nodes: &mut Arena<Node>) -> SlotId {
        debug_assert!(self.find(node.name().as_bytes(), nodes).is_none());
        let buckets = self.order.buckets();
        node.arrival =
            self.order.admit(node.name(), self.by_name.iter().map(|id| nodes[*id].name()));
        let hash = self.hasher.hash_one(node.name().as_bytes());
        let id = nodes.insert(node);
        self.by_name.insert_unique(hash, id, |id| self.hasher.hash_one(key(*id, nodes)));
        if self.order.buckets() != buckets {
            self.listing.take();
        }
        if let Some((listing, position)) = self.place_in_listing(id, nodes) {
            listing.insert(position, id, nodes[id].name());
        }
        id
    }

    /// Takes a child out of the children and of the arena.
    pub fn remove(&mut self, id: SlotId, nodes: &mut Arena<Node>) -> Node {
        let rehash = |id: &SlotId| self.hasher.hash_one(key(*id, nodes));
        let entry = self.by_name.find_entry(rehash(&id), |other| *other == id);
        entry.expect("only a child is removed").remove();
        // A drained queue gives its room back, and is quick to list again.
        if self.by_name.capacity() > 64 + self.len() * 8 {
            self.by_name.shrink_to(self.by_name.len() * 2, rehash);
            self.listing.take();
        }
        if let Some((listing, position)) = self.place_in_listing(id, nodes) {
            listing.remove(position, id);
        }
        nodes.remove(id)
    }

    pub fn listing(&self, nodes: &Arena<Node>) -> &[SlotId] {
        self.sorted(nodes).ids()
    }

    /// The listing as a jute vector of names.
    pub fn encoded_names(&self, nodes: &Arena<Node>) -> &Bytes {
        self.sorted(nodes).encoded_names(nodes)
    }

    /// The `wanted` part of the listing. It sorts no more than that, and keeps nothing.
    pub fn select(&self, nodes: &Arena<Node>, wanted: impl Fn(&Node) -> bool) -> Vec<SlotId> {
        let selected = self.by_name.iter().filter(|id| wanted(&nodes[**id]));
        let mut ranked: Vec<_> = selected.map(|id| (rank(self.order, &nodes[*id]), *id)).collect();
        ranked.sort_unstable_by_key(|(rank, _)| *rank);
        ranked.iter().map(|(_, id)| *id).collect()
    }

    fn sorted(&self, nodes: &Arena<Node>) -> &Listing {
        let listing =
            self.listing.get_or_init(|| Box::new(Listing::new(self.select(nodes, |_| true))));
        assert_eq!(listing.ids().len(), self.len(), "the listing holds every child");
        listing
    }

    /// Where a child that comes or goes belongs, unless the listing is not worth keeping.
    fn place_in_listing(
        &mut self,
        id: SlotId,
        nodes: &Arena<Node>,
    ) -> Option<(&mut Listing, usize)> {
        if !self.listing.get_mut()?.is_worth_updating() {
            self.listing.take();
        }
        let (listing, order) = (self.listing.get_mut()?, self.order);
        let own = rank(order, &nodes[id]);
        let position = listing.ids().partition_point(|other| rank(order, &nodes[*other]) < own);
        Some((listing, position))
    }
}

fn rank(order: HashOrder, node: &Node) -> u64 {
    order.rank(node.name(), node.arrival)
}

#[inline]
fn key(id: SlotId, nodes: &Arena<Node>) -> &[u8] {
    nodes[id].name().as_bytes()
}

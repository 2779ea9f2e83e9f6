//! A node's children: found by name, and listed in Apache's order.
//!
//! Lookups use a seeded hash, so names with one Java hash are no slower than any others.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use bytes::Bytes;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::arena::{Arena, SlotId, Value};
use super::listing::Listing;
use crate::hash_order::HashOrder;

/// What [`Children`] needs of a node.
pub(super) trait Child: Value {
    fn name(&self) -> &str;
    /// Its place in the order in which its parent's children were made.
    fn arrival(&self) -> u32;
    fn set_arrival(&mut self, arrival: u32);
}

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
    #[inline]
    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    /// An estimate of the memory that the table and the listing take.
    pub fn bytes(&self) -> usize {
        let listing = self.listing.get().map_or(0, |listing| listing.bytes());
        size_of::<Self>() + self.by_name.allocation_size() + listing
    }

    #[inline(always)]
    pub fn find<'a, N: Child>(&self, name: &[u8], nodes: &'a Arena<N>) -> Option<(SlotId, &'a N)> {
        // A loop, because the compiler does not inline the iterator's own search.
        for &id in self.by_name.iter_hash(self.hasher.hash_one(name)) {
            let node = &nodes[id];
            if node.name().as_bytes() == name {
                return Some((id, node));
            }
        }
        None
    }

    pub fn reserve(&mut self, count: usize, nodes: &Arena<impl Child>) {
        self.by_name.reserve(count, |id| self.hasher.hash_one(key(*id, nodes)));
    }

    /// Puts `node` in the arena and among the children, none of which may have its name.
    pub fn insert<N: Child>(&mut self, mut node: N, nodes: &mut Arena<N>) -> SlotId {
        debug_assert!(self.find(node.name().as_bytes(), nodes).is_none());
        let buckets = self.order.buckets();
        let arrival =
            self.order.admit(node.name(), self.by_name.iter().map(|id| nodes[*id].name()));
        node.set_arrival(arrival);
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
    pub fn remove<N: Child>(&mut self, id: SlotId, nodes: &mut Arena<N>) -> N {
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

    pub fn listing(&self, nodes: &Arena<impl Child>) -> &[SlotId] {
        self.sorted(nodes).ids()
    }

    /// The listing as a jute vector of names.
    pub fn encoded_names(&self, nodes: &Arena<impl Child>) -> &Bytes {
        self.sorted(nodes).encoded_names(|id| nodes[id].name())
    }

    /// The `wanted` part of the listing. It sorts no more than that, and keeps nothing.
    pub fn select<N: Child>(&self, nodes: &Arena<N>, wanted: impl Fn(&N) -> bool) -> Vec<SlotId> {
        let selected = self.by_name.iter().filter(|id| wanted(&nodes[**id]));
        let mut ranked: Vec<_> = selected.map(|id| (rank(self.order, &nodes[*id]), *id)).collect();
        ranked.sort_unstable_by_key(|(rank, _)| *rank);
        ranked.iter().map(|(_, id)| *id).collect()
    }

    fn sorted(&self, nodes: &Arena<impl Child>) -> &Listing {
        let listing =
            self.listing.get_or_init(|| Box::new(Listing::new(self.select(nodes, |_| true))));
        assert_eq!(listing.ids().len(), self.len(), "the listing holds every child");
        listing
    }

    /// Where a child that comes or goes belongs, unless the listing is not worth keeping.
    fn place_in_listing(
        &mut self,
        id: SlotId,
        nodes: &Arena<impl Child>,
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

fn rank(order: HashOrder, node: &impl Child) -> u64 {
    order.rank(node.name(), node.arrival())
}

#[inline]
fn key(id: SlotId, nodes: &Arena<impl Child>) -> &[u8] {
    nodes[id].name().as_bytes()
}

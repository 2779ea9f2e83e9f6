//! A node's children in the order of getChildren, and that reply's list of names.
//!
//! A queue's consumers list it again after every few changes. So while clients keep asking, a change
//! updates the listing in place. Otherwise a change discards it.

use std::sync::OnceLock;

use bytes::Bytes;
use zoolet_protocol::Encode;

use super::arena::SlotId;

/// Past this many changes with no getChildren between, sorting afresh costs less than keeping up.
const UPDATES_MAX: usize = 1024;
/// The same for encoding afresh.
const NAME_UPDATES_MAX: usize = 16;
const COUNT_BYTES: usize = size_of::<i32>();

#[derive(Clone, Debug)]
pub(super) struct Listing {
    ids: Vec<SlotId>,
    names: OnceLock<EncodedNames>,
    /// Set by a getChildren, and cleared by the next change.
    was_asked_for: OnceLock<()>,
    changes_since_asked: usize,
}

/// A jute vector of strings.
#[derive(Clone, Debug)]
struct EncodedNames {
    bytes: Bytes,
    /// Of each name with its length, to find a position without decoding.
    sizes: Vec<u32>,
}

impl Listing {
    pub fn new(ids: Vec<SlotId>) -> Self {
        let (names, was_asked_for) = Default::default();
        Self { ids, names, was_asked_for, changes_since_asked: UPDATES_MAX }
    }

    pub fn ids(&self) -> &[SlotId] {
        &self.ids
    }

    pub fn bytes(&self) -> usize {
        let names = self.names.get().map_or(0, |it| it.bytes.len() + size_of_val(&*it.sizes));
        size_of_val(&*self.ids) + names
    }

    pub fn encoded_names<'a>(&self, name_of: impl Fn(SlotId) -> &'a str) -> &Bytes {
        self.was_asked_for.get_or_init(|| ());
        &self.names.get_or_init(|| EncodedNames::of(&self.ids, name_of)).bytes
    }

    /// Counts a change that is about to be made, and tells whether to keep up with it.
    pub fn is_worth_updating(&mut self) -> bool {
        if self.was_asked_for.take().is_some() {
            self.changes_since_asked = 0;
        }
        self.changes_since_asked += 1;
        if self.changes_since_asked > NAME_UPDATES_MAX {
            self.names.take();
        }
        self.changes_since_asked <= UPDATES_MAX.min(self.ids.len() / 8)
    }

    pub fn insert(&mut self, position: usize, id: SlotId, name: &str) {
        self.ids.insert(position, id);
        if let Some(names) = self.names.get_mut() {
            let mut encoded = Vec::new();
            name.encode(&mut encoded);
            names.sizes.insert(position, encoded.len() as u32);
            names.splice(position, 0, &encoded);
        }
    }

    pub fn remove(&mut self, position: usize, id: SlotId) {
        assert_eq!(self.ids.remove(position), id, "the listing is sorted by rank");
        if let Some(names) = self.names.get_mut() {
            let size = names.sizes.remove(position);
            names.splice(position, size as usize, &[]);
        }
    }
}

impl EncodedNames {
    fn of<'a>(ids: &[SlotId], name_of: impl Fn(SlotId) -> &'a str) -> Self {
        // Siblings tend to have names of one length.
        let name_bytes = ids.first().map_or(0, |id| name_of(*id).len().min(64));
        let mut bytes = Vec::with_capacity(COUNT_BYTES + ids.len() * (COUNT_BYTES + name_bytes));
        (ids.len() as i32).encode(&mut bytes);
        let encode = |id: &SlotId| {
            let start = bytes.len();
            name_of(*id).encode(&mut bytes);
            (bytes.len() - start) as u32
        };
        let sizes = ids.iter().map(encode).collect();
        Self { bytes: bytes.into_boxed_slice().into(), sizes }
    }

    /// Follows a change to `sizes` at `position`. It copies the bytes only if a reply shares them.
    fn splice(&mut self, position: usize, removed_bytes: usize, inserted: &[u8]) {
        let before: usize = self.sizes[..position].iter().map(|size| *size as usize).sum();
        let (start, mut bytes) = (COUNT_BYTES + before, Vec::from(std::mem::take(&mut self.bytes)));
        bytes.splice(start..start + removed_bytes, inserted.iter().copied());
        bytes[..COUNT_BYTES].copy_from_slice(&(self.sizes.len() as i32).to_be_bytes());
        self.bytes = bytes.into();
    }
}

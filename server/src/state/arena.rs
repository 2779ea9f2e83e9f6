//! Numbered slots that are cheap to copy as a whole.
//!
//! Copies share their chunks until one side writes to a chunk. That is what lets a snapshot or a
//! checkpoint hold one moment of the tree while clients go on.

use std::ops::{Index, IndexMut};

// With no weak count, it takes no atomic write to find that a chunk is not shared.
use triomphe::Arc;

const CHUNK_SLOTS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SlotId(u32);

impl SlotId {
    /// What the first insert returns.
    pub const FIRST: Self = Self(0);

    fn place(self) -> (usize, usize) {
        (self.0 as usize / CHUNK_SLOTS, self.0 as usize % CHUNK_SLOTS)
    }
}

#[derive(Clone, Debug)]
enum Slot<T> {
    Used(T),
    Free { next: SlotId },
}

#[derive(Clone, Debug)]
pub(super) struct Arena<T> {
    chunks: Vec<Arc<[Slot<T>; CHUNK_SLOTS]>>,
    /// The head of the free list, which ends at the first slot of the next chunk to be made.
    free: SlotId,
    len: usize,
}

impl<T: Clone> Arena<T> {
    pub fn new() -> Self {
        Self { chunks: Vec::new(), free: SlotId::FIRST, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn insert(&mut self, value: T) -> SlotId {
        let id = self.free;
        if id.place().0 == self.chunks.len() {
            widen_heap();
            let link = |index| Slot::Free { next: SlotId(id.0 + index as u32 + 1) };
            self.chunks.push(Arc::new(std::array::from_fn(link)));
        }
        match std::mem::replace(self.slot_mut(id), Slot::Used(value)) {
            Slot::Free { next } => self.free = next,
            Slot::Used(_) => unreachable!("the free list holds only free slots"),
        }
        self.len += 1;
        id
    }

    pub fn remove(&mut self, id: SlotId) -> T {
        let next = std::mem::replace(&mut self.free, id);
        self.len -= 1;
        match std::mem::replace(self.slot_mut(id), Slot::Free { next }) {
            Slot::Used(value) => value,
            Slot::Free { .. } => unreachable!("an id does not outlive its value"),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter()).filter_map(|slot| match slot {
            Slot::Used(value) => Some(value),
            Slot::Free { .. } => None,
        })
    }

    fn slot_mut(&mut self, id: SlotId) -> &mut Slot<T> {
        let (chunk, index) = id.place();
        &mut Arc::make_mut(&mut self.chunks[chunk])[index]
    }
}

/// glibc grows a thread's heap by one system call for each page. A block that is taken and given
/// back makes room in one call for a chunk and what its values own.
fn widen_heap() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(64 << 10)));
}

impl<T> Index<SlotId> for Arena<T> {
    type Output = T;

    fn index(&self, id: SlotId) -> &T {
        let (chunk, index) = id.place();
        match &self.chunks[chunk][index] {
            Slot::Used(value) => value,
            Slot::Free { .. } => unreachable!("an id does not outlive its value"),
        }
    }
}

impl<T: Clone> IndexMut<SlotId> for Arena<T> {
    fn index_mut(&mut self, id: SlotId) -> &mut T {
        match self.slot_mut(id) {
            Slot::Used(value) => value,
            Slot::Free { .. } => unreachable!("an id does not outlive its value"),
        }
    }
}

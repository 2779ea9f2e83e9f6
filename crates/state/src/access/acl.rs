//! Access control lists, and how they are shared between nodes.

use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashSet;
use zoolet_protocol::Acl;

pub(super) static OPEN: [Acl<'static>; 1] = [Acl::OPEN];

/// A node's ACL. Clones share one list. The usual, open one is `None`, and so costs nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AclList(Option<Arc<Vec<Acl<'static>>>>);

impl AclList {
    pub fn new(entries: Vec<Acl<'static>>) -> Self {
        Self((entries != OPEN).then(|| Arc::new(entries)))
    }

    /// Everything to everyone.
    pub const fn open() -> Self {
        Self(None)
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the two share one list, which is quicker to tell than whether they are equal.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// An estimate of the memory that the list takes.
    pub(crate) fn bytes(&self) -> usize {
        if self.is_open() {
            return 0;
        }
        let texts = self.iter().flat_map(|entry| [&entry.scheme, &entry.id]).flatten();
        size_of_val(&**self) + texts.map(|text| text.len()).sum::<usize>()
    }

    /// The list for a caller who may not see password hashes.
    pub(crate) fn masked(&self) -> Vec<Acl<'static>> {
        let mut entries = self.to_vec();
        for entry in entries.iter_mut().filter(|entry| entry.scheme.as_deref() == Some("digest")) {
            if let Some((user, _hash)) = entry.id.as_deref().and_then(|id| id.split_once(':')) {
                entry.id = Some(format!("{user}:x").into());
            }
        }
        entries
    }
}

impl Deref for AclList {
    type Target = [Acl<'static>];

    fn deref(&self) -> &Self::Target {
        self.0.as_deref().map_or(&OPEN, Vec::as_slice)
    }
}

/// Lets nodes with equal ACLs share one list.
#[derive(Debug, Default)]
pub(crate) struct AclTable {
    lists: HashSet<AclList>,
    bytes: usize,
    sweep_at_bytes: usize,
}

impl AclTable {
    pub fn intern(&mut self, acl: &AclList) -> AclList {
        if acl.is_open() {
            return acl.clone();
        }
        if let Some(known) = self.lists.get(acl) {
            return known.clone();
        }
        if self.bytes >= self.sweep_at_bytes {
            self.sweep();
        }
        self.bytes += acl.bytes();
        self.lists.insert(acl.clone());
        acl.clone()
    }

    /// An estimate of the memory that the lists take, unused ones included until a sweep.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn sweep(&mut self) {
        let unused =
            self.lists.extract_if(|list| list.0.as_ref().map(Arc::strong_count) == Some(1));
        self.bytes -= unused.map(|list| list.bytes()).sum::<usize>();
        self.sweep_at_bytes = self.bytes * 2 + 4096;
    }
}

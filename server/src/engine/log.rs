//! The engine's side of the transaction log: what has been recorded, and what is on disk.

use zoolet_protocol::Zxid;
use zoolet_state::{State, Txn};
use zoolet_storage::{StagedSnapshot, Storage, StorageStats};

pub(crate) struct Log {
    /// `None` in memory.
    storage: Option<Storage>,
    recorded: Zxid,
    synced: Zxid,
    /// The last, the least and the greatest size of this epoch's transactions. Only in an ensemble.
    proposal_bytes: Option<[i64; 3]>,
}

impl Log {
    pub(super) fn new(storage: Option<Storage>, zxid: Zxid) -> Self {
        // In memory there is nothing to wait for.
        let synced = if storage.is_some() { zxid } else { Zxid(i64::MAX) };
        Self { storage, recorded: zxid, synced, proposal_bytes: None }
    }

    /// The latest transaction.
    pub(super) fn recorded(&self) -> Zxid {
        self.recorded
    }

    pub(super) fn is_synced(&self, zxid: Zxid) -> bool {
        zxid <= self.synced
    }

    /// Whether so much waits for the disk that writes must wait too.
    #[inline]
    pub(super) fn is_backlogged(&self) -> bool {
        self.storage.as_ref().is_some_and(Storage::is_backlogged)
    }

    /// All zero in memory.
    pub(super) fn stats(&self) -> StorageStats {
        self.storage.as_ref().map(Storage::stats).unwrap_or_default()
    }

    #[inline]
    pub(super) fn append(&mut self, txn: &Txn<'_>) {
        self.recorded = txn.zxid;
        if let Some(storage) = &mut self.storage {
            storage.append(txn);
        }
        if let Some([last, least, greatest]) = &mut self.proposal_bytes {
            *last = zoolet_storage::proposal_bytes(txn) as i64;
            *least = if *least < 0 { *last } else { (*last).min(*least) };
            *greatest = (*last).max(*greatest);
        }
    }

    /// Each is -1 before the first transaction.
    pub(super) fn proposal_bytes(&self) -> [i64; 3] {
        self.proposal_bytes.unwrap_or([-1; 3])
    }

    pub(super) fn stored_epoch(&self) -> u32 {
        self.storage.as_ref().map_or(0, Storage::epoch)
    }

    pub(super) fn stored_membership(&self) -> Option<&str> {
        self.storage.as_ref()?.membership()
    }

    pub(super) fn record_membership(&mut self, text: Option<String>) {
        if let Some(storage) = &mut self.storage {
            storage.record_membership(text);
        }
    }

    /// Output that shows `first` waits until the epoch is on disk.
    pub(super) fn begin_epoch(&mut self, first: Zxid) {
        (self.recorded, self.proposal_bytes) = (first, Some([-1; 3]));
        if let Some(storage) = &mut self.storage {
            storage.record_epoch((first.0 >> 32) as u32);
        }
    }

    /// Records a state that no transaction leads to.
    pub(super) fn install(&mut self, staged: Option<StagedSnapshot>, zxid: Zxid) {
        self.recorded = zxid;
        if let Some((storage, staged)) = self.storage.as_mut().zip(staged) {
            storage.install(staged, zxid);
        }
    }

    #[inline]
    pub(super) fn flush(&mut self, state: &State) {
        if let Some(storage) = &mut self.storage {
            storage.flush(state);
        }
    }

    pub(super) fn note_synced(&mut self, zxid: Zxid) {
        assert!(zxid >= self.synced, "what is on disk stays there");
        self.synced = zxid;
    }

    /// For closing it. `state`, if it is sound, may go into a last snapshot.
    pub(super) fn take_storage(&mut self, state: Option<&State>) -> Option<Storage> {
        let mut storage = self.storage.take()?;
        if let Some(state) = state {
            storage.prepare_to_close(state);
        }
        Some(storage)
    }
}

//! The hand-over from the engine to the committer. Records that wait here merge into one batch.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Condvar, Mutex};
use zoolet_protocol::Zxid;

use crate::snapshot::{SnapshotRequest, StagedSnapshot};

pub(crate) struct Batch {
    pub records: Vec<u8>,
    pub first: Zxid,
    pub last: Zxid,
}

/// The committer does these in order.
pub(crate) enum Job {
    Commit(Batch),
    /// Closes the log, so that the next batch begins a new one, and has a snapshot written.
    Snapshot(SnapshotRequest),
    /// Closes the log, and makes a staged file the snapshot of this zxid.
    Install(StagedSnapshot, Zxid),
    RecordEpoch(u32),
    RecordMembership(Option<String>),
    /// Syncs the log, which ends at this zxid.
    Stop(Zxid),
}

/// A push never blocks. The engine holds writes back while [`Queue::unwritten_bytes`] is too large.
#[derive(Default)]
pub(crate) struct Queue {
    jobs: Mutex<VecDeque<Job>>,
    filled: Condvar,
    unwritten_bytes: AtomicUsize,
}

impl Queue {
    pub fn push(&self, job: Job) {
        self.jobs.lock().push_back(job);
        self.filled.notify_one();
    }

    pub fn push_records(&self, records: &[u8], first: Zxid, last: Zxid) {
        self.unwritten_bytes.fetch_add(records.len(), Ordering::SeqCst);
        let mut jobs = self.jobs.lock();
        if let Some(Job::Commit(batch)) = jobs.back_mut() {
            batch.records.extend_from_slice(records);
            batch.last = last;
        } else {
            jobs.push_back(Job::Commit(Batch { records: records.to_vec(), first, last }));
            drop(jobs);
            self.filled.notify_one();
        }
    }

    pub fn pop(&self) -> Job {
        let mut jobs = self.jobs.lock();
        loop {
            if let Some(job) = jobs.pop_front() {
                return job;
            }
            self.filled.wait(&mut jobs);
        }
    }

    /// The size of the records that wait here, or that the committer is writing.
    pub fn unwritten_bytes(&self) -> usize {
        self.unwritten_bytes.load(Ordering::SeqCst)
    }

    pub fn note_written(&self, batch: Batch) {
        let before = self.unwritten_bytes.fetch_sub(batch.records.len(), Ordering::SeqCst);
        assert!(before >= batch.records.len(), "a batch is counted before it is written");
    }
}

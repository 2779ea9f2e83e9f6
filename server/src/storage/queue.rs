//! The hand-over from the engine to the committer. Records that wait here merge into one batch.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};
use zoolet_protocol::Zxid;

use super::snapshotter::Order;

/// While this much waits for the disk, so does the engine.
const BATCH_BYTES_MAX: usize = 32 << 20;

pub(super) struct Batch {
    pub records: Vec<u8>,
    pub first: Zxid,
    pub last: Zxid,
}

pub(super) enum Job {
    Commit(Batch),
    /// Ends the log, and has a snapshot written. There is at most one besides a replacement.
    Snapshot(Order),
    Stop,
}

#[derive(Default)]
pub(super) struct Queue {
    jobs: Mutex<VecDeque<Job>>,
    filled: Condvar,
    drained: Condvar,
}

impl Queue {
    pub fn push(&self, job: Job) {
        self.jobs.lock().push_back(job);
        self.filled.notify_one();
    }

    pub fn push_records(&self, records: &[u8], first: Zxid, last: Zxid) {
        let mut jobs = self.jobs.lock();
        self.drained.wait_while(&mut jobs, |jobs| {
            matches!(jobs.back(), Some(Job::Commit(batch)) if batch.records.len() >= BATCH_BYTES_MAX)
        });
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
                self.drained.notify_one();
                return job;
            }
            self.filled.wait(&mut jobs);
        }
    }
}

//! An open data directory, as the engine uses it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use tokio::sync::watch;
use zoolet_protocol::Zxid;
use zoolet_state::{Now, Settings, Snapshot, State, Txn};

use crate::config::StorageConfig;
use crate::directory::{Directory, EpochFiles, epoch_of, log_location, membership, snapshot_name};
use crate::disk::Lock;
use crate::error::{Context, StorageError};
use crate::log::{Committer, Job, Queue, record};
use crate::progress::{Progress, Reporter};
use crate::recovery::Recovery;
use crate::snapshot;
use crate::snapshot::{SnapshotRequest, Snapshotter, StagedSnapshot, Stager, Task};
use crate::stats::{Startup, StorageStats};

/// While this much waits for the disk, the engine takes no more writes.
const BACKLOG_BYTES_MAX: usize = 32 << 20;
/// A buffer that one batch has blown up shrinks to this.
const BUFFER_BYTES_KEPT: usize = 1 << 20;

/// An open data directory. Dropping it closes it too, but hides a failure.
pub struct Storage {
    buffer: Vec<u8>,
    /// The first and the last transaction in the buffer.
    buffered: Option<(Zxid, Zxid)>,
    /// The last zxid that was recovered, appended or installed.
    last_zxid: Zxid,
    stored_epoch: u32,
    /// As it was at the start.
    stored_membership: Option<String>,
    /// What has been logged since the last snapshot began.
    logged_count: u64,
    logged_bytes: u64,
    config: StorageConfig,
    /// Connected while a snapshot is under way.
    pub(crate) snapshot: Receiver<()>,
    stager: Stager,
    frame_bytes: usize,
    queue: Arc<Queue>,
    pub(crate) reporter: Reporter,
    threads: Vec<JoinHandle<()>>,
    locks: Vec<Lock>,
}

impl Storage {
    /// Locks the directory, which is made if need be, and recovers the state from it.
    pub fn open(
        config: &StorageConfig,
        frame_bytes: usize,
        settings: Settings,
        now: Now,
    ) -> Result<(Self, State), StorageError> {
        let (directory, locks) = Directory::lock(config)?;
        log_location::check(&directory)?;
        let (mut storage, state) = Self::start(directory, config, frame_bytes, settings, now)?;
        log_location::record(storage.stager.directory())?;
        storage.locks = locks;
        Ok((storage, state))
    }

    pub(crate) fn start(
        directory: Directory,
        config: &StorageConfig,
        frame_bytes: usize,
        settings: Settings,
        now: Now,
    ) -> Result<(Self, State), StorageError> {
        let started = Instant::now();
        let recovery = Recovery::new(&directory, frame_bytes);
        let recovered = recovery.run(config.trust_empty_snapshot, settings, now)?;
        recovered.repair_and_sync(&directory)?;
        let epochs = EpochFiles::read(&directory);
        let mut storage = Self {
            buffer: Vec::new(),
            buffered: None,
            last_zxid: recovered.state.zxid(),
            stored_epoch: epochs.greatest().unwrap_or(0),
            stored_membership: membership::read(&directory)?,
            logged_count: recovered.replayed_count,
            logged_bytes: recovered.replayed_bytes,
            config: config.clone(),
            snapshot: channel().1,
            stager: Stager::new(directory.clone(), config.compression)?,
            frame_bytes,
            queue: Arc::default(),
            reporter: Reporter::new(recovered.state.zxid()),
            threads: Vec::new(),
            locks: Vec::new(),
        };
        let (snapshot_time, transactions) = (recovered.snapshot_time, recovered.replayed_count);
        let startup = Startup { time: started.elapsed(), snapshot_time, transactions };
        storage.reporter.count(|stats| stats.startup = startup);
        let (sender, tasks) = channel();
        if recovered.needs_snapshot || storage.wants_snapshot_at_start_or_stop() {
            let _ =
                sender.send(Task::Snapshot(storage.request_snapshot(recovered.state.snapshot())));
        }
        let committer = Committer {
            directory: directory.clone(),
            config: config.clone(),
            queue: storage.queue.clone(),
            reporter: storage.reporter.clone(),
            snapshotter: sender,
            epochs,
            log: None,
        };
        let (home, reporter) = (directory.snapshot_home.clone(), storage.reporter.clone());
        let snapshotter = Snapshotter {
            directory,
            config: config.clone(),
            reporter,
            tasks,
            own_files: Default::default(),
        };
        storage.spawn("zoolet-log", &home, || committer.run())?;
        storage.spawn("zoolet-snapshot", &home, || snapshotter.run())?;
        Ok((storage, recovered.state))
    }

    /// Only encodes. [`Storage::flush`] sends the transaction on its way.
    pub fn append(&mut self, txn: &Txn<'_>) {
        self.advance_to(txn.zxid);
        record::put(txn, &mut self.buffer);
        self.buffered.get_or_insert((txn.zxid, txn.zxid)).1 = txn.zxid;
        self.logged_count += 1;
    }

    /// Hands over what was appended, and starts a snapshot of `state` if one is due. It never waits.
    #[inline]
    pub fn flush(&mut self, state: &State) {
        if self.hand_over()
            && self.is_snapshot_due()
            && self.snapshot.try_recv() == Err(TryRecvError::Disconnected)
        {
            let request = self.request_snapshot(state.snapshot());
            self.queue.push(Job::Snapshot(request));
        }
    }

    /// Whether writes must be held back. If so, and after a flush, [`Progress`] will change.
    #[inline]
    pub fn is_backlogged(&self) -> bool {
        self.buffer.len() + self.queue.unwritten_bytes() >= BACKLOG_BYTES_MAX
    }

    pub fn stager(&self) -> Stager {
        self.stager.clone()
    }

    /// Makes `staged` the whole state as of `zxid`, which must be past all that was appended. It
    /// never waits: [`Progress`] reports `zxid` once the directory would open as that state.
    pub fn install(&mut self, staged: StagedSnapshot, zxid: Zxid) {
        self.hand_over();
        self.advance_to(zxid);
        (self.logged_count, self.logged_bytes) = (0, 0);
        self.queue.push(Job::Install(staged, zxid));
    }

    /// The greatest epoch that the directory has seen.
    pub fn epoch(&self) -> u32 {
        self.stored_epoch.max(epoch_of(self.last_zxid))
    }

    /// Begins an epoch. It never waits: [`Progress`] reports `epoch << 32` once that is durable.
    pub fn record_epoch(&mut self, epoch: u32) {
        assert!(epoch >= self.epoch(), "epoch {epoch} comes after {}", self.epoch());
        self.hand_over();
        self.stored_epoch = epoch;
        self.queue.push(Job::RecordEpoch(epoch));
    }

    pub fn membership(&self) -> Option<&str> {
        self.stored_membership.as_deref()
    }

    /// It is durable before anything that is appended later.
    pub fn record_membership(&mut self, text: Option<String>) {
        self.hand_over();
        self.queue.push(Job::RecordMembership(text));
    }

    /// Starts the last snapshot, if the settings ask for one. [`Storage::close`] comes next.
    pub fn prepare_to_close(&mut self, state: &State) {
        self.hand_over();
        if self.wants_snapshot_at_start_or_stop() {
            let request = self.request_snapshot(state.snapshot());
            self.queue.push(Job::Snapshot(request));
        }
    }

    pub fn progress(&self) -> watch::Receiver<Progress> {
        self.reporter.subscribe()
    }

    pub fn stats(&self) -> StorageStats {
        self.reporter.stats()
    }

    /// Syncs the log, lets a snapshot finish, and unlocks the directory.
    pub fn close(mut self) -> Result<(), StorageError> {
        self.stop_threads();
        self.reporter.health()?;
        if self.wants_snapshot_at_start_or_stop() {
            // Without `prepare_to_close`, the state has to be read back from the files.
            let directory = self.stager.directory();
            let recovery = Recovery::new(directory, self.frame_bytes);
            let state = recovery.run(false, Settings::default(), Now::default())?.state;
            let Directory { disk, snapshot_home, .. } = directory;
            let name = snapshot_name(state.zxid(), self.config.compression);
            snapshot::save(disk, snapshot_home, &name, &state.snapshot(), self.config.compression)?;
        }
        Ok(())
    }

    /// Tells whether there was anything to hand over.
    #[inline]
    fn hand_over(&mut self) -> bool {
        let Some((first, last)) = self.buffered.take() else { return false };
        self.queue.push_records(&self.buffer, first, last);
        self.logged_bytes += self.buffer.len() as u64;
        self.buffer.clear();
        self.buffer.shrink_to(BUFFER_BYTES_KEPT);
        true
    }

    fn is_snapshot_due(&self) -> bool {
        self.logged_count >= self.config.snap_count
            || self.config.snap_log_bytes.is_some_and(|limit| self.logged_bytes >= limit)
    }

    /// With nothing logged, the newest snapshot holds everything already.
    fn wants_snapshot_at_start_or_stop(&self) -> bool {
        self.config.snapshot_at_start_and_stop && self.logged_count > 0
    }

    fn advance_to(&mut self, zxid: Zxid) {
        assert!(zxid > self.last_zxid, "zxid {zxid} comes after {}", self.last_zxid);
        self.last_zxid = zxid;
    }

    fn request_snapshot(&mut self, snapshot: Snapshot) -> SnapshotRequest {
        let request;
        (request, self.snapshot) = SnapshotRequest::new(snapshot);
        (self.logged_count, self.logged_bytes) = (0, 0);
        request
    }

    fn stop_threads(&mut self) {
        self.hand_over();
        self.queue.push(Job::Stop(self.last_zxid));
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }

    fn spawn(
        &mut self,
        name: &str,
        home: &Path,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<(), StorageError> {
        let reporter = self.reporter.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            // Otherwise clients would wait for a sync that never comes.
            if catch_unwind(AssertUnwindSafe(work)).is_err() {
                reporter.report(Err(StorageError::ThreadPanicked));
            }
        });
        self.threads.push(thread.context("start a thread for", home)?);
        Ok(())
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.stop_threads();
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").field("reporter", &self.reporter).finish_non_exhaustive()
    }
}

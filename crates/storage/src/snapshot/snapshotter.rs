//! The thread that writes snapshots and removes old files, so that no client waits for either.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use zoolet_state::Snapshot;

use super::file::save;
use super::own_files::OwnFiles;
use crate::config::StorageConfig;
use crate::directory::{Directory, snapshot_name};
use crate::error::StorageError;
use crate::progress::Reporter;

/// What the committer passes on, in the order of the log.
pub(crate) enum Task {
    Snapshot(SnapshotRequest),
    LogClosed(PathBuf),
    /// The snapshot of a reset or a restore has its name, and is durable.
    Installed(PathBuf),
}

pub(crate) struct SnapshotRequest {
    snapshot: Snapshot,
    _done: Sender<()>,
}

impl SnapshotRequest {
    /// The receiver is disconnected once the snapshot is written, or its failure is reported.
    pub fn new(snapshot: Snapshot) -> (Self, Receiver<()>) {
        let (_done, receiver) = channel();
        (Self { snapshot, _done }, receiver)
    }
}

pub(crate) struct Snapshotter {
    pub directory: Directory,
    pub config: StorageConfig,
    pub reporter: Reporter,
    pub tasks: Receiver<Task>,
    pub own_files: OwnFiles,
}

impl Snapshotter {
    /// A snapshot that recovery asked for goes before the first purge, which could otherwise keep
    /// only damaged ones.
    pub fn run(mut self) {
        let mut purge_at = self.config.purge_interval.map(|_| Instant::now());
        let mut is_open = true;
        while is_open {
            let wait = purge_at.map_or(Duration::MAX, |at| at.duration_since(Instant::now()));
            match self.tasks.recv_timeout(wait) {
                Ok(Task::Snapshot(request)) => {
                    if let Err(error) = self.save(&request.snapshot) {
                        self.reporter.report(Err(error));
                        purge_at = None;
                    }
                }
                Ok(Task::LogClosed(path)) => self.own_files.note_file(path),
                Ok(Task::Installed(path)) => {
                    let spent = self.own_files.note_reset(path);
                    self.remove(spent);
                }
                Err(error) => is_open = error == RecvTimeoutError::Timeout,
            }
            if purge_at.is_some_and(|at| at <= Instant::now()) {
                if let Err(error) = self.directory.purge(self.config.snap_retain_count) {
                    tracing::warn!("autopurge: {error}");
                }
                purge_at = self.config.purge_interval.and_then(|i| Instant::now().checked_add(i));
            }
        }
    }

    fn save(&mut self, snapshot: &Snapshot) -> Result<(), StorageError> {
        let StorageConfig { compression, .. } = self.config;
        let name = snapshot_name(snapshot.zxid, compression);
        let Directory { disk, snapshot_home, .. } = &self.directory;
        let started = Instant::now();
        save(disk, snapshot_home, &name, snapshot, compression)?;
        self.reporter.count(|stats| {
            stats.note_snapshot(snapshot.zxid);
            stats.snapshot_times.add(started.elapsed());
        });
        self.own_files.note_file(snapshot_home.join(name));
        if self.config.purges_own_files {
            let spent = self.own_files.keep_snapshots(self.config.snap_retain_count);
            self.remove(spent);
        }
        Ok(())
    }

    fn remove(&self, paths: Vec<PathBuf>) {
        for path in paths {
            if let Err(error) = self.directory.remove(&path) {
                tracing::warn!("{error}");
            }
        }
    }
}

//! The thread that writes the log. Whatever gathers during one sync shares the next.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use zoolet_protocol::Zxid;

use super::queue::{Batch, Job, Queue};
use super::writer::LogWriter;
use crate::config::StorageConfig;
use crate::directory::{Directory, EpochFiles, first_zxid_of, membership, no_log_marker};
use crate::error::StorageError;
use crate::progress::Reporter;
use crate::snapshot::{StagedSnapshot, Task};
use crate::stats::StorageStats;

pub(crate) struct Committer {
    pub directory: Directory,
    pub config: StorageConfig,
    pub queue: Arc<Queue>,
    pub reporter: Reporter,
    pub snapshotter: Sender<Task>,
    pub epochs: EpochFiles,
    /// The first batch after a start or a snapshot opens one.
    pub log: Option<LogWriter>,
}

impl Committer {
    /// After a failure it still empties the queue, but writes nothing.
    pub fn run(mut self) {
        if let Err(error) = self.directory.sync_ancestors() {
            self.reporter.report(Err(error));
        }
        loop {
            let job = self.queue.pop();
            let is_last = matches!(job, Job::Stop(_));
            if self.reporter.health().is_ok() {
                self.work(job);
            }
            if is_last {
                return;
            }
        }
    }

    fn work(&mut self, job: Job) {
        match job {
            Job::Commit(mut batch) => {
                let outcome = self.commit(&mut batch);
                // First, so that whoever the report wakes finds the backlog smaller.
                self.queue.note_written(batch);
                self.reporter.report(outcome);
            }
            // The log is ahead of every snapshot, so that it can stand in for a damaged one.
            Job::Snapshot(request) => match self.close_log() {
                Ok(()) => drop(self.snapshotter.send(Task::Snapshot(request))),
                Err(error) => self.reporter.report(Err(error)),
            },
            Job::Install(staged, zxid) => {
                let outcome = self.install(staged, zxid);
                self.reporter.report(outcome);
            }
            Job::RecordEpoch(epoch) => {
                let outcome = self.epochs.raise(&self.directory, epoch);
                self.reporter.report(outcome.map(|()| first_zxid_of(epoch)));
            }
            Job::RecordMembership(text) => {
                if let Err(error) = membership::write(&self.directory, text.as_deref()) {
                    self.reporter.report(Err(error));
                }
            }
            Job::Stop(last) => {
                if let Err(error) = self.stop(last) {
                    self.reporter.report(Err(error));
                }
            }
        }
    }

    fn commit(&mut self, batch: &mut Batch) -> Result<Zxid, StorageError> {
        self.epochs.cover(&self.directory, batch.last)?;
        let is_new = self.log.is_none();
        let log = match &mut self.log {
            Some(log) => log,
            none => {
                no_log_marker::clear(&self.directory);
                none.insert(LogWriter::create(&self.directory, batch.first)?)
            }
        };
        if let Some(sync_time) = log.commit(&mut batch.records, &self.config)? {
            if is_new {
                self.directory.sync(&self.directory.log_home)?;
            }
            self.reporter.count(|stats| stats.note_sync(sync_time));
            if sync_time > StorageStats::SLOW_SYNC {
                tracing::warn!("a sync of the log took {sync_time:.1?}, and held up all clients");
            }
        }
        Ok(batch.last)
    }

    fn install(&mut self, staged: StagedSnapshot, zxid: Zxid) -> Result<Zxid, StorageError> {
        self.close_log()?;
        self.epochs.cover(&self.directory, zxid)?;
        let path = staged.persist(&self.directory.snapshot_home, zxid)?;
        no_log_marker::set(&self.directory, zxid);
        self.reporter.count(|stats| stats.note_snapshot(zxid));
        let _ = self.snapshotter.send(Task::Installed(path));
        Ok(zxid)
    }

    fn close_log(&mut self) -> Result<(), StorageError> {
        let Some(mut log) = self.log.take() else { return Ok(()) };
        log.trim()?;
        let _ = self.snapshotter.send(Task::LogClosed(log.close()));
        Ok(())
    }

    fn stop(&mut self, last: Zxid) -> Result<(), StorageError> {
        if self.config.snapshot_at_start_and_stop {
            no_log_marker::set(&self.directory, last);
        }
        let Some(mut log) = self.log.take() else { return Ok(()) };
        log.trim()?;
        log.sync()?;
        self.directory.sync(&self.directory.log_home)
    }
}

//! The thread that writes the log. Whatever gathers during one sync shares the next.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::directory::Directory;
use super::error::StorageError;
use super::log_writer::LogWriter;
use super::progress::Reporter;
use super::queue::{Batch, Job, Queue};
use super::snapshotter::Order;
use super::stats::StorageStats;
use crate::config::StorageConfig;

pub(super) struct Committer {
    pub directory: Directory,
    pub config: StorageConfig,
    pub queue: Arc<Queue>,
    pub reporter: Reporter,
    pub snapshotter: Sender<Order>,
}

impl Committer {
    /// After a failure it still empties the queue, so that the engine never waits for it.
    pub fn run(self) {
        self.sync_ancestors();
        let mut log = None;
        loop {
            let job = self.queue.pop();
            let is_last = matches!(job, Job::Stop);
            if self.reporter.health().is_ok()
                && let Err(error) = self.work(job, &mut log)
            {
                self.reporter.report(Err(error));
            }
            if is_last {
                return;
            }
        }
    }

    fn work(&self, job: Job, log: &mut Option<LogWriter>) -> Result<(), StorageError> {
        match job {
            Job::Commit(batch) => self.commit(batch, log),
            // The log is ahead of every snapshot, so that it can stand in for a damaged one.
            Job::Snapshot(order) => {
                match log.take().map_or(Ok(()), |mut log| log.trim()) {
                    Ok(()) => drop(self.snapshotter.send(order)),
                    // Before the order goes, since whoever waits for it then looks for a failure.
                    Err(error) => self.reporter.report(Err(error)),
                }
                Ok(())
            }
            Job::Stop => log.take().map_or(Ok(()), |mut log| {
                log.trim()?;
                log.sync()?;
                self.directory.sync(&self.directory.log_home)
            }),
        }
    }

    fn commit(&self, mut batch: Batch, log: &mut Option<LogWriter>) -> Result<(), StorageError> {
        let is_new = log.is_none();
        let log = match log {
            Some(log) => log,
            None => log.insert(LogWriter::create(&self.directory, batch.first)?),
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
        self.reporter.report(Ok(batch.last));
        Ok(())
    }

    /// The directories may be new. Those that cannot be opened or synced are not ours.
    fn sync_ancestors(&self) {
        let Directory { snapshot_home, log_home, .. } = &self.directory;
        let apart = log_home.ancestors().skip(1).filter(|path| !snapshot_home.starts_with(path));
        for ancestor in snapshot_home.ancestors().skip(1).chain(apart) {
            let _ = self.directory.sync(ancestor);
        }
    }
}

//! What the storage threads tell the engine.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;
use zoolet_protocol::Zxid;

use crate::error::StorageError;
use crate::stats::StorageStats;

#[derive(Clone, Debug)]
pub enum Progress {
    /// This transaction and all before it may be shown to clients.
    Synced(Zxid),
    /// Final: nothing more will be synced.
    Failed(Arc<StorageError>),
}

#[derive(Clone, Debug)]
pub(crate) struct Reporter {
    progress: watch::Sender<Progress>,
    stats: Arc<Mutex<StorageStats>>,
}

impl Reporter {
    pub fn new(synced: Zxid) -> Self {
        Self { progress: watch::Sender::new(Progress::Synced(synced)), stats: Arc::default() }
    }

    pub fn subscribe(&self) -> watch::Receiver<Progress> {
        self.progress.subscribe()
    }

    /// The synced zxid never goes back, and nothing is reported after a failure.
    pub fn report(&self, outcome: Result<Zxid, StorageError>) {
        self.progress.send_if_modified(|progress| {
            let Progress::Synced(before) = *progress else { return false };
            *progress = match outcome {
                Ok(zxid) => Progress::Synced(zxid.max(before)),
                Err(error) => Progress::Failed(error.into()),
            };
            true
        });
    }

    pub fn count(&self, update: impl FnOnce(&mut StorageStats)) {
        update(&mut self.stats.lock());
    }

    pub fn stats(&self) -> StorageStats {
        *self.stats.lock()
    }

    pub fn health(&self) -> Result<(), StorageError> {
        match &*self.progress.borrow() {
            Progress::Synced(_) => Ok(()),
            Progress::Failed(error) => Err(StorageError::clone(error)),
        }
    }
}

//! What the storage threads tell the engine.

use std::sync::Arc;

use tokio::sync::watch;
use zoolet_protocol::Zxid;

use super::StorageError;

#[derive(Clone, Debug)]
pub(crate) enum Progress {
    /// This transaction and all before it may be shown to clients.
    Synced(Zxid),
    /// Final: nothing more will be synced.
    Failed(Arc<StorageError>),
}

#[derive(Clone, Debug)]
pub(super) struct Reporter(watch::Sender<Progress>);

impl Reporter {
    pub fn new(synced: Zxid) -> Self {
        Self(watch::Sender::new(Progress::Synced(synced)))
    }

    pub fn subscribe(&self) -> watch::Receiver<Progress> {
        self.0.subscribe()
    }

    /// The first failure is the last word.
    pub fn report(&self, outcome: Result<Zxid, StorageError>) {
        self.0.send_if_modified(|progress| {
            let is_running = matches!(progress, Progress::Synced(_));
            if is_running {
                *progress = outcome.map_or_else(|e| Progress::Failed(e.into()), Progress::Synced);
            }
            is_running
        });
    }

    pub fn health(&self) -> Result<(), StorageError> {
        match &*self.0.borrow() {
            Progress::Synced(_) => Ok(()),
            Progress::Failed(error) => Err(StorageError::clone(error)),
        }
    }
}

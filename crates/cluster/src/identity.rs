//! What a member knows of its ensemble and of its own past, apart from the log.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::store::Store;
use crate::types::LogId;

const CLUSTER: &str = "cluster";
const FLOOR: &str = "floor";

/// The most that a member may have promised before its directory was empty.
///
/// Raft is safe only if a member remembers its vote and its log. One that has none may have lost
/// them, so it takes no part until the others have told it enough to set this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Floor {
    /// It votes only in later terms, and follows no leader of an earlier one.
    pub term: u64,
    /// It votes for no log that ends before this, not even its own.
    pub last: Option<LogId>,
}

#[derive(Clone)]
pub(crate) struct Identity {
    id: u8,
    store: Store,
    known: Arc<Mutex<(Option<u64>, Option<Floor>)>>,
}

impl Identity {
    pub fn load(id: u8, store: &Store) -> io::Result<Self> {
        // A copy of another member's directory does not hold this one's promises.
        let floor = store.get::<(u8, Floor)>(FLOOR)?.filter(|(owner, _)| *owner == id);
        let known = (store.get(CLUSTER)?, floor.map(|(_, floor)| floor));
        Ok(Self { id, store: store.clone(), known: Arc::new(Mutex::new(known)) })
    }

    /// `None` until it has met an ensemble that has been founded.
    pub fn cluster(&self) -> Option<u64> {
        self.known.lock().0
    }

    pub fn floor(&self) -> Option<Floor> {
        self.known.lock().1
    }

    pub async fn set_cluster(&self, cluster: u64) -> io::Result<()> {
        if self.known.lock().0.replace(cluster) == Some(cluster) {
            return Ok(());
        }
        self.store.put(CLUSTER, &cluster).await
    }

    pub async fn set_floor(&self, floor: Floor) -> io::Result<()> {
        self.store.put(FLOOR, &(self.id, floor)).await?;
        self.known.lock().1 = Some(floor);
        Ok(())
    }
}

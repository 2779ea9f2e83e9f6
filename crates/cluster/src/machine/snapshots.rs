//! Snapshots: a file in Apache's format, and a record in the store that says which one counts.

use std::fs::File;
use std::io::{self, Seek};
use std::sync::Arc;

use bytes::Bytes;
use openraft::type_config::alias;
use openraft::{LogIdOptionExt, RaftSnapshotBuilder};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use zoolet_state::{Image, Restored, Snapshot};
use zoolet_storage::{MemberDirectory, snapshot};

use super::order::Order;
use crate::store::Store;
use crate::types::{SnapshotMeta, Types};

const RECORD: &str = "snapshot";

pub(crate) type RaftSnapshot = alias::SnapshotOf<Types, SnapshotData>;

/// All of a snapshot that is not in its file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub meta: SnapshotMeta,
    pub order: Order,
    pub notes: Bytes,
}

pub(crate) struct SnapshotData {
    pub header: Header,
    pub contents: Contents,
}

pub(crate) enum Contents {
    File(File),
    /// One that has been received is read first, since openraft stops if it cannot be installed.
    Read(Box<(Snapshot, Restored)>),
}

#[derive(Clone)]
pub(crate) struct Snapshots {
    directory: Arc<MemberDirectory>,
    store: Store,
    record_bytes_max: usize,
    /// The index after the one that counts. It is locked while one is saved or opened.
    saved_before: Arc<Mutex<u64>>,
}

impl Snapshots {
    pub fn new(directory: Arc<MemberDirectory>, store: Store, record_bytes_max: usize) -> Self {
        Self { directory, store, record_bytes_max, saved_before: Arc::default() }
    }

    pub async fn current(&self) -> io::Result<Option<RaftSnapshot>> {
        let mut saved_before = self.saved_before.lock().await;
        let Some(header) = self.store.get::<Header>(RECORD)? else { return Ok(None) };
        *saved_before = header.meta.last_log_id.next_index();
        let path = self.directory.snapshot_path(*saved_before);
        let file = File::open(&path).map_err(|error| {
            io::Error::other(format!("cannot read {}: {error}", path.display()))
        })?;
        let meta = header.meta.clone();
        Ok(Some(RaftSnapshot {
            meta,
            snapshot: SnapshotData { header, contents: Contents::File(file) },
        }))
    }

    /// Does nothing if a later one has been saved meanwhile.
    pub async fn save(&self, header: &Header, snapshot: Snapshot) -> io::Result<()> {
        let mut saved_before = self.saved_before.lock().await;
        let (end, directory) = (header.meta.last_log_id.next_index(), Arc::clone(&self.directory));
        if end <= *saved_before {
            return Ok(());
        }
        let saving = spawn_blocking(move || directory.save_snapshot(end, &snapshot));
        saving.await?.map_err(io::Error::other)?;
        self.store.put(RECORD, header).await?;
        *saved_before = end;
        self.directory.remove_snapshots_but(end).map_err(io::Error::other)
    }

    /// A file with no name, which goes away with its handle or with the process.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.directory.folder())
    }

    pub async fn read(&self, contents: Contents, notes: &[u8]) -> io::Result<(Snapshot, Restored)> {
        let mut file = match contents {
            Contents::File(file) => file,
            Contents::Read(read) => return Ok(*read),
        };
        let (bytes_max, notes) = (self.record_bytes_max, notes.to_vec());
        let folder = self.directory.folder();
        let read = spawn_blocking(move || {
            let damaged = |what: &dyn std::fmt::Display| {
                io::Error::other(format!("a snapshot in {} is damaged {what}", folder.display()))
            };
            file.rewind()?;
            let snapshot = snapshot::read(file, bytes_max).map_err(|it| damaged(&it))?.snapshot;
            let restored = Image { snapshot: snapshot.clone(), notes }.restore();
            Ok((snapshot, restored.ok_or_else(|| damaged(&"in its notes"))?))
        });
        read.await?
    }
}

pub(crate) struct Builder {
    pub(super) snapshots: Snapshots,
    pub(super) header: Header,
    pub(super) snapshot: Snapshot,
}

impl RaftSnapshotBuilder<Types> for Builder {
    type SnapshotData = SnapshotData;

    async fn build_snapshot(&mut self) -> io::Result<RaftSnapshot> {
        self.snapshots.save(&self.header, self.snapshot.clone()).await?;
        let mut built = self.snapshots.current().await?;
        // openraft takes note of what it asked for, and learns of a later one by itself.
        built.iter_mut().for_each(|built| built.meta = self.header.meta.clone());
        built.ok_or_else(|| io::Error::other("there is nothing to take a snapshot of"))
    }
}

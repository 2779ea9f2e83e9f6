//! Where the files are, and what they are called.

mod epoch;
mod homes;
pub(crate) mod log_location;
pub(crate) mod member_files;
pub(crate) mod membership;
pub(crate) mod no_log_marker;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoolet_protocol::Zxid;

pub(crate) use self::epoch::{EpochFiles, epoch_of, first_zxid_of};
use crate::config::Compression;
use crate::disk::Disk;
use crate::error::{Context, StorageError};

/// The subdirectory of dataDir and of dataLogDir that holds the files.
pub(crate) const VERSION: &str = "version-2";
/// Followed by the zxid of the last transaction that the snapshot is sure to hold.
pub(crate) const SNAPSHOT: &str = "snapshot.";
/// Followed by the zxid of the log's first transaction.
pub(crate) const LOG: &str = "log.";

#[derive(Clone, Debug)]
pub(crate) struct DataFile {
    pub zxid: Zxid,
    pub path: PathBuf,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Directory {
    pub disk: Arc<dyn Disk>,
    pub snapshot_home: PathBuf,
    pub log_home: PathBuf,
}

impl Directory {
    /// Oldest first.
    pub fn snapshots(&self) -> Result<Vec<DataFile>, StorageError> {
        self.files(&self.snapshot_home, SNAPSHOT)
    }

    /// Oldest first.
    pub fn logs(&self) -> Result<Vec<DataFile>, StorageError> {
        self.files(&self.log_home, LOG)
    }

    /// Files on the wrong side would be overlooked, and their transactions with them.
    pub fn refuse_misplaced_files(&self) -> Result<(), StorageError> {
        let (snapshots, logs) = (&self.snapshot_home, &self.log_home);
        for (prefix, home, other) in [(LOG, logs, snapshots), (SNAPSHOT, snapshots, logs)] {
            if home != other
                && let Some(file) = self.files(other, prefix)?.pop()
            {
                return Err(StorageError::Misplaced { path: file.path, home: home.clone() });
            }
        }
        Ok(())
    }

    /// Keeps the newest `count` snapshots, and every log that the oldest of them needs.
    pub fn purge(&self, count: usize) -> Result<(), StorageError> {
        let (snapshots, logs) = (self.snapshots()?, self.logs()?);
        let (spent, kept) = snapshots.split_at(snapshots.len().saturating_sub(count));
        let Some(oldest) = kept.first() else { return Ok(()) };
        let spent_logs = &logs[..first_log_after(&logs, oldest.zxid)];
        spent.iter().chain(spent_logs).try_for_each(|file| self.remove(&file.path))
    }

    pub fn remove(&self, path: &Path) -> Result<(), StorageError> {
        self.disk.remove(path).context("remove", path)
    }

    pub fn sync(&self, home: &Path) -> Result<(), StorageError> {
        self.disk.sync_directory(home).context("sync", home)
    }

    fn files(&self, home: &Path, prefix: &str) -> Result<Vec<DataFile>, StorageError> {
        let listing = self.disk.list(home).context("list", home)?;
        let describe = |(path, bytes): (PathBuf, u64)| {
            Some(DataFile { zxid: zxid_in_name(&path, prefix)?, path, bytes })
        };
        let mut files: Vec<_> = listing.into_iter().filter_map(describe).collect();
        files.sort_by_key(|file| file.zxid);
        Ok(files)
    }
}

pub(crate) fn snapshot_name(zxid: Zxid, compression: Compression) -> String {
    format!("{SNAPSHOT}{:x}{}", zxid.0, compression.suffix())
}

/// A user's copy, such as `log.1.bak`, has none, and so is neither read nor purged.
pub(crate) fn zxid_in_name(path: &Path, prefix: &str) -> Option<Zxid> {
    let mut hex = path.file_name()?.to_str()?.strip_prefix(prefix)?;
    if prefix == SNAPSHOT {
        hex = hex.strip_suffix(".gz").or(hex.strip_suffix(".snappy")).unwrap_or(hex);
    }
    i64::from_str_radix(hex, 16).ok().filter(|zxid| *zxid >= 0).map(Zxid)
}

/// The index of the first log that may hold a transaction after `zxid`.
pub(crate) fn first_log_after(logs: &[DataFile], zxid: Zxid) -> usize {
    logs.iter().rposition(|log| log.zxid.0 <= zxid.0.saturating_add(1)).unwrap_or(0)
}

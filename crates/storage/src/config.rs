//! The settings of the data directory.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct StorageConfig {
    /// Without one, the server keeps everything in memory.
    pub data_dir: Option<PathBuf>,
    pub log_dir: Option<PathBuf>,
    pub force_sync: bool,
    pub snap_count: u64,
    /// A snapshot is due after this much log, however few the transactions.
    pub snap_log_bytes: Option<u64>,
    pub snapshot_at_start_and_stop: bool,
    pub snap_retain_count: usize,
    pub purge_interval: Option<Duration>,
    /// Whether the files of this run are deleted once newer snapshots have replaced them.
    pub purges_own_files: bool,
    /// `datadir.autocreate`.
    pub creates_directories: bool,
    pub compression: Compression,
    pub trust_empty_snapshot: bool,
    pub preallocate_bytes: u64,
}

impl Default for StorageConfig {
    fn default() -> Self {
        Self {
            data_dir: None,
            log_dir: None,
            force_sync: true,
            snap_count: 100_000,
            snap_log_bytes: Some(4 << 30),
            snapshot_at_start_and_stop: false,
            snap_retain_count: 3,
            purge_interval: None,
            purges_own_files: false,
            creates_directories: true,
            compression: Compression::None,
            trust_empty_snapshot: false,
            preallocate_bytes: 64 << 20,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Snappy,
}

impl Compression {
    /// What ends the name of a snapshot.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip => ".gz",
            Self::Snappy => ".snappy",
        }
    }
}

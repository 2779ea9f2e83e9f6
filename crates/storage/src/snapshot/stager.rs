//! Writing the tree of a reset or a restore ahead of time, while the server goes on serving.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use zoolet_protocol::Zxid;
use zoolet_state::{Snapshot, Tree};

use crate::config::Compression;
use crate::directory::{Directory, snapshot_name};
use crate::disk::TemporaryFile;
use crate::error::{Context, StorageError};

/// Followed by a number, since several may be written at once.
const STAGED: &str = "zoolet-staged.";

#[derive(Clone, Debug)]
pub struct Stager {
    directory: Directory,
    compression: Compression,
    next_number: Arc<AtomicU64>,
}

/// A snapshot that is on the disk, but has no zxid yet. Dropping it removes the file.
#[derive(Debug)]
pub struct StagedSnapshot {
    file: TemporaryFile,
    compression: Compression,
}

impl Stager {
    /// Removes what a crash left staged.
    pub(crate) fn new(
        directory: Directory,
        compression: Compression,
    ) -> Result<Self, StorageError> {
        let home = &directory.snapshot_home;
        for (path, _) in directory.disk.list(home).context("list", home)? {
            if is_staged(&path) {
                directory.remove(&path)?;
            }
        }
        Ok(Self { directory, compression, next_number: Arc::default() })
    }

    pub(crate) fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Blocks until `tree`, with no sessions, is synced. A failure leaves the storage healthy.
    pub fn stage(&self, tree: &Tree) -> Result<StagedSnapshot, StorageError> {
        let Self { directory, compression, next_number } = self;
        let number = next_number.fetch_add(1, Ordering::Relaxed);
        let path = directory.snapshot_home.join(format!("{STAGED}{number}"));
        // A snapshot's zxid is in its name alone.
        let snapshot = Snapshot { zxid: Zxid(0), sessions: Vec::new(), tree: tree.clone() };
        let file =
            TemporaryFile::of_snapshot(&directory.disk, path.clone(), &snapshot, *compression);
        Ok(StagedSnapshot { file: file.context("write", &path)?, compression: *compression })
    }
}

impl StagedSnapshot {
    /// Makes it the snapshot of `zxid`, and returns its path.
    pub(crate) fn persist(self, home: &Path, zxid: Zxid) -> Result<PathBuf, StorageError> {
        let path = home.join(snapshot_name(zxid, self.compression));
        self.file.persist(&path).map(|()| path)
    }
}

fn is_staged(path: &Path) -> bool {
    let number = path.file_name().and_then(|name| name.to_str()?.strip_prefix(STAGED));
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}

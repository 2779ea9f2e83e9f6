//! Making, locking and syncing the directories that hold the files.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Directory, VERSION};
use crate::config::StorageConfig;
use crate::disk::{Lock, RealDisk};
use crate::error::{Context, StorageError};

impl Directory {
    /// Makes the directories if need be, and keeps other zoolets out of them.
    pub fn lock(config: &StorageConfig) -> Result<(Self, Vec<Lock>), StorageError> {
        let data_dir = config.data_dir.as_deref().expect("storage needs a data directory");
        let make_home = |parent| make_home(parent, config.creates_directories);
        let snapshot_home = make_home(data_dir)?;
        let log_home = config.log_dir.as_deref().map_or(Ok(snapshot_home.clone()), make_home)?;
        let mut locks = vec![Lock::take(&snapshot_home)?];
        if log_home != snapshot_home {
            locks.push(Lock::take(&log_home)?);
        }
        Ok((Self { disk: Arc::new(RealDisk), snapshot_home, log_home }, locks))
    }

    /// `version-2` and those above it may be new, and a power loss would take all that they hold.
    /// One that cannot be synced for lack of rights or of support was not made by zoolet.
    pub fn sync_ancestors(&self) -> Result<(), StorageError> {
        let Self { snapshot_home, log_home, .. } = self;
        let apart = log_home.ancestors().skip(1).filter(|path| !snapshot_home.starts_with(path));
        for ancestor in snapshot_home.ancestors().skip(1).chain(apart) {
            let is_parent =
                [snapshot_home, log_home].iter().any(|home| home.parent() == Some(ancestor));
            match self.disk.sync_directory(ancestor) {
                Err(error) if is_parent && !is_not_ours(&error) => {
                    return Err(error).context("sync", ancestor);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The path is canonical, so that two spellings of one directory compare equal.
fn make_home(parent: &Path, may_create: bool) -> Result<PathBuf, StorageError> {
    let home = parent.join(VERSION);
    if !may_create && !home.exists() {
        return Err(StorageError::Missing(home));
    }
    fs::create_dir_all(&home).and_then(|()| fs::canonicalize(&home)).context("create", &home)
}

fn is_not_ours(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidInput | Unsupported)
}

//! Looking at files without owning them.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use zoolet_state::{Now, Settings, Snapshot};

use crate::config::StorageConfig;
use crate::directory::{Directory, SNAPSHOT, VERSION, log_location, member_files, zxid_in_name};
use crate::disk::{Disk, RealDisk};
use crate::error::{Context, StorageError};
use crate::recovery::Recovery;
use crate::snapshot;

/// Reads a snapshot, a data directory or its `version-2`, and changes nothing.
pub fn read_snapshot(path: &Path, frame_bytes: usize) -> Result<Snapshot, StorageError> {
    if !path.is_dir() {
        let file = File::open(path).context("read", path)?;
        let mut snapshot =
            snapshot::read(file, frame_bytes).map_err(|damage| damage.in_file(path))?.snapshot;
        snapshot.zxid = snapshot.zxid.max(zxid_in_name(path, SNAPSHOT).unwrap_or_default());
        snapshot.tree.add_missing_built_ins();
        return Ok(snapshot);
    }
    let home = Some(path.join(VERSION)).filter(|home| home.is_dir()).unwrap_or(path.into());
    let mut directory =
        Directory { disk: Arc::new(RealDisk), snapshot_home: home.clone(), log_home: home };
    if directory.logs()?.is_empty()
        && let Some(elsewhere) =
            log_location::read(&directory.snapshot_home).filter(|logs| logs.is_dir())
    {
        directory.log_home = elsewhere;
    }
    member_files::check(&directory)?;
    if directory.snapshots()?.is_empty() && directory.logs()?.is_empty() {
        return Err(StorageError::Empty(path.into()));
    }
    let recovery = Recovery::new(&directory, frame_bytes);
    Ok(recovery.run(false, Settings::default(), Now::default())?.state.snapshot())
}

/// The bytes in the snapshots' directory and in the logs', which may be the same one.
pub fn directory_sizes(config: &StorageConfig) -> (u64, u64) {
    let size = |directory: Option<&Path>| {
        let files = directory.and_then(|directory| RealDisk.list(&directory.join(VERSION)).ok());
        files.into_iter().flatten().map(|(_, bytes)| bytes).sum()
    };
    let data_dir = config.data_dir.as_deref();
    (size(data_dir), size(config.log_dir.as_deref().or(data_dir)))
}

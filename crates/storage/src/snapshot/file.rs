//! Putting a snapshot on the disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoolet_state::Snapshot;

use super::{compression, format};
use crate::config::Compression;
use crate::disk::{Disk, TemporaryFile};
use crate::error::{Context, StorageError};

/// Apache would load any name that begins with `snapshot`.
const UNFINISHED: &str = "unfinished.tmp";

/// Takes the place of any file called `name`. One at a time for each `home`.
pub(crate) fn save(
    disk: &Arc<dyn Disk>,
    home: &Path,
    name: &str,
    snapshot: &Snapshot,
    compression: Compression,
) -> Result<(), StorageError> {
    let path = home.join(name);
    let file = TemporaryFile::of_snapshot(disk, home.join(UNFINISHED), snapshot, compression);
    file.context("write", &path)?.persist(&path)
}

impl TemporaryFile {
    pub fn of_snapshot(
        disk: &Arc<dyn Disk>,
        path: PathBuf,
        snapshot: &Snapshot,
        compression: Compression,
    ) -> io::Result<Self> {
        Self::write(disk, path, |out| {
            compression::pack(compression, out, |out| format::write(snapshot, out))
        })
    }
}

//! Writing a file so that it gets its name only once all of it is on the disk.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Disk, DiskFile};
use crate::error::{Context, StorageError};

/// A sync of the log may have to wait for all that a snapshot has left unsynced.
const UNSYNCED_BYTES_MAX: usize = 2 << 20;

/// A file that is complete, synced and closed. It is removed unless it is given its real name.
#[derive(Debug)]
pub(crate) struct TemporaryFile {
    disk: Arc<dyn Disk>,
    path: PathBuf,
    is_renamed: bool,
}

impl TemporaryFile {
    pub fn write(
        disk: &Arc<dyn Disk>,
        path: PathBuf,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        disk.remove(&path)?;
        let temporary = Self { disk: disk.clone(), path, is_renamed: false };
        // Declared last, so closed first: Windows neither renames nor removes an open file.
        let mut out = SyncingWriter { file: disk.write(&temporary.path, true)?, unsynced_bytes: 0 };
        content(&mut out)?;
        out.flush()?;
        Ok(temporary)
    }

    /// Renames the file within its directory, and makes the new name durable.
    pub fn persist(mut self, path: &Path) -> Result<(), StorageError> {
        let home = self.path.parent().expect("a file is in a directory");
        assert_eq!(path.parent(), Some(home), "a rename is atomic only within a directory");
        self.disk.rename(&self.path, path).context("write", path)?;
        self.is_renamed = true;
        self.disk.sync_directory(home).context("sync", home)
    }
}

impl Drop for TemporaryFile {
    /// On a full disk, the next start needs the room.
    fn drop(&mut self) {
        if !self.is_renamed {
            let _ = self.disk.remove(&self.path);
        }
    }
}

/// Syncs as it goes.
struct SyncingWriter {
    file: Box<dyn DiskFile>,
    unsynced_bytes: usize,
}

impl Write for SyncingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced_bytes >= UNSYNCED_BYTES_MAX {
            self.flush()?;
        }
        let count = self.file.write(bytes)?;
        self.unsynced_bytes += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unsynced_bytes = 0;
        self.file.sync()
    }
}

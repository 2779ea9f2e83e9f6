//! Linux and macOS.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use rustix::fs::Access;
use rustix::io::Errno;

/// Makes a file's content and size durable.
pub(crate) fn sync_file(file: &File) -> io::Result<()> {
    or_plain_fsync(file.sync_data(), file)
}

/// Makes the names in a directory durable, if its file system can. A virtual machine's shared
/// folder often cannot.
pub(crate) fn sync_directory(directory: &Path) -> io::Result<()> {
    let handle = File::open(directory)?;
    match or_plain_fsync(handle.sync_all(), &handle) {
        Err(error) if is_unsupported(&error) => Ok(()),
        result => result,
    }
}

/// On macOS the standard library syncs with `F_FULLFSYNC`, which also empties the drive's cache.
/// Network file systems refuse that, and take `fsync`.
fn or_plain_fsync(synced: io::Result<()>, file: &File) -> io::Result<()> {
    match synced {
        Err(error) if cfg!(target_os = "macos") && is_unsupported(&error) => {
            Ok(rustix::fs::fsync(file)?)
        }
        result => result,
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    let refusals = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::NOTTY, Errno::OPNOTSUPP];
    Errno::from_io_error(error).is_some_and(|errno| refusals.contains(&errno))
}

/// Renames or removes a file. It does not matter here who else has the file open.
pub(crate) fn retry_while_in_use(operation: impl Fn() -> io::Result<()>) -> io::Result<()> {
    operation()
}

/// An exclusive lock on a directory that can be written to. It ends with the process.
#[derive(Debug)]
pub(crate) struct DirectoryLock(File);

impl DirectoryLock {
    /// `None` if somebody else has it.
    pub fn try_take(directory: &Path) -> io::Result<Option<Self>> {
        rustix::fs::access(directory, Access::WRITE_OK)?;
        let handle = File::open(directory)?;
        match handle.try_lock() {
            Ok(()) => Ok(Some(Self(handle))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for DirectoryLock {
    /// Closing is not enough: a child process that is being spawned shares the handle.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_system_that_cannot_sync_a_directory_is_no_error() {
        assert!(File::open("/proc").unwrap().sync_all().is_err());
        sync_directory(Path::new("/proc")).unwrap();
    }

    #[test]
    fn a_sync_that_fails_is_an_error() {
        assert!(![Errno::IO, Errno::NOSPC].into_iter().any(|errno| is_unsupported(&errno.into())));
        assert!(sync_directory(&tempfile::tempdir().unwrap().path().join("missing")).is_err());
    }
}

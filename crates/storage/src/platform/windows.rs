//! Windows.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
const FILE_SHARE_READ: u32 = 1;

/// Windows cannot lock a directory. The file stays behind, and means nothing once it is closed.
const LOCK_FILE: &str = "zoolet.lock";
const IN_USE_TIMEOUT: Duration = Duration::from_secs(2);
const IN_USE_PAUSE: Duration = Duration::from_millis(20);

/// Makes a file's content and size durable.
pub(crate) fn sync_file(file: &File) -> io::Result<()> {
    file.sync_data()
}

/// Windows documents no way to sync a directory. NTFS keeps changes of names in its journal.
pub(crate) fn sync_directory(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Renames or removes a file. Our own handles allow that, but a virus scanner or the search indexer
/// may hold a new file for a moment with one that does not.
pub(crate) fn retry_while_in_use(operation: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let started = Instant::now();
    loop {
        let result = operation();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error);
        let is_in_use = matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION));
        if !is_in_use || started.elapsed() > IN_USE_TIMEOUT {
            return result;
        }
        thread::sleep(IN_USE_PAUSE);
    }
}

/// An exclusive lock on a directory that can be written to. It ends with the process.
#[derive(Debug)]
pub(crate) struct DirectoryLock {
    _file: File,
}

impl DirectoryLock {
    /// `None` if somebody else has it.
    pub fn try_take(directory: &Path) -> io::Result<Option<Self>> {
        // Not `try_lock`: Windows may take a while to release the locks of a process that it kills.
        let mut options = File::options();
        options.write(true).create(true).truncate(false).share_mode(FILE_SHARE_READ);
        match options.open(directory.join(LOCK_FILE)) {
            Ok(file) => Ok(Some(Self { _file: file })),
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_in_use_for_a_moment_is_removed() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("scanned");
        let scanner = File::options().write(true).create_new(true).share_mode(0).open(&path);
        let scanner = std::cell::Cell::new(Some(scanner.unwrap()));
        let remove = || std::fs::remove_file(&path).inspect_err(|_| drop(scanner.take()));
        retry_while_in_use(remove).unwrap();
        assert!(scanner.take().is_none() && !path.exists());
    }
}

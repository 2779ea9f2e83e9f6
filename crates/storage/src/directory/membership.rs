//! The file that keeps a simulated ensemble's members after a reconfig. Apache passes over it.

use std::io::{self, Read};

use super::Directory;
use crate::disk::TemporaryFile;
use crate::error::{Context, StorageError};

const FILE: &str = "zoolet-membership";
const UNFINISHED: &str = "zoolet-membership.tmp";
/// Many times what a request can hold by default.
const FILE_BYTES_MAX: u64 = 64 << 20;

pub(crate) fn read(directory: &Directory) -> Result<Option<String>, StorageError> {
    let (path, mut bytes) = (directory.snapshot_home.join(FILE), Vec::new());
    let file = directory.disk.read(&path);
    match file.and_then(|file| file.take(FILE_BYTES_MAX).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.context("read", &path).map(|_| Some(String::from_utf8_lossy(&bytes).into())),
    }
}

/// `None` removes the file.
pub(crate) fn write(directory: &Directory, text: Option<&str>) -> Result<(), StorageError> {
    let Directory { disk, snapshot_home: home, .. } = directory;
    let path = home.join(FILE);
    let Some(text) = text else {
        return directory.remove(&path).and_then(|()| directory.sync(home));
    };
    TemporaryFile::write(disk, home.join(UNFINISHED), |out| out.write_all(text.as_bytes()))
        .context("write", &path)?
        .persist(&path)
}

//! The files by which any server knows the directory of a member in a process of its own.

use super::Directory;
use crate::error::StorageError;

/// In `version-2`, so that whoever empties that also empties this.
pub(crate) const FOLDER: &str = "zoolet-member";
/// The folder that has taken Apache's files. From then on, the member's own hold the data.
pub(crate) const IMPORTED: &str = "imported";
/// Names the snapshot that a clean stop has left for Apache, and its ensemble.
pub(crate) const EXPORTED: &str = "exported";

/// Refuses a directory whose data only its member can read.
pub(crate) fn check(directory: &Directory) -> Result<(), StorageError> {
    let folder = directory.snapshot_home.join(FOLDER);
    match folder.join(IMPORTED).exists() && !folder.join(EXPORTED).exists() {
        true => Err(StorageError::MemberNotStopped(directory.snapshot_home.clone())),
        false => Ok(()),
    }
}

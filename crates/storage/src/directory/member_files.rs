//! The files by which any server knows the directory of a member in a process of its own.

use super::Directory;
use crate::error::StorageError;

/// In `version-2`, so that whoever empties that also empties this.
pub(crate) const FOLDER: &str = "zoolet-member";
/// The folder that has taken Apache's files. From then on, the member's own hold the data.
pub(crate) const IMPORTED: &str = "imported";
/// Its name until it has them all.
pub(crate) const IMPORTING: &str = "importing";
/// Names the snapshot that a clean stop has left for Apache, and its ensemble.
pub(crate) const EXPORTED: &str = "exported";

/// Refuses a directory whose data only its member can read.
pub(crate) fn check(directory: &Directory) -> Result<(), StorageError> {
    let folder = directory.snapshot_home.join(FOLDER);
    let has = |name| folder.join(name).exists();
    match has(IMPORTING) || (has(IMPORTED) && !has(EXPORTED)) {
        true => Err(StorageError::MemberNotStopped(directory.snapshot_home.clone())),
        false => Ok(()),
    }
}

//! Snapshots: their format, and the thread that writes them.

mod compression;
mod file;
mod format;
mod own_files;
mod snapshotter;
mod stager;
mod tree_loader;

pub use self::compression::pack;
pub(crate) use self::file::save;
pub(crate) use self::format::{Loaded, UNKNOWN_ACL};
pub use self::format::{read, write};
pub(crate) use self::snapshotter::{SnapshotRequest, Snapshotter, Task};
pub use self::stager::{StagedSnapshot, Stager};

//! The zoolet server's data directory, in Apache's format.
//!
//! The engine has a [`Storage`] encode transactions into a buffer. A thread in `log` writes and
//! syncs them, and reports its [`Progress`]; the engine holds back all that would show a later one.
//! A thread in `snapshot` writes copies of the state, and `recovery` reads it all back.

#![allow(missing_docs, reason = "only zoolet and its tests use this crate")]

mod checkpoints;
mod config;
mod directory;
mod disk;
mod error;
mod input;
pub mod log;
mod member;
mod offline;
mod platform;
mod progress;
mod recovery;
pub mod snapshot;
mod stats;
mod storage;
#[cfg(test)]
mod tests;

pub use checkpoints::CheckpointFiles;
pub use config::{Compression, StorageConfig};
pub use error::StorageError;
pub use log::proposal_bytes;
pub use member::{Import, MemberDirectory};
pub use offline::{directory_sizes, read_snapshot};
pub use progress::Progress;
pub use snapshot::{StagedSnapshot, Stager};
pub use stats::{Startup, StorageStats, Timings};
pub use storage::Storage;

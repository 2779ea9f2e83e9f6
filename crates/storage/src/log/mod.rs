//! The transaction log: its format, and the thread that writes it.

mod committer;
pub(crate) mod payload;
mod queue;
mod reader;
pub mod record;
mod writer;

pub(crate) use self::committer::Committer;
pub use self::payload::proposal_bytes;
pub(crate) use self::queue::{Job, Queue};
pub use self::reader::{Entry, LogReader};

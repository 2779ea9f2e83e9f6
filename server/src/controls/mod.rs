//! The controls that a test has over a running server.

mod checkpoints;
mod edits;
mod endpoints;
mod faults;
mod findings;
mod fingerprint;
mod fixtures;
mod members;
mod nodes;
mod report;
mod search;
mod sessions;
mod stats;
mod waits;
mod watches;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use zoolet_trace::{JournalEntry, JournalFilter};

pub use edits::{NodeData, Precondition};
pub use endpoints::EndpointInfo;
pub use fingerprint::Fingerprint;
pub use members::MemberInfo;
#[cfg(feature = "http")]
pub(crate) use nodes::Data;
pub use nodes::{ChildInfo, Lifetime, NodeInfo, Subtree};
#[cfg(feature = "http")]
pub use nodes::{PAGE, PAGE_MAX};
pub use search::Matches;
pub use sessions::{SessionFilter, SessionInfo};
pub use stats::Stats;
pub use watches::WatchInfo;

use crate::engine::{Engine, OldestRelease};
use crate::error::ControlError;

/// What a test can see of a [`Server`](crate::Server) and do to it. Each call returns once clients
/// can see its effect.
///
/// A server dereferences to its controls. Clone them to use them from another thread or task.
/// Once the server has stopped, they touch only what it had in memory.
///
/// A real member, whose peers are other processes, can be looked at. It can expire and disconnect
/// sessions, and its endpoints can fail. It refuses the rest with [`ControlError::Conflict`].
#[derive(Clone)]
pub struct Controls {
    pub(crate) engine: Arc<Engine>,
    /// Ends the waits of a caller over HTTP who has hung up.
    pub(crate) caller_left: CancellationToken,
}

impl fmt::Debug for Controls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Controls").field("endpoints", &self.endpoints()).finish_non_exhaustive()
    }
}

impl Controls {
    /// Moves the clock forward. Detached sessions, TTL nodes, containers and delays whose time
    /// comes go at once. Connected sessions live on, as if their clients had pinged.
    ///
    /// # Errors
    ///
    /// If the clock would be more than 1,000 years ahead.
    pub fn advance_clock(&self, by: Duration) -> Result<(), ControlError> {
        self.engine.advance_clock(by)
    }

    /// Returns to the fixture, or without one to a fresh tree. Sessions expire, fault rules, findings
    /// and the journal are cleared, partitions heal and expiry resumes. Added endpoints go, and the others
    /// run. An ensemble returns to its first members and lag, in a new epoch. The zxid and the clock
    /// never go back, and checkpoints stay.
    ///
    /// # Errors
    ///
    /// If the data directory cannot be written, or another program has taken an endpoint's port.
    pub fn reset(&self) -> Result<(), ControlError> {
        self.engine.reset()
    }

    /// Recent requests, results and events, oldest first. Pings are left out. Where entries that
    /// might fit have been dropped, one with the operation `dropped` stands in their place.
    ///
    /// # Errors
    ///
    /// If the filter's operation, result or glob is bad.
    pub fn journal(&self, filter: &JournalFilter) -> Result<Vec<JournalEntry>, ControlError> {
        Ok(self.engine.lock().trace().journal(filter)?)
    }

    /// The oldest release of ZooKeeper that has every request which clients have sent since the
    /// start or the last reset. It counts the requests that have left the journal too.
    pub fn oldest_release(&self) -> OldestRelease {
        self.engine.lock().needs().oldest.clone()
    }
}

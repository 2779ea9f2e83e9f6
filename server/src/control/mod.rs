//! The parts that make zoolet a test server: a movable clock, fault rules, fixtures and a journal.

mod clock;
mod error;
mod fault;
pub(crate) mod fixture;
pub(crate) mod hex;
mod journal;
pub(crate) mod notation;
mod rules;
mod selector;

pub(crate) use clock::Clock;
pub use error::ControlError;
pub use fault::{Fault, FaultRule};
pub(crate) use journal::{Happening, Journal, Verdict};
pub use journal::{JournalEntry, JournalFilter};
pub(crate) use rules::{Effect, Rules, Strike};

use zoolet_protocol::Request;

/// The operations inside a multi or multiRead. Any other request has none.
pub(crate) fn inner_operations<'a>(request: &'a Request<'a>) -> &'a [Request<'a>] {
    match request {
        Request::Multi { operations } | Request::MultiRead { operations } => &operations.0,
        _ => &[],
    }
}

//! The one account of what happens in a zoolet server: a stream of typed [`Event`]s.
//!
//! The engine emits them into a [`Trace`]. Its journal keeps the latest, and every subscriber sees
//! each one as it happens. Use this crate through `zoolet`: its own interface may change.

#![allow(missing_docs, reason = "only what zoolet re-exports is meant for users")]

mod action;
mod error;
mod event;
pub mod hex;
mod journal;
pub mod pattern;
mod refusals;
mod stream;
mod text;

pub use action::{FaultAction, Injected};
pub use error::InvalidField;
pub use event::{Call, Event, EventKind, Fate};
pub use journal::{JournalEntry, JournalFilter, Matcher, Step, shorten};
pub use refusals::{Origin, REOPENING_MS};
pub use stream::{Subscription, Trace};
pub use text::{plural, printable};

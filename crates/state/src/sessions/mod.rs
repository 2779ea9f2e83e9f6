//! Sessions as data: what each owns, and when it expires.

mod local;
mod session;
mod tracker;

pub(crate) use self::local::{LocalSessions, LocalWriter};
pub use self::session::Session;
pub(crate) use self::session::{is_password, password};
pub(crate) use self::tracker::SessionTracker;

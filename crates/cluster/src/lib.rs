//! A member of a zoolet ensemble in a process of its own.
//!
//! openraft elects the leader and commits the log, and nothing here takes its place. This crate
//! gives it a disk (`store`), a state machine (`machine`) and a network (`net`). `roles` tells it
//! when to hold an election, and makes a member look, follow and lead as one of Apache's does.
//!
//! ```text
//! Host -> batch -> link to the leader -> openraft's log -> machine on every member -> Host
//! ```

#![allow(missing_docs, reason = "only zoolet uses this crate")]

mod host;
mod identity;
mod machine;
mod member;
mod net;
mod roles;
mod run;
mod settings;
mod store;
#[cfg(test)]
mod tests;
mod tls;
mod types;

pub use self::host::Host;
pub use self::net::Ports;
pub use self::run::run;
pub use self::settings::Settings;
pub use self::tls::{Handshake, Stream, Tls};

//! Checks that no client can tell zoolet from Apache ZooKeeper.
//!
//! A script is text, one step a line. [`play`] sends it to a fresh server and writes down what
//! comes back. The [`differential`] tester compares two servers on generated scripts, a
//! [`transcript`] keeps Apache's answers to a written one, and [`concurrency`] checks the promises
//! that only racing clients can test. `tests/apache/parity/README.md` describes the script language.

pub mod concurrency;
mod coverage;
pub mod differential;
pub mod ensemble;
mod generate;
mod player;
mod profile;
mod render;
mod script;
mod servers;
mod shrink;
pub mod transcript;

pub use coverage::Coverage;
pub use generate::generate;
pub use player::play;
pub use profile::Profile;
pub use servers::{ApacheServers, Servers, ZooletServers};

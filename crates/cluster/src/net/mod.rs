//! Connections between members.

mod dial;
mod frames;
mod link;
mod messages;
mod ports;
mod raft_client;

pub(crate) use self::dial::{Dialer, is_wildcard, split};
pub(crate) use self::frames::Budget;
pub(crate) use self::link::{Link, Receiver, within};
pub(crate) use self::messages::*;
pub use self::ports::Ports;

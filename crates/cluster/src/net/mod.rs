//! Connections between members.

mod dial;
mod link;
mod messages;
mod ports;
mod raft_client;

pub(crate) use self::dial::Dialer;
pub(crate) use self::link::{Link, Receiver, within};
pub(crate) use self::messages::*;
pub use self::ports::Ports;

//! A blocking client for any ZooKeeper, which `Dump` and `zoolet zk-cli` share.

mod connect_string;
mod connection;
mod options;
#[cfg_attr(not(feature = "tls"), path = "no_tls.rs")]
mod tls;
mod transport;

pub use connect_string::ConnectString;
pub use connection::{Connection, SessionKey};
pub use options::{ClientOptions, parse_property, read_properties};
pub use transport::{Receiver, Reply, Sender};

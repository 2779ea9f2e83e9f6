//! A standalone server that speaks the ZooKeeper wire protocol, made for development and tests.
//!
//! [`Server::start`] gives a test a server of its own in about a millisecond. Its [`Controls`]
//! expire sessions, lose replies and move the clock.
//!
//! ```
//! use zoolet::{Fault, Server};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use zookeeper_client::{Acls, Client, CreateMode};
//!
//! let server = Server::start()?;
//! let client = Client::connect(&server.connect_string()).await?;
//!
//! server.add_fault(Fault::drop_reply().op("create").times(1))?;
//! let options = CreateMode::Persistent.with_acls(Acls::anyone_all());
//! assert!(client.create("/job", b"", &options).await.is_err());
//! assert!(client.check_stat("/job").await?.is_some());
//! # Ok(())
//! # }
//! ```

pub mod check;
mod cluster;
mod config;
mod controls;
mod engine;
mod error;
pub mod explore;
mod faults;
mod fixture;
#[cfg(feature = "http")]
mod http;
mod monitor;
mod net;
mod platform;
pub mod report;
mod server;

pub use config::{Config, ConfigError, VERSION};
pub use controls::{
    ChildInfo, Controls, EndpointInfo, Fingerprint, Lifetime, Matches, MemberInfo, NodeData,
    NodeInfo, Precondition, SessionFilter, SessionInfo, Stats, Subtree, WatchInfo,
};
pub use engine::gate::{Held, HeldKind};
pub use engine::{EndpointState, OldestRelease};
pub use error::{ControlError, Error};
pub use explore::explore;
pub use faults::{Fault, FaultRule};
pub use fixture::{Dump, FixtureError};
// For `zoolet ctl` alone. It may change in any release.
#[cfg(feature = "http")]
#[doc(hidden)]
pub use http::api::table as control_table;
pub use server::Server;
pub use zoolet_protocol::{ErrorCode, SessionId, Stat, Zxid};
/// ```
/// use std::time::Duration;
/// use zoolet::{Config, Election, Server};
///
/// let server = Server::with_config(Config::default().ensemble(3))?;
/// server.plan_election(Election::default().winner(1).taking(Duration::from_secs(2)))?;
/// server.stop_member(3)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use zoolet_state::Election;
pub use zoolet_state::{Lag, Release, Role, UnknownRelease, WatchKind};
pub use zoolet_trace::{JournalEntry, JournalFilter};

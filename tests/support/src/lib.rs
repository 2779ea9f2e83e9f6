//! What the tests share: a client that shows every frame, and launchers for the two servers.
//!
//! Helpers whose failure can only mean a failed test panic with the cause.

mod apache;
mod client;
#[cfg(target_os = "linux")]
pub mod members;
mod port_block;
mod process;
pub mod requests;
mod text_request;

pub use apache::{Apache, apache_classpath, release_classpath};
pub use client::{Client, Frame, is_disconnect};
pub use port_block::PortBlock;
pub use process::{Zoolet, raise_open_file_limit, zoolet_binary};
pub use text_request::{ask, try_ask};

use std::time::Duration;

/// How long a test waits for something that should happen at once, before it fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

//! A standalone ZooKeeper-compatible server.

mod config;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod security;
mod state;
mod storage;

pub use config::{Config, ConfigError};

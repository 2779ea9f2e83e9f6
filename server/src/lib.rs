//! A standalone ZooKeeper-compatible server.

mod config;
mod security;
mod state;
mod storage;

pub use config::{Config, ConfigError};

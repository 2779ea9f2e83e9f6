//! A standalone ZooKeeper-compatible server.

mod config;
mod security;
mod state;

pub use config::{Config, ConfigError};

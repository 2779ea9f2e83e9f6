//! A small blocking client for any ZooKeeper, and the shell of `zoolet zk-cli` on top of it.

#![allow(missing_docs, reason = "only zoolet uses this crate, and any release may change it")]

#[cfg(feature = "cli")]
pub mod cli;
pub mod client;

//! What Apache's health checks and dashboards ask for: the four-letter words, the AdminServer's
//! commands and Prometheus metrics.
//!
//! Each report is read from the engine in one place, and shown as text in [`words`] and as JSON in
//! [`commands`]. No report reads a node's data or a secret.

mod about;
#[cfg(feature = "http")]
pub(crate) mod commands;
mod connections;
mod ensemble;
#[cfg(feature = "http")]
mod ensemble_commands;
mod figures;
mod listings;
#[cfg(feature = "http")]
pub(crate) mod prometheus;
mod words;

#[cfg(feature = "http")]
pub(crate) use words::is_withheld;
pub(crate) use words::{four_letter, is_long, takes_mask};

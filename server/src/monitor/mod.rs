//! What Apache's health checks and dashboards ask for: the four-letter words, the AdminServer's
//! commands and Prometheus metrics.
//!
//! Each report is read from the engine in one place, and shown as text in [`words`] and as JSON in
//! [`commands`]. No report reads a node's data or a secret.

mod about;
mod commands;
mod connections;
mod figures;
mod listings;
mod prometheus;
mod routes;
mod words;

pub(crate) use routes::{Port, routes};
pub(crate) use words::{four_letter, takes_mask};

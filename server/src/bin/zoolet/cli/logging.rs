//! Logs on standard error, filtered by `RUST_LOG`.

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

const AUDIT: &str = "zoolet::audit";
const RAFT: &str = "openraft";

pub fn start(default: Level) {
    let wanted = std::env::var("RUST_LOG").ok().filter(|text| !text.trim().is_empty());
    let parsed = wanted.map(|text| text.trim().parse::<Targets>()).transpose();
    let mut filter = parsed.as_ref().ok().cloned().flatten().unwrap_or_default();
    // A filter meant for the program under test must not hide the server's warnings.
    if filter.default_level().is_none() {
        filter = filter.with_default(default);
    }
    // `audit.enable` has asked for these lines, so only their own name in the filter hides them.
    if !filter.iter().any(|(target, _)| target == AUDIT) {
        filter = filter.with_target(AUDIT, Level::INFO);
    }
    // A member's own lines say what matters, and openraft calls every failed connection an error.
    if !filter.iter().any(|(target, _)| target.starts_with(RAFT)) {
        filter = filter.with_target(RAFT, LevelFilter::OFF);
    }
    let lines =
        tracing_subscriber::fmt::layer().with_writer(|| super::stderr::Queued).with_target(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
    if let Err(error) = parsed {
        tracing::warn!("RUST_LOG is ignored: {error}");
    }
}

//! Every open connection, whatever it speaks. Admission and monitoring read this without the
//! engine's lock, so a flood of connections or a dashboard holds up no request.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use dashmap::DashMap;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::endpoints::Endpoint;
use super::stats::Activity;

/// Few threads touch the maps, and the default asks the system for its number of cores.
const SHARDS: usize = 4;
/// Each may hold a copy of every watch or session.
pub(super) const LISTINGS_MAX: usize = 4;

#[derive(Debug)]
pub(super) struct ConnectionRecord {
    /// Counts up as connections come.
    pub number: u64,
    pub peer: SocketAddr,
    /// A port that serves only HTTP is no endpoint.
    pub endpoint: Option<Arc<Endpoint>>,
    pub established_ms: i64,
    /// As of the connection's last exchange with the engine.
    pub activity: Mutex<Activity>,
}

#[derive(Debug)]
pub(super) struct Registry {
    pub records: DashMap<u64, Arc<ConnectionRecord>>,
    pub per_address: DashMap<IpAddr, usize>,
    pub next_number: AtomicU64,
    pub listings: Arc<Semaphore>,
    /// Since the start, or since `srst`.
    pub accepted: AtomicU64,
    pub rejected: AtomicU64,
    pub handshakes_timed_out: AtomicU64,
}

impl Registry {
    pub fn new() -> Self {
        Self {
            records: DashMap::with_shard_amount(SHARDS),
            per_address: DashMap::with_shard_amount(SHARDS),
            next_number: AtomicU64::new(0),
            listings: Arc::new(Semaphore::new(LISTINGS_MAX)),
            accepted: AtomicU64::new(0),
            rejected: AtomicU64::new(0),
            handshakes_timed_out: AtomicU64::new(0),
        }
    }
}

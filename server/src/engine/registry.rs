//! Every open connection, whatever it speaks. Admission and monitoring read this without the
//! engine's lock, so a flood of connections or a dashboard holds up no request.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use dashmap::DashMap;
use dashmap::mapref::entry::Entry;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::stats::Activity;
use super::{Endpoint, Engine};

/// Few threads touch the maps, and the default asks the system for its number of cores.
const SHARDS: usize = 4;
/// Each may hold a copy of every watch or session.
const LISTINGS_MAX: usize = 4;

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
    per_address: DashMap<IpAddr, usize>,
    next_number: AtomicU64,
    listings: Arc<Semaphore>,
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

impl Engine {
    /// Waits for a turn to make a long report. Keep it until the report has been sent.
    pub async fn turn_to_list(&self) -> Result<OwnedSemaphorePermit, String> {
        let turn = Arc::clone(&self.registry.listings).acquire_owned();
        let turn = tokio::time::timeout(self.config.limits.handshake_timeout, turn).await;
        let busy = || format!("{LISTINGS_MAX} listings are under way already, which is the limit");
        turn.ok().and_then(Result::ok).ok_or_else(busy)
    }
}

/// A connection's place in the registry. It is given up when this is dropped.
pub(crate) struct Admission {
    pub engine: Arc<Engine>,
    record: Arc<ConnectionRecord>,
}

impl Admission {
    /// `None`, and a line in the log, past a limit on connections. Only the server's thread admits,
    /// so nothing comes between the check and the entry. A side port has a limit of its own, and
    /// its connections are not entered.
    pub fn new(
        engine: &Arc<Engine>,
        peer: SocketAddr,
        endpoint: Option<Arc<Endpoint>>,
    ) -> Option<Self> {
        let (registry, limits) = (&engine.registry, &engine.config.limits);
        let (in_all, per_address) = (limits.connections, limits.connections_per_address);
        let from_peer = registry.per_address.get(&peer.ip()).map_or(0, |count| *count);
        let refusal = if endpoint.is_none() {
            None
        } else if in_all > 0 && registry.records.len() >= in_all {
            Some(format!("there are {in_all} connections already (maxCnxns)"))
        } else {
            (per_address > 0 && from_peer >= per_address)
                .then(|| format!("its address has {per_address} already (maxClientCnxns)"))
        };
        if let Some(limit) = refusal {
            registry.rejected.fetch_add(1, Relaxed);
            tracing::warn!("refusing a connection from {peer}: {limit}");
            return None;
        }
        let record = Arc::new(ConnectionRecord {
            number: registry.next_number.fetch_add(1, Relaxed),
            peer,
            endpoint,
            established_ms: engine.clock.read(Instant::now()).wall_ms,
            activity: Mutex::default(),
        });
        registry.accepted.fetch_add(1, Relaxed);
        if record.endpoint.is_some() {
            *registry.per_address.entry(peer.ip()).or_default() += 1;
            registry.records.insert(record.number, Arc::clone(&record));
        }
        Some(Self { engine: Arc::clone(engine), record })
    }

    pub fn peer(&self) -> SocketAddr {
        self.record.peer
    }

    pub fn endpoint(&self) -> Option<&Arc<Endpoint>> {
        self.record.endpoint.as_ref()
    }

    pub fn note_tls(&self) {
        self.record.activity.lock().is_secure = true;
    }

    /// From here on it counts only towards the limits.
    #[cfg(feature = "http")]
    pub fn note_http(&self) {
        self.record.activity.lock().is_http = true;
    }

    /// Says in the log why the connection is about to be closed.
    pub fn log_refusal(&self, reason: impl std::fmt::Display) {
        tracing::warn!("closing the connection from {}: {reason}", self.peer());
    }

    /// Counts and logs that the connection is about to be closed for its slow handshake.
    pub fn note_handshake_timeout(&self) {
        self.engine.registry.handshakes_timed_out.fetch_add(1, Relaxed);
        self.log_refusal("it did not finish its handshake in time (zoolet.handshakeTimeoutMs)");
    }

    pub(super) fn activity(&self) -> Activity {
        *self.record.activity.lock()
    }

    #[inline]
    pub(super) fn publish(&self, activity: Activity) {
        *self.record.activity.lock() = activity;
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        let registry = &self.engine.registry;
        if registry.records.remove(&self.record.number).is_some()
            && let Entry::Occupied(mut count) = registry.per_address.entry(self.peer().ip())
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

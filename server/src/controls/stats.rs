//! The server at a glance.

use std::time::Duration;

use serde::Serialize;
use zoolet_protocol::Zxid;
use zoolet_trace::hex;

use super::Controls;

/// How much a server holds, and has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stats {
    /// Of the latest transaction.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub zxid: Zxid,
    /// In the tree, the built-in ones included.
    pub nodes: usize,
    /// Live ones, connected or not.
    pub sessions: usize,
    /// Fault rules.
    pub faults: usize,
    /// Answered since the start or the four-letter word `srst`, pings and handshakes included.
    pub requests: u64,
    /// The sum of the times that those took, in microseconds.
    pub latency_us: u64,
    /// Items that rules hold or delay.
    pub held: usize,
    /// Whether sessions are kept from timing out.
    pub expiry_paused: bool,
    /// Whether the server is in an outage.
    pub outage: bool,
    /// The server's clock, in milliseconds since 1970.
    pub time_ms: i64,
}

impl Controls {
    /// How much the server holds, and has done.
    pub fn stats(&self) -> Stats {
        let core = self.engine.lock();
        let latencies = || core.totals().iter().map(|totals| totals.traffic.latency);
        let latency: Duration = latencies().map(|latency| latency.total).sum();
        Stats {
            zxid: core.state().zxid(),
            nodes: core.state().tree().node_count(),
            sessions: core.state().session_count(),
            faults: core.gate().rules.iter().len(),
            requests: latencies().map(|latency| latency.count).sum(),
            latency_us: latency.as_micros().try_into().unwrap_or(u64::MAX),
            held: core.gate().held().len(),
            expiry_paused: core.state().is_expiry_paused(),
            outage: core.endpoints().is_in_outage(),
            time_ms: core.now().wall_ms,
        }
    }
}

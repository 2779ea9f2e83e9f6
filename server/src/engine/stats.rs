//! The figures behind the four-letter words and the metrics.

use std::time::Duration;

use zoolet_protocol::{OpCode, Zxid};

/// Of one connection, or of them all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    /// Frames.
    pub received: u64,
    /// Frames.
    pub sent: u64,
    pub latency: Latency,
}

/// From when a batch of requests is taken up until its replies are written, syncing included.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latency {
    /// Requests.
    pub count: u64,
    pub total: Duration,
    pub min: Duration,
    pub max: Duration,
    pub last: Duration,
}

impl Latency {
    pub fn add(&mut self, requests: u32, each: Duration) {
        self.min = if self.count == 0 { each } else { self.min.min(each) };
        self.max = self.max.max(each);
        self.last = each;
        self.total = self.total.saturating_add(each.saturating_mul(requests));
        self.count += u64::from(requests);
    }
}

/// A connection's latest request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LastCall {
    pub op: OpCode,
    /// Of the latest request that had an xid of its own, as a ping has not. -1 before that.
    pub cxid: i32,
    pub zxid: Zxid,
    pub wall_ms: i64,
}

/// Counts since the start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub connections_accepted: u64,
    pub connections_rejected: u64,
    pub sessions_expired: u64,
    pub events_sent: u64,
    pub bytes_received: u64,
    pub bytes_sent: u64,
}

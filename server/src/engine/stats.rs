//! The figures behind the four-letter words and the metrics.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use zoolet_protocol::{EventType, OpCode, SessionId, Zxid};

use super::batch::Answered;

pub(super) const APACHE_TRACE_MASK: i64 = 306;

/// Of one connection, or of them all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    /// Frames.
    pub received: u64,
    /// Frames.
    pub sent: u64,
    pub latency: Latency,
}

/// From when a batch of requests is taken up until its replies are written. Syncs and the
/// delays of fault rules are included.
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
        if requests == 0 {
            return;
        }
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

/// What monitoring shows of one connection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Activity {
    /// Zero unless it is attached to one.
    pub session: SessionId,
    pub timeout_ms: i32,
    pub is_secure: bool,
    pub is_http: bool,
    pub traffic: Traffic,
    pub last_call: Option<LastCall>,
    /// Requests whose replies have not been written yet.
    pub outstanding: u32,
}

impl Activity {
    #[inline]
    pub(super) fn note_call(&mut self, op: OpCode, xid: i32, zxid: Zxid, wall_ms: i64) {
        let cxid = if xid >= 0 { xid } else { self.last_call.map_or(-1, |last| last.cxid) };
        self.last_call = Some(LastCall { op, cxid, zxid, wall_ms });
    }

    pub(super) fn reset(&mut self) {
        (self.traffic, self.last_call) = Default::default();
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    pub last: usize,
    pub min: usize,
    pub max: usize,
}

/// Watch events, by type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EventCounts {
    pub created: u64,
    pub deleted: u64,
    pub data_changed: u64,
    pub children_changed: u64,
}

impl EventCounts {
    pub fn total(self) -> u64 {
        self.created + self.deleted + self.data_changed + self.children_changed
    }
}

/// One member's counts since the start, or since `srst`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub traffic: Traffic,
    pub sessions_expired: u64,
    pub events_sent: EventCounts,
    pub bytes_received: u64,
    pub bytes_sent: u64,
    pub reply_bytes: Option<Sizes>,
    pub reads: Latency,
    /// The requests that made a transaction.
    pub writes: Latency,
    pub handshakes: u64,
    /// The handshakes that named a session.
    pub resumptions: u64,
    pub logins_failed: u64,
    /// Connections that the client ended without closing its session.
    pub connections_dropped: u64,
    /// Clients that chose not to use TLS on a port that offers it, by where they came from.
    pub unsecured_local: u64,
    pub unsecured_remote: u64,
}

impl Totals {
    #[inline]
    pub(super) fn count_received(&mut self, activity: &mut Activity, bytes: usize) {
        activity.outstanding += 1;
        activity.traffic.received += 1;
        self.traffic.received += 1;
        self.bytes_received += bytes as u64;
    }

    #[inline]
    pub(super) fn count_sent(&mut self, activity: &mut Activity, last: usize) {
        activity.traffic.sent += 1;
        self.traffic.sent += 1;
        let Sizes { min, max, .. } =
            self.reply_bytes.unwrap_or(Sizes { last, min: last, max: last });
        self.reply_bytes = Some(Sizes { last, min: min.min(last), max: max.max(last) });
    }

    pub(super) fn count_event(&mut self, activity: &mut Activity, kind: EventType, bytes: usize) {
        *match kind {
            EventType::NODE_CREATED => &mut self.events_sent.created,
            EventType::NODE_DELETED => &mut self.events_sent.deleted,
            EventType::NODE_DATA_CHANGED => &mut self.events_sent.data_changed,
            _ => &mut self.events_sent.children_changed,
        } += 1;
        self.count_sent(activity, bytes);
    }

    #[inline]
    pub(super) fn count_written(
        &mut self,
        activity: &mut Activity,
        answered: Answered,
        bytes: usize,
        now: Instant,
    ) {
        self.bytes_sent += bytes as u64;
        let Answered { requests, writes, since: Some(since), .. } = answered else { return };
        activity.outstanding -= requests;
        activity.traffic.latency.add(requests, now - since);
        self.traffic.latency.add(requests, now - since);
        self.writes.add(writes, now - since);
        self.reads.add(requests - writes, now - since);
    }

    /// `unsecured` is the address of a client that was offered TLS, and chose not to use it.
    pub(super) fn count_handshake(&mut self, is_resumption: bool, unsecured: Option<IpAddr>) {
        self.handshakes += 1;
        self.resumptions += u64::from(is_resumption);
        match unsecured {
            Some(peer) if peer.is_loopback() => self.unsecured_local += 1,
            Some(_) => self.unsecured_remote += 1,
            None => {}
        }
    }
}

//! What each session asked and heard, and when.

use std::time::Instant;

use zoolet_protocol::Zxid;

pub(super) const REGISTERS: [&str; 3] = ["/x", "/y", "/z"];
pub(super) const RECEIPTS: &str = "/receipts";

/// The node that a session's call creates if it is a write, and the value that it writes.
pub(super) fn receipt(session: usize, call: usize) -> String {
    format!("{RECEIPTS}/{session}-{call}")
}

/// The worst that the clients of a [`Race`](super::Race) may meet, besides a lost connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expects {
    /// Every reply is an answer.
    Answers,
    /// Sessions expire, and errors end connections.
    Expiries,
    /// A request may also fail while those behind it go on. Its reply can be lost, so the check
    /// cannot tell that from a gap in the session's order.
    Refusals,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Read {
        register: usize,
        watch: bool,
    },
    /// Unless `version` is -1, a compare-and-set.
    Write {
        register: usize,
        version: i32,
    },
    Sync,
    /// The first request on each connection.
    RestoreWatches,
}

#[derive(Debug)]
pub(super) struct Call {
    pub operation: Operation,
    /// Counts the session's connections.
    pub connection: usize,
    pub sent: Instant,
    /// `None` if the connection went first, or if it failed.
    pub reply: Option<Reply>,
    /// Whether it was answered with an error that only a fault explains.
    pub failed: bool,
    /// The zxid of a write's receipt.
    pub applied: Option<Zxid>,
}

#[derive(Debug)]
pub(super) struct Reply {
    pub received: Instant,
    pub zxid: Zxid,
    pub answer: Answer,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Value { value: String, version: i32 },
    Written { version: i32 },
    BadVersion,
    Done,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Heard {
    Reply { call: usize },
    Event { register: usize, zxid: Zxid },
    Disconnect,
}

#[derive(Debug, Default)]
pub(super) struct Session {
    /// In the order sent. A call's xid is its index.
    pub calls: Vec<Call>,
    /// In the order received.
    pub heard: Vec<Heard>,
    /// How often the client found its session expired, and went on with a new one.
    pub expiries: usize,
}

/// The record of one race.
#[derive(Debug)]
pub struct History {
    pub(super) sessions: Vec<Session>,
    pub(super) is_standalone: bool,
    pub(super) has_stale_leaders: bool,
    pub(super) expects: Expects,
}

impl History {
    pub(super) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.sessions.iter().flat_map(|session| &session.calls)
    }

    /// Each call, with the latest zxid that any client had seen in a reply when it was sent.
    pub(super) fn calls_in_real_time(&self) -> Vec<(&Call, Zxid)> {
        let mut calls: Vec<_> = self.calls().collect();
        let mut replies: Vec<_> = calls.iter().filter_map(|call| call.reply.as_ref()).collect();
        calls.sort_by_key(|call| call.sent);
        replies.sort_by_key(|reply| reply.received);
        let mut replies = replies.into_iter().peekable();
        let mut seen = Zxid(0);
        let with_seen = |call: &'_ Call| {
            while let Some(reply) = replies.next_if(|reply| reply.received < call.sent) {
                seen = seen.max(reply.zxid);
            }
            seen
        };
        calls.iter().copied().zip(calls.iter().copied().map(with_seen)).collect()
    }
}

pub(super) fn epoch(zxid: Zxid) -> i64 {
    zxid.0 >> 32
}

//! What each session asked and heard, and when.

use std::fmt;
use std::time::Instant;

use zoolet_protocol::Zxid;

pub(super) const REGISTERS: [&str; 3] = ["/x", "/y", "/z"];
pub(super) const RECEIPTS: &str = "/receipts";

/// The node that a session's call creates if it is a write, and the value that it writes.
pub(super) fn receipt(session: usize, call: usize) -> String {
    format!("{RECEIPTS}/{session}-{call}")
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
    /// The first request on each connection.
    RestoreWatches,
}

#[derive(Debug)]
pub(super) struct Call {
    pub operation: Operation,
    /// Counts the session's connections.
    pub connection: usize,
    pub sent: Instant,
    /// `None` if the connection went first.
    pub reply: Option<Reply>,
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
    Restored,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Heard {
    Reply { call: usize },
    Event { register: usize, zxid: Zxid },
}

#[derive(Debug, Default)]
pub(super) struct Session {
    /// In the order sent. A call's xid is its index.
    pub calls: Vec<Call>,
    /// In the order received.
    pub heard: Vec<Heard>,
}

/// The record of one race. It displays as a line of counts.
#[derive(Debug)]
pub struct History {
    pub(super) sessions: Vec<Session>,
}

impl History {
    /// Watch events received.
    pub fn events(&self) -> usize {
        let heard = self.sessions.iter().flat_map(|session| &session.heard);
        heard.filter(|heard| matches!(heard, Heard::Event { .. })).count()
    }

    /// Writes that took effect, though their reply was lost.
    pub fn unacknowledged_writes(&self) -> usize {
        self.calls().filter(|call| call.reply.is_none() && call.applied.is_some()).count()
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.sessions.iter().flat_map(|session| &session.calls)
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last_calls = self.sessions.iter().filter_map(|session| session.calls.last());
        write!(
            f,
            "{} sessions, {} dropped connections, {} requests, {} events, {} writes whose reply was lost",
            self.sessions.len(),
            last_calls.map(|call| call.connection).sum::<usize>(),
            self.calls().count(),
            self.events(),
            self.unacknowledged_writes(),
        )
    }
}

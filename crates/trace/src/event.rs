//! What can happen. An event borrows from its request, so to emit one copies no path and no data.

use std::net::SocketAddr;

use zoolet_protocol::{ConnectRequest, ErrorCode, EventType, OpCode, Request, SessionId, Zxid};
use zoolet_state::{Identities, Release};

use crate::action::Injected;

#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// Its place, with causes first. A request is emitted once its result is known, and so after
    /// the events that it causes. An event that the journal leaves out has the `seq` before it.
    pub seq: u64,
    /// In milliseconds since 1970, by the server's clock.
    pub time_ms: i64,
    /// Real time since the server's start, which no control moves.
    pub uptime_ms: i64,
    /// Zero for what is done through the controls, and for a client that got no session.
    pub session: SessionId,
    /// In an ensemble, the member that the client is connected to.
    pub member: Option<u8>,
    /// Of the transaction that it made, or else the latest that its member has applied.
    pub zxid: Zxid,
    pub fault: Option<Injected>,
    pub kind: EventKind<'a>,
}

/// Each result is the true one, apart from any fault. It is `None` if a fault came first, and for
/// a write that a leader has taken without a quorum, which gets a second event if it is committed.
#[derive(Clone, Copy, Debug)]
pub enum EventKind<'a> {
    Connect {
        handshake: &'a ConnectRequest<'a>,
        peer: SocketAddr,
        result: Option<ErrorCode>,
        /// As granted, and zero unless it was.
        timeout_ms: i32,
        /// The session whose expiry a client of the same origin has been told of last.
        previous: Option<SessionId>,
    },
    /// Any but a ping that meets no fault. A multi is followed by each of its operations.
    Request(Call<'a>),
    /// A reply that the gate has held goes on.
    ReplyReleased {
        path: Option<&'a str>,
        result: ErrorCode,
    },
    WatchFired {
        path: &'a str,
        change: EventType,
        fate: Fate,
    },
    /// A watch event that was held, or behind something held, goes on.
    WatchReleased {
        path: &'a str,
        change: EventType,
    },
    /// The client has ended its connection. Its `Disconnect` follows.
    HangUp,
    /// The session's connection has ended, and with it its watches and all that was held for it.
    Disconnect,
    /// Comes before the nodes that it removes.
    Expire,
    /// An ephemeral node has gone with its session.
    EphemeralRemoved {
        path: &'a str,
    },
    /// The server has removed a container or a TTL node.
    Reaped {
        path: &'a str,
    },
    /// The event's member has become the leader.
    Election,
    /// A test has used the control with this name, other than to look or to edit a node.
    Control {
        name: &'static str,
    },
}

/// A request, and what came of it.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub xid: i32,
    pub op: OpCode,
    /// With its data, create mode, watch flag and version. `None` if it could not be decoded.
    pub request: Option<&'a Request<'a>>,
    pub is_in_multi: bool,
    /// The node that it concerns. One that was created has its sequence number.
    pub path: Option<&'a str>,
    pub result: Option<ErrorCode>,
    /// The size of its frame. Zero inside a multi, and where no connection waits for it.
    pub request_bytes: usize,
    /// Likewise, and zero if no reply has been made.
    pub reply_bytes: usize,
    pub reply: Fate,
    /// The first release that serves it, if the emulated one does not.
    pub needs: Option<Release>,
    /// Who has made its transaction, even a failed one. Unless there is an audit log, it may be left out.
    pub caller: Option<&'a Identities>,
}

/// What becomes of a reply or a watch event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Sent,
    /// The gate holds it, or something ahead of it.
    Held,
    Lost,
}

impl<'a> Event<'a> {
    /// The trace gives it its place and its time.
    #[inline]
    pub fn new(session: SessionId, zxid: Zxid, kind: EventKind<'a>) -> Self {
        Self { seq: 0, time_ms: 0, uptime_ms: 0, session, member: None, zxid, fault: None, kind }
    }
}

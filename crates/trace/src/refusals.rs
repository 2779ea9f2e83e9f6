//! Ties a new session to the expired one of the same client.
//!
//! Nothing on the wire names a client. But one that is told of its expiry opens its next session
//! at once, from the same address and with the same timeout. That gives the likeliest tie. Whether
//! it is certain can depend on later events, so the checker decides that.

use std::collections::VecDeque;
use std::net::IpAddr;

use zoolet_protocol::{ConnectRequest, ErrorCode, SessionId};

/// A client may try its other hosts and back off first.
pub const REOPENING_MS: i64 = 3000;
const REFUSALS_MAX: usize = 1024;

/// All that a handshake tells of its client. Clients of one origin cannot be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// `None` for `localhost`, which is two addresses that a client takes in turn.
    host: Option<IpAddr>,
    pub timeout_ms: i32,
}

impl Origin {
    pub fn new(peer: IpAddr, timeout_ms: i32) -> Self {
        Self { host: (!peer.is_loopback()).then_some(peer), timeout_ms }
    }
}

/// The latest handshakes that were told of an expiry, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Refusals(VecDeque<Refusal>);

#[derive(Debug)]
struct Refusal {
    session: SessionId,
    origin: Origin,
    uptime_ms: i64,
}

impl Refusals {
    /// Takes note of a handshake. If it has opened a session, returns the one that this follows.
    pub fn follow(
        &mut self,
        handshake: &ConnectRequest<'_>,
        (peer, uptime_ms): (IpAddr, i64),
        result: ErrorCode,
    ) -> Option<SessionId> {
        let (session, origin) = (handshake.session, Origin::new(peer, handshake.timeout_ms));
        self.0.retain(|it| uptime_ms - it.uptime_ms <= REOPENING_MS && it.session != session);
        if result == ErrorCode::SESSION_EXPIRED {
            if self.0.len() == REFUSALS_MAX {
                self.0.pop_front();
            }
            self.0.push_back(Refusal { session, origin, uptime_ms });
        }
        if result != ErrorCode::OK || session != SessionId(0) {
            return None;
        }
        Some(self.0.remove(self.0.iter().rposition(|it| it.origin == origin)?)?.session)
    }
}

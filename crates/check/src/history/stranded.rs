//! The sessions that their clients may have given up.

use std::collections::VecDeque;

use zoolet_protocol::SessionId;
use zoolet_trace::Origin;

use super::session::{Paths, Session};

const STRANDED_MAX: usize = 64;
/// After a timeout has passed, a client may still have to wait for the server to come back.
const PATIENCE_MS: i64 = 120_000;

/// The sessions that the server has cut off and that have not come back, oldest first.
#[derive(Default)]
pub struct Stranded(pub(super) VecDeque<Cut>);

pub(super) struct Cut {
    pub session: SessionId,
    pub client: SessionId,
    pub origin: Origin,
    /// No session that was opened before this can be its client's next.
    pub earliest_ms: i64,
    pub paths: Paths,
    pub heir: Option<SessionId>,
    /// Whether its heir could be no other client's.
    pub is_settled: bool,
}

impl Cut {
    /// Whether a session that was opened so can be its client's next.
    pub fn admits(&self, origin: Origin, opened_ms: i64) -> bool {
        self.origin == origin && (0..PATIENCE_MS).contains(&(opened_ms - self.earliest_ms))
    }
}

impl Stranded {
    pub fn add(&mut self, id: SessionId, session: &Session, now_ms: i64) {
        self.0.retain(|cut| now_ms - cut.earliest_ms < PATIENCE_MS);
        if self.0.len() == STRANDED_MAX {
            self.0.pop_front();
        }
        let Session { client, origin, paths, .. } = *session;
        // The client's clock starts at the last that it heard, which is a little earlier.
        let earliest_ms = now_ms + i64::from(origin.timeout_ms) * 2 / 3;
        let (heir, is_settled) = (None, false);
        self.0.push_back(Cut { session: id, client, origin, earliest_ms, paths, heir, is_settled });
    }

    /// A like client that comes too early is another one, and the test has moved on.
    pub fn note_opened(&mut self, origin: Origin, now_ms: i64) {
        self.0.retain(|cut| cut.origin != origin || cut.earliest_ms <= now_ms);
    }

    pub fn remove(&mut self, id: SessionId) {
        self.0.retain(|cut| cut.session != id);
    }
}

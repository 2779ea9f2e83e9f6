//! What is known of one live session.

use zoolet_protocol::SessionId;
use zoolet_trace::{Origin, Step};

use super::effort::Effort;
use super::owned::Owned;
use crate::call::Key;

pub struct Session {
    /// The first session of its client, which stands for the client.
    pub client: SessionId,
    /// Those that had just lost a session when this was opened, and so may be its client too.
    pub(super) other_clients: Box<[SessionId]>,
    pub opened: Step,
    /// Whether a second connection has taken it over, and done nothing with it. Tests that have no
    /// controls do so and then close it, to make it expire.
    pub was_taken_over: bool,
    pub ephemerals: Owned,
    pub(super) interruption: Option<Box<(Step, Effort)>>,
    /// It becomes an interruption if the client comes back.
    pub(super) disconnect: Option<Box<(Step, Effort)>>,
    pub(super) requests: u64,
    pub(super) paths: Paths,
    pub(super) opened_ms: i64,
    pub(super) origin: Origin,
    pub(super) has_hung_up: bool,
    pub(super) connected_since_ms: Option<i64>,
    pub(super) connected_before_ms: i64,
    /// Since when the server has kept it waiting for a reply.
    pub(super) held_since_ms: Option<i64>,
}

impl Session {
    pub(super) fn new(client: SessionId, origin: Origin, opened: Step, opened_ms: i64) -> Self {
        Self {
            client,
            other_clients: Box::default(),
            opened,
            interruption: None,
            disconnect: None,
            was_taken_over: false,
            ephemerals: Owned::default(),
            requests: 0,
            paths: Paths::default(),
            opened_ms,
            origin,
            has_hung_up: false,
            connected_since_ms: None,
            connected_before_ms: 0,
            held_since_ms: None,
        }
    }

    pub fn is_connected(&self) -> bool {
        self.connected_since_ms.is_some()
    }

    pub fn is_held(&self) -> bool {
        self.held_since_ms.is_some()
    }

    /// A wait for a reply counts only once the client has that reply, and can act on it.
    pub(super) fn effort(&self, now_ms: i64) -> Effort {
        let now_ms = self.held_since_ms.unwrap_or(now_ms);
        let lately_ms = self.connected_since_ms.map_or(0, |since_ms| now_ms - since_ms);
        Effort { requests: self.requests, connected_ms: self.connected_before_ms + lately_ms }
    }

    #[inline]
    pub(super) fn set_held(&mut self, is_held: bool, now_ms: i64) {
        self.held_since_ms = is_held.then(|| self.held_since_ms.unwrap_or(now_ms));
    }
}

/// What a session's latest requests concerned.
#[derive(Clone, Copy, Default)]
pub struct Paths([Option<Key>; 8]);

impl Paths {
    #[inline]
    pub fn note(&mut self, request: u64, key: Key) {
        self.0[request as usize % self.0.len()] = Some(key);
    }

    pub fn contains(&self, key: Key) -> bool {
        self.0.contains(&Some(key))
    }
}

//! The sessions that only their member knows.

use std::collections::BTreeMap;

use zoolet_protocol::SessionId;

use super::session::Session;
use super::tracker::SessionTracker;
use crate::ids::MemberIndex;
use crate::now::Now;

#[derive(Debug)]
pub(crate) struct LocalSessions {
    pub(crate) by_id: BTreeMap<SessionId, Session>,
    pub tracker: SessionTracker,
}

impl LocalSessions {
    pub fn new(tick_ms: i32) -> Self {
        Self { by_id: BTreeMap::new(), tracker: SessionTracker::new(tick_ms) }
    }

    /// Opens a session, or gives it a new timeout.
    pub fn renew(&mut self, id: SessionId, timeout_ms: i32, now: Now) {
        self.by_id.insert(id, Session::new(timeout_ms));
        self.tracker.track(id, timeout_ms, None, now);
    }

    pub fn restart_timeouts(&mut self, now: Now) {
        self.by_id.keys().for_each(|id| self.tracker.touch(*id, now));
    }

    pub(crate) fn remove(&mut self, id: SessionId) {
        self.by_id.remove(&id);
        self.tracker.forget(id);
    }
}

/// What the leader needs in order to judge the write of a local session.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalWriter {
    pub(crate) member: MemberIndex,
    pub(crate) is_on_leader: bool,
    pub(crate) timeout_ms: i32,
}

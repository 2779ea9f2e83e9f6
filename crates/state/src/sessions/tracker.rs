//! When each session expires, and through which member it was last opened.

use std::collections::BTreeSet;

use foldhash::HashMap;
use zoolet_protocol::SessionId;

use crate::ids::MemberIndex;
use crate::now::Now;

#[derive(Debug)]
struct Tracked {
    timeout_ms: i64,
    heard_ms: i64,
    /// Its key in the queue of deadlines.
    deadline_ms: i64,
    /// Unknown for a session from before a restart or an election.
    owner: Option<MemberIndex>,
}

#[derive(Debug)]
pub(crate) struct SessionTracker {
    by_id: HashMap<SessionId, Tracked>,
    deadlines: BTreeSet<(i64, SessionId)>,
    tick_ms: i64,
    /// The last touch. The requests of a batch share their session and their time.
    touched: Option<(SessionId, i64)>,
}

impl SessionTracker {
    pub fn new(tick_ms: i32) -> Self {
        let (by_id, deadlines) = Default::default();
        Self { by_id, deadlines, tick_ms: tick_ms.into(), touched: None }
    }

    /// Starts or restarts a session's timeout.
    pub fn track(&mut self, id: SessionId, timeout_ms: i32, owner: Option<MemberIndex>, now: Now) {
        self.forget(id);
        let timeout_ms = timeout_ms.into();
        self.by_id.insert(id, Tracked { timeout_ms, heard_ms: 0, deadline_ms: i64::MIN, owner });
        self.touch(id, now);
    }

    pub fn forget(&mut self, id: SessionId) {
        self.touched = None;
        if let Some(session) = self.by_id.remove(&id) {
            self.deadlines.remove(&(session.deadline_ms, id));
        }
    }

    /// Restarts the timeout.
    #[inline(always)]
    pub fn touch(&mut self, id: SessionId, now: Now) {
        if self.touched != Some((id, now.steady_ms)) {
            self.touched = Some((id, now.steady_ms));
            self.restart(id, now);
        }
    }

    /// Deadlines fall on ticks, so most calls move nothing.
    fn restart(&mut self, id: SessionId, now: Now) {
        let Some(session) = self.by_id.get_mut(&id) else { return };
        session.heard_ms = now.steady_ms;
        let due_ms = now.steady_ms + session.timeout_ms;
        if !(due_ms + 1..=due_ms + self.tick_ms).contains(&session.deadline_ms) {
            self.deadlines.remove(&(session.deadline_ms, id));
            session.deadline_ms = (due_ms.div_euclid(self.tick_ms) + 1) * self.tick_ms;
            self.deadlines.insert((session.deadline_ms, id));
        }
    }

    /// A new leader does not know where sessions were opened.
    pub fn forget_owners(&mut self) {
        self.by_id.values_mut().for_each(|session| session.owner = None);
    }

    pub fn owner(&self, id: SessionId) -> Option<MemberIndex> {
        self.by_id.get(&id)?.owner
    }

    pub fn heard_since(&self, steady_ms: i64) -> impl Iterator<Item = SessionId> {
        self.by_id.iter().filter(move |(_, it)| it.heard_ms >= steady_ms).map(|(id, _)| *id)
    }

    pub fn deadline_ms(&self, id: SessionId) -> Option<i64> {
        self.by_id.get(&id).map(|session| session.deadline_ms)
    }

    /// Whether the timeout itself has run out, which may be up to a tick before the deadline.
    pub fn is_overdue(&self, id: SessionId, now: Now) -> bool {
        let session = self.by_id.get(&id);
        session.is_some_and(|session| session.heard_ms + session.timeout_ms <= now.steady_ms)
    }

    /// The session that expires next, and when.
    pub fn next_deadline(&self) -> Option<(i64, SessionId)> {
        self.deadlines.first().copied()
    }
}

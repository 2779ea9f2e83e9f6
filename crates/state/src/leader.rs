//! The leader orders all writes, and decides when sessions and nodes have served their time.

use zoolet_protocol::SessionId;

use crate::database::Database;
use crate::now::Now;
use crate::sessions::SessionTracker;
use crate::settings::Settings;

#[derive(Debug)]
pub(crate) struct Leader {
    pub database: Database,
    pub tracker: SessionTracker,
    pub reaper: Reaper,
    pub is_expiry_paused: bool,
    /// During an outage.
    pub is_down: bool,
    /// Whether it can commit. A standalone server always can.
    pub has_quorum: bool,
}

impl Leader {
    pub fn new(database: Database, settings: &Settings) -> Self {
        let tracker = SessionTracker::new(settings.tick_ms);
        Self {
            database,
            tracker,
            reaper: Reaper::default(),
            is_expiry_paused: false,
            is_down: false,
            has_quorum: true,
        }
    }

    /// Gives every session a full timeout.
    pub fn restart_timeouts(&mut self, now: Now) {
        for (id, session) in self.database.sessions() {
            self.tracker.track(id, session.timeout_ms, self.tracker.owner(id), now);
        }
    }

    /// The session that expires next, and when.
    #[inline]
    pub fn next_expiry(&self) -> Option<(i64, SessionId)> {
        self.tracker.next_deadline().filter(|_| self.times_sessions())
    }

    #[inline]
    pub fn times_sessions(&self) -> bool {
        !self.is_expiry_paused && self.is_working()
    }

    #[inline]
    pub fn is_working(&self) -> bool {
        self.has_quorum && !self.is_down
    }
}

/// When the next round is. Rounds fall on multiples of the interval.
#[derive(Debug, Default)]
pub(crate) struct Reaper {
    /// `None` while there is nothing to reap, so that an idle server sleeps.
    next_run_ms: Option<i64>,
}

impl Reaper {
    #[inline]
    pub fn next_run_ms(&self, database: &Database, now: Now) -> Option<i64> {
        // A first node makes a tick due at once, which then finds the time of its round.
        self.next_run_ms.or((!database.reapable.is_empty()).then_some(now.steady_ms))
    }

    /// Whether a round is due. Either way, it plans the next.
    pub fn take_turn(&mut self, database: &Database, now: Now, settings: &Settings) -> bool {
        let is_due = self.next_run_ms.is_some_and(|run_ms| run_ms <= now.steady_ms);
        let rounds = now.steady_ms / settings.reap_interval_ms + 1;
        let next_ms = rounds.saturating_mul(settings.reap_interval_ms);
        self.next_run_ms = (!database.reapable.is_empty()).then_some(next_ms);
        is_due
    }
}

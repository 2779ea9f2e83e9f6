//! The leader orders all writes, and decides when sessions and nodes have served their time.

use zoolet_protocol::{SessionId, Stat, Zxid};

use super::apply::Trigger;
use super::reaper::Reaper;
use super::tracker::SessionTracker;
use super::{Change, Database, Effects, Now, Settings, State, Txn};

#[derive(Debug)]
pub(super) struct Leader {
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
    pub fn next_expiry(&self) -> Option<(i64, SessionId)> {
        self.tracker.next_deadline().filter(|_| self.times_sessions())
    }

    pub fn times_sessions(&self) -> bool {
        !self.is_expiry_paused && self.is_working()
    }

    pub fn is_working(&self) -> bool {
        self.has_quorum && !self.is_down
    }
}

impl State {
    /// Makes `change` the next transaction, and hands it to every member. `applied` gets each
    /// change that takes effect, with the Stat of the node that it created or set.
    pub(super) fn commit<'a>(
        &mut self,
        (session, cxid): (SessionId, i32),
        change: Change<'a>,
        now: Now,
        effects: &mut impl Effects,
        applied: impl FnMut(&Change<'a>, Stat),
    ) -> Change<'a> {
        let zxid = Zxid(self.zxid().0.wrapping_add(1));
        let txn = Txn { session, cxid, zxid, time_ms: now.wall_ms, change };
        effects.record(&txn);
        if self.ensemble.is_some() {
            self.replicate(&txn, now);
        }
        let Self { settings, leader, members, .. } = self;
        let mut fire = |trigger: Trigger<'_>| {
            for member in members.iter_mut().filter(|member| member.copy.is_none()) {
                member.clients.fire(trigger, zxid, settings, effects);
            }
        };
        leader.database.apply(&txn, &mut fire, applied);
        if let Change::CloseSession { .. } = txn.change {
            leader.tracker.forget(session);
        }
        if self.ensemble.is_some() {
            self.limit_trailing(effects);
        }
        txn.change
    }
}

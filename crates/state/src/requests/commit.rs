//! The one place where a change becomes a transaction.

use zoolet_protocol::{SessionId, Stat, Zxid};

use crate::database::{Change, Txn};
use crate::effects::Effects;
use crate::now::Now;
use crate::state::State;
use crate::watches::Trigger;

impl State {
    /// Makes `change` the next transaction, and hands it to every member. `applied` gets each
    /// change that takes effect, with the Stat of the node that it created or set.
    pub(crate) fn commit<'a>(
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

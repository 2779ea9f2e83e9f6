//! The work that no request sets off: deadlines that pass, and syncs that finish.

use std::time::Duration;

use zoolet_protocol::Zxid;
use zoolet_state::Now;

use super::Core;
use super::backpressure::SWEEP_INTERVAL_MS;
use crate::error::ControlError;

impl Core {
    /// Hands new transactions to the log, and wakes the connections that have room again. Returns
    /// whether the timer must wake sooner than it means to.
    #[inline]
    pub fn finish_turn(&mut self) -> bool {
        self.log.flush(&self.state);
        self.connections.end_waits(self.log.is_backlogged());
        let is_sooner = |due_ms: &i64| self.alarm_ms.is_none_or(|alarm_ms| *due_ms < alarm_ms);
        let sooner_ms = self.next_deadline_ms().filter(is_sooner);
        self.alarm_ms = sooner_ms.or(self.alarm_ms);
        sooner_ms.is_some()
    }

    /// How long the timer may sleep. `None` if nothing is to come.
    pub fn set_alarm(&mut self) -> Option<Duration> {
        self.alarm_ms = self.next_deadline_ms().filter(|_| !self.is_poisoned);
        let left_ms = self.alarm_ms?.saturating_sub(self.now.steady_ms);
        Some(Duration::from_millis(left_ms.max(0).unsigned_abs()))
    }

    /// Lets out the output that has waited for the disk.
    pub fn note_synced(&mut self, zxid: Zxid) {
        self.log.note_synced(zxid);
        self.connections.note_sync();
    }

    /// Moves the clock forward, and does all that comes due.
    pub fn advance_clock(&mut self, by: Duration) -> Result<(), ControlError> {
        let before_ms = self.now.steady_ms;
        self.clock.advance(by)?;
        self.read_clock();
        // A delay that ends on the way does so before a session that ends later.
        while let Some(due_ms) =
            self.gate.held.next_deadline_ms().filter(|ms| *ms <= self.now.steady_ms)
        {
            let then = Now { steady_ms: due_ms.max(before_ms), ..self.now };
            self.step(|state, _, delivery| state.expire_overdue(then, delivery));
            self.end_delays(due_ms);
        }
        self.state.spare_isolated_sessions(self.now);
        self.change_roles(self.now.steady_ms);
        self.leap();
        self.meet_deadlines(self.now.steady_ms);
        Ok(())
    }

    /// Counts connected sessions as heard from, and has the reaper make all its rounds now.
    pub fn leap(&mut self) {
        self.step(|state, now, delivery| state.leap(now, delivery));
    }

    #[inline]
    fn next_deadline_ms(&self) -> Option<i64> {
        let next_sweep_ms = (self.now.steady_ms / SWEEP_INTERVAL_MS + 1) * SWEEP_INTERVAL_MS;
        let sweep_ms = self.connections.is_under_pressure().then_some(next_sweep_ms);
        let others = [
            self.gate.held.next_deadline_ms(),
            self.endpoints.outage_end_ms(),
            self.state.next_role_change_ms(),
            sweep_ms,
        ];
        others.into_iter().flatten().chain(self.state.next_deadline_ms(self.now)).min()
    }

    /// Does what was due by `cutoff_ms`.
    pub fn meet_deadlines(&mut self, cutoff_ms: i64) {
        if self.connections.is_under_pressure() {
            self.sweep(cutoff_ms);
        }
        self.end_delays(cutoff_ms);
        if self.endpoints.outage_end_ms().is_some_and(|end_ms| end_ms <= cutoff_ms) {
            _ = self.end_outage().inspect_err(|error| tracing::error!("{error}"));
        }
        self.change_roles(cutoff_ms);
        self.step(|state, now, delivery| state.tick(Now { steady_ms: cutoff_ms, ..now }, delivery));
    }

    fn change_roles(&mut self, cutoff_ms: i64) {
        if self.state.next_role_change_ms().is_some_and(|due_ms| due_ms <= cutoff_ms) {
            self.settle_or_log();
        }
    }
}

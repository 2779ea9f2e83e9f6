//! How much happened in a race, so that one in which little did shows.

use std::collections::HashSet;
use std::fmt;

use super::history::{Call, Heard, History, Operation, epoch};

/// The counts of one race or several. They display as a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// Requests sent.
    pub requests: usize,
    /// Connections after each client's first.
    pub reconnects: usize,
    /// Watch events received.
    pub events: usize,
    /// Writes that a client was told had taken effect.
    pub acknowledged_writes: usize,
    /// Writes that took effect, though their reply was lost.
    pub unacknowledged_writes: usize,
    /// Reads that were answered at an earlier zxid than some client had seen.
    pub stale_reads: usize,
    /// Epochs in which a write took effect, after the first.
    pub failovers: usize,
    /// Requests that were answered with an injected error.
    pub errors: usize,
    /// Sessions that expired.
    pub expiries: usize,
}

impl Counts {
    /// Adds the counts of a race.
    pub fn add(&mut self, history: &History) {
        for session in &history.sessions {
            self.reconnects += session.calls.last().map_or(0, |call| call.connection);
            self.events +=
                session.heard.iter().filter(|h| matches!(h, Heard::Event { .. })).count();
            self.expiries += session.expiries;
        }
        for (call, seen) in history.calls_in_real_time() {
            let Call { operation, reply, failed, applied, .. } = call;
            let is_behind = reply.as_ref().is_some_and(|reply| reply.zxid < seen);
            self.requests += 1;
            self.acknowledged_writes += usize::from(reply.is_some() && applied.is_some());
            self.unacknowledged_writes += usize::from(reply.is_none() && applied.is_some());
            self.stale_reads +=
                usize::from(is_behind && matches!(operation, Operation::Read { .. }));
            self.errors += usize::from(*failed);
        }
        let epochs: HashSet<_> =
            history.calls().filter_map(|call| call.applied).map(epoch).collect();
        self.failovers += epochs.len().saturating_sub(1);
    }
}

impl History {
    /// How much happened.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        counts.add(self);
        counts
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.requests, "requests"),
            (self.reconnects, "reconnects"),
            (self.events, "events"),
            (self.acknowledged_writes, "acknowledged writes"),
            (self.unacknowledged_writes, "writes whose reply was lost"),
            (self.stale_reads, "stale reads"),
            (self.failovers, "failovers"),
            (self.errors, "injected errors"),
            (self.expiries, "expired sessions"),
        ];
        let shown = counts.iter().filter(|(count, _)| *count > 0);
        let shown: Vec<_> = shown.map(|(count, name)| format!("{count} {name}")).collect();
        f.write_str(&shown.join(", "))
    }
}

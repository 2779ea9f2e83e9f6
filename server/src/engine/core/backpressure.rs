//! Who waits when buffers are short, and who is dropped.
//!
//! Only a client that has had the chance to read or to finish its frame, and has not, is dropped,
//! and only while the room that it takes is needed. Everyone else waits, and keeps their session.

use zoolet_protocol::{OpCode, Request};
use zoolet_state::{Call, ConnectionId, is_write};

use super::Core;
use crate::engine::connections::{ConnectionState, Phase, Room, Stall};

/// A request or reply of this size goes through however short the buffers are.
pub(in crate::engine) const SMALL_BYTES: usize = 4 << 10;
/// A client has had its chance when it has moved less than [`PROGRESS_BYTES`] in this time.
const GRACE_MS: i64 = 750;
const PROGRESS_BYTES: usize = 64 << 10;
/// How often [`Core::sweep`] runs while buffers are short.
pub(super) const SWEEP_INTERVAL_MS: i64 = 50;

impl Core {
    /// What a request must wait for before it is served.
    #[inline]
    pub(super) fn obstacle(
        &self,
        call: Call,
        op: OpCode,
        request: Option<&Request<'_>>,
    ) -> Option<Room> {
        let budget = &self.connections.budget;
        if is_write(op) && (budget.is_full_of_events() || self.log.is_backlogged()) {
            return Some(Room::Write);
        }
        let is_large = |request| self.state.reply_bytes_bound(call, request) > SMALL_BYTES;
        (budget.is_short_of_output_room() && request.is_some_and(is_large)).then_some(Room::Output)
    }

    /// While output room is short, a connection gets only a little ahead of its client.
    #[inline]
    pub(super) fn is_backlogged(&self, id: ConnectionId) -> bool {
        let outbox = &self.connections[id].outbox;
        outbox.is_backlogged()
            || (outbox.len() > SMALL_BYTES && self.connections.budget.is_short_of_output_room())
    }

    /// Keeps the sessions that wait alive, and makes room by dropping the clients that had stalled by
    /// `cutoff_ms`, longest first.
    pub(super) fn sweep(&mut self, cutoff_ms: i64) {
        for id in self.connections.ids(|own| own.wait.is_some() && own.phase == Phase::Attached) {
            // Its pings are behind the request that waits.
            self.state.touch(self.connections[id].member, self.connections[id].session, self.now);
        }
        if self.connections.has_waiting_for_input_room() {
            // Large requests that wait for a lagging member must not keep the room from all others.
            for id in self.connections.ids(|own| own.usage.unserved_bytes > SMALL_BYTES) {
                let (member, session) = (self.connections[id].member, self.connections[id].session);
                if self.state.is_behind_lag(member, session) {
                    self.step(|state, _, delivery| state.stop_trailing(member, delivery));
                }
            }
        }
        for id in self.stalled(cutoff_ms, |connection| connection.output_stall) {
            let (usage, budget) = (self.connections[id].usage, &self.connections.budget);
            let unread = usage.reply_bytes + self.connections[id].outbox.event_bytes();
            if usage.overfull > 0 {
                self.evict(
                    id,
                    &format!("it has left {unread} bytes unread (zoolet.maxOutboxBytes)"),
                );
            } else if unread > SMALL_BYTES && budget.is_short_of_output_room() {
                self.evict(
                    id,
                    "it is the slowest of too many that do not read (zoolet.maxUnsentBytes)",
                );
            }
        }
        for id in self.stalled(cutoff_ms, |connection| connection.input_stall) {
            let (usage, connections) = (self.connections[id].usage, &self.connections);
            let is_in_the_way = usage.reserved_bytes > 0 || usage.unserved_bytes > SMALL_BYTES;
            if connections.budget.is_over_input_limit()
                || (is_in_the_way && connections.has_waiting_for_input_room())
            {
                self.evict(
                    id,
                    "its frame is one of too many unfinished (zoolet.maxPartialFrameBytes)",
                );
            }
        }
    }

    fn stalled(
        &self,
        cutoff_ms: i64,
        stall_of: fn(&ConnectionState) -> Option<Stall>,
    ) -> Vec<ConnectionId> {
        let since_ms =
            |connection: &ConnectionState| stall_of(connection).map(|stall| stall.since_ms);
        let mut ids = self.connections.ids(|connection| {
            !connection.is_abandoned
                && since_ms(connection).is_some_and(|ms| ms + GRACE_MS <= cutoff_ms)
        });
        ids.sort_by_key(|id| since_ms(&self.connections[*id]));
        ids
    }

    fn evict(&mut self, id: ConnectionId, reason: &str) {
        self.expel(id, reason);
        self.connections.abandon(id);
    }
}

/// Follows a transfer that stands at `position`, or `None` if the client owes nothing.
#[inline]
pub(super) fn follow(stall: &mut Option<Stall>, position: Option<usize>, now_ms: i64) {
    *stall = position.map(|position| match *stall {
        Some(stall) if position < stall.position + PROGRESS_BYTES => stall,
        _ => Stall { since_ms: now_ms, position },
    });
}

//! Who waits when buffers are short, and who is dropped.
//!
//! Only a client that has had the chance to read or to finish its frame, and has not, is dropped,
//! and only while the room that it takes is needed. Everyone else waits, and keeps their session.

use zoolet_protocol::{OpCode, Request};

use super::Core;
use super::connections::{ConnectionState, Phase, Room, Stall};
use crate::state::{Call, ConnectionId, is_write};

/// A request or reply of this size goes through however short the buffers are.
pub(super) const SMALL_BYTES: usize = 4 << 10;
/// A client has had its chance when it has moved less than [`PROGRESS_BYTES`] in this time.
const GRACE_MS: i64 = 750;
const PROGRESS_BYTES: usize = 64 << 10;
/// How often [`sweep`] runs while buffers are short.
pub(super) const SWEEP_INTERVAL_MS: i64 = 50;

/// What a request must wait for before it is served.
#[inline]
pub(super) fn obstacle(
    core: &Core,
    call: Call,
    op: OpCode,
    request: Option<&Request<'_>>,
) -> Option<Room> {
    let budget = &core.connections.budget;
    if is_write(op) && (budget.is_full_of_events() || core.log.is_backlogged()) {
        return Some(Room::Write);
    }
    let is_large = |request| core.state.reply_bytes_bound(call, request) > SMALL_BYTES;
    (budget.is_short_of_output_room() && request.is_some_and(is_large)).then_some(Room::Output)
}

/// Follows a transfer that stands at `position`, or `None` if the client owes nothing.
#[inline]
pub(super) fn follow(stall: &mut Option<Stall>, position: Option<usize>, now_ms: i64) {
    *stall = position.map(|position| match *stall {
        Some(stall) if position < stall.position + PROGRESS_BYTES => stall,
        _ => Stall { since_ms: now_ms, position },
    });
}

/// Keeps the sessions that wait alive, and makes room by dropping the clients that had stalled by
/// `cutoff_ms`, longest first.
pub(super) fn sweep(core: &mut Core, cutoff_ms: i64) {
    for id in core.connections.ids(|own| own.wait.is_some() && own.phase == Phase::Attached) {
        // Its pings are behind the request that waits.
        core.state.touch(core.connections[id].member, core.connections[id].session, core.now);
    }
    if core.connections.has_waiting_for_input_room() {
        // Large requests that wait for a lagging member must not keep the room from all others.
        for id in core.connections.ids(|own| own.usage.unserved_bytes > SMALL_BYTES) {
            let (member, session) = (core.connections[id].member, core.connections[id].session);
            if core.state.is_behind_lag(member, session) {
                core.step(|state, _, delivery| state.stop_trailing(member, delivery));
            }
        }
    }
    for id in stalled(core, cutoff_ms, |connection| connection.output_stall) {
        let (usage, budget) = (core.connections[id].usage, &core.connections.budget);
        let unread = usage.reply_bytes + core.connections[id].outbox.event_bytes();
        if usage.overfull > 0 {
            evict(core, id, &format!("it has left {unread} bytes unread (zoolet.maxOutboxBytes)"));
        } else if unread > SMALL_BYTES && budget.is_short_of_output_room() {
            evict(
                core,
                id,
                "it is the slowest of too many that do not read (zoolet.maxUnsentBytes)",
            );
        }
    }
    for id in stalled(core, cutoff_ms, |connection| connection.input_stall) {
        let (usage, connections) = (core.connections[id].usage, &core.connections);
        let is_in_the_way = usage.reserved_bytes > 0 || usage.unserved_bytes > SMALL_BYTES;
        if connections.budget.is_over_input_limit()
            || (is_in_the_way && connections.has_waiting_for_input_room())
        {
            evict(
                core,
                id,
                "its frame is one of too many unfinished (zoolet.maxPartialFrameBytes)",
            );
        }
    }
}

fn stalled(
    core: &Core,
    cutoff_ms: i64,
    stall_of: fn(&ConnectionState) -> Option<Stall>,
) -> Vec<ConnectionId> {
    let since_ms = |connection: &ConnectionState| stall_of(connection).map(|stall| stall.since_ms);
    let mut ids = core.connections.ids(|connection| {
        !connection.is_abandoned
            && since_ms(connection).is_some_and(|ms| ms + GRACE_MS <= cutoff_ms)
    });
    ids.sort_by_key(|id| since_ms(&core.connections[*id]));
    ids
}

fn evict(core: &mut Core, id: ConnectionId, reason: &str) {
    core.expel(id, reason);
    core.connections.abandon(id);
}

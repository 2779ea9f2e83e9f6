//! Taking a request or a reply into the gate's keeping, and letting it go on.

use bytes::Bytes;
use zoolet_protocol::{ErrorCode, OpCode, Reader, RequestHeader, SessionId};

use super::held::{HeldItem, HeldKind, HeldReply, HeldRequest};
use crate::engine::connections::OwnedFrame;
use crate::engine::dispatch::{self, Incoming};
use crate::engine::{Core, availability, ensemble, journalling};
use crate::error::ControlError;
use crate::faults::FaultMatch;
use crate::journal::{Entry, EntryKind, EntryResult};
use crate::state::{ConnectionId, Outcome, decode, is_write};

pub(super) fn hold_request(
    core: &mut Core,
    id: ConnectionId,
    incoming: Incoming<'_>,
    body: &[u8],
    fault: &FaultMatch,
) {
    let connection = &mut core.connections[id];
    connection.is_behind_held = true;
    let (op, caller) = match incoming {
        Incoming::Handshake(_) => (OpCode::CREATE_SESSION, None),
        Incoming::Request { call, op, .. } => (op, Some(core.state.caller(call).clone())),
    };
    let frame = OwnedFrame { body: Bytes::copy_from_slice(body), received: core.instant };
    let request = HeldRequest { frame, op, member: connection.member, caller, is_overtaken: false };
    let what = describe(HeldKind::Request, incoming);
    core.gate.held.insert((id, connection.session), what, Some(request), fault, core.now);
}

/// Applies the request, and holds what it is answered.
pub(super) fn hold_reply<'a>(
    core: &mut Core,
    id: ConnectionId,
    incoming: Incoming<'a>,
    fault: &FaultMatch,
) -> Outcome<'a> {
    let (connection, what) = (&mut core.connections[id], describe(HeldKind::Reply, incoming));
    let held = core.gate.held.insert((id, connection.session), what, None, fault, core.now);
    connection.hold_next_reply = Some(held);
    let outcome = dispatch::apply(core, id, incoming);
    let created = journalling::created_path(outcome.change.as_ref());
    core.gate.held.note_reply(held, outcome.error, created);
    outcome
}

fn describe(kind: HeldKind, incoming: Incoming<'_>) -> (HeldKind, String, Option<&str>) {
    match incoming {
        Incoming::Handshake(_) => (kind, "connect".into(), None),
        Incoming::Request { op, request, .. } => {
            (kind, op.to_string(), request.and_then(|it| it.path()))
        }
    }
}

/// Lets a held item go on. A request has been applied when this returns.
pub(crate) fn release(core: &mut Core, id: u64) -> Result<(), ControlError> {
    let HeldItem { listed, connection, request, reply, .. } = take(core, id)?;
    match (connection, request) {
        (Some(to), Some(request)) => {
            let connection = &mut core.connections[to];
            (connection.is_behind_held, connection.released) = (false, Some(request.frame));
            connection.wake();
            dispatch::serve_batch(core, to, &mut [].as_slice());
        }
        (None, Some(request)) => {
            if core.state.can_commit_through(request.member) {
                apply_orphan(core, listed.session, &request);
                if request.op == OpCode::RECONFIG {
                    availability::log_failure(ensemble::settle(core));
                }
            }
            unblock(core, listed.session);
        }
        (Some(to), None) => {
            let connection = &mut core.connections[to];
            connection.hold_next_reply.take_if(|next| *next == id);
            connection.wake();
            if let Some(HeldReply { result, created }) = reply {
                let entry = Entry::of(connection, EntryKind::Reply, core.state.zxid());
                let entry = Entry { result: Some(EntryResult::Code(result)), ..entry };
                core.journal.record(entry, created.or(listed.path).as_deref());
            }
            for event in connection.outbox.release(id) {
                let result = Some(EntryResult::Event(event.kind));
                let entry = Entry { result, ..Entry::of(connection, EntryKind::Event, event.zxid) };
                core.journal.record(entry, Some(event.path()));
            }
        }
        (None, None) => unreachable!("held output ends with its connection"),
    }
    Ok(())
}

/// Loses a held item. TCP loses nothing alone, so its connection goes with it.
pub(crate) fn drop_held(core: &mut Core, id: u64) -> Result<(), ControlError> {
    let item = take(core, id)?;
    match item.connection {
        Some(connection) => core.close(connection, "a held message was dropped"),
        None => unblock(core, item.listed.session),
    }
    Ok(())
}

/// Oldest first.
pub(crate) fn release_all(core: &mut Core) {
    for id in core.gate.held.ids(|_| true) {
        // An earlier one may have closed its connection.
        _ = release(core, id);
    }
}

/// Commits the held writes of the members that have just lost their leader.
pub(in crate::engine) fn commit_in_flight(core: &mut Core) {
    let members = core.state.members();
    let is_in_flight = |item: &HeldItem| {
        let member = item.request.as_ref().map(|request| &members[request.member.0]);
        item.connection.is_none() && member.is_some_and(|member| !member.role.has_leader())
    };
    for id in core.gate.held.ids(is_in_flight) {
        if let Some(HeldItem { listed, request: Some(request), .. }) = core.gate.held.remove(id) {
            apply_orphan(core, listed.session, &request);
        }
    }
}

pub(in crate::engine) fn end_delays(core: &mut Core, cutoff_ms: i64) {
    while let Some((_, id)) = core.gate.held.next_deadline().filter(|(ms, _)| *ms <= cutoff_ms) {
        release(core, id).expect("a deadline has its item");
    }
}

/// Keeps a session's requests in order across its connections. A write that was delayed on the old
/// one is applied now, and the new one waits behind a write that is held.
pub(super) fn resume_behind_held(core: &mut Core, id: ConnectionId) {
    let session = core.connections[id].session;
    core.gate.held.note_resumed(session);
    for delayed in
        core.gate.held.ids(|item| is_orphaned_write(item, session) && item.listed.delayed)
    {
        _ = release(core, delayed);
    }
    let is_blocked = !core.gate.held.ids(|item| is_orphaned_write(item, session)).is_empty();
    core.connections[id].is_behind_held = is_blocked;
}

fn is_orphaned_write(item: &HeldItem, session: SessionId) -> bool {
    let is_write = item.request.as_ref().is_some_and(|it| is_write(it.op) && !it.is_overtaken);
    is_write && item.connection.is_none() && item.listed.session == session
}

/// Lets the session's present connection go on, unless a request of the session is still held.
fn unblock(core: &mut Core, session: SessionId) {
    let member = core.state.member(core.state.owner_of(session));
    let Some(id) = member.connection_of(session) else { return };
    let is_in_the_way = |item: &HeldItem| {
        is_orphaned_write(item, session) || (item.connection == Some(id) && item.request.is_some())
    };
    core.connections[id].is_behind_held = !core.gate.held.ids(is_in_the_way).is_empty();
    core.connections[id].wake();
}

/// Applies a write whose connection has gone. A read would have nobody to answer.
fn apply_orphan(core: &mut Core, session: SessionId, held: &HeldRequest) {
    let mut reader = Reader::new(&held.frame.body);
    let (Ok(RequestHeader { xid, op }), Some(caller)) = (reader.read(), &held.caller) else {
        return;
    };
    let release = core.config.state.release;
    if !is_write(op) || !release.has_op(op) {
        return;
    }
    let Some(request) = decode(op, reader.rest(), release) else { return };
    let (seq, origin) = (journalling::reserve(&mut core.journal, Some(&request)), (session, xid));
    // It must not land on top of the session's later writes.
    let outcome = if held.is_overtaken && op != OpCode::CLOSE_SESSION {
        ErrorCode::SESSION_MOVED.into()
    } else {
        core.step(|state, now, out| state.write_unanswered(origin, caller, &request, now, out))
    };
    let entry = Entry::new(session, EntryKind::Request(op), core.state.zxid());
    journalling::record_request(&mut core.journal, seq, entry, Some(&request), Some(&outcome));
}

fn take(core: &mut Core, id: u64) -> Result<HeldItem, ControlError> {
    core.gate.held.remove(id).ok_or_else(|| {
        let causes = "it was released or dropped, or was lost with its connection";
        ControlError::not_found(format_args!("held item {id}: {causes}"))
    })
}

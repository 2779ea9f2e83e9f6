//! The path of a frame: decode it, pass it through the gate, and run the state machine on it.

use std::time::{Duration, Instant};

use zoolet_protocol::{
    ConnectRequest, ErrorCode, OpCode, Reader, Request, RequestHeader, SessionId, frame,
};

use super::backpressure::{self, SMALL_BYTES};
use super::connections::{Phase, Room};
use super::{Core, EndpointState, availability, ensemble, gate, journalling, sasl};
use crate::state::{Call, ConnectionId, Identities, Outcome, decode};

/// A batch ends here, so that other connections get their turn.
const BATCH_REQUESTS_MAX: usize = 256;
/// So it does after this long, as seen by a look at the clock every few requests.
const BATCH_TIME_MAX: Duration = Duration::from_millis(1);
const REQUESTS_PER_LOOK: usize = 8;

/// Why a batch has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// No whole frame is left.
    NeedsInput,
    TurnOver,
    /// The client must read before it is served more.
    Backlog,
    /// An earlier request is held, by the gate or by its member.
    Blocked,
    Wait(Room),
}

/// A decoded frame.
#[derive(Clone, Copy, Debug)]
pub(super) enum Incoming<'a> {
    Handshake(&'a ConnectRequest<'a>),
    /// `request` is `None` if the body could not be decoded.
    Request {
        call: Call,
        op: OpCode,
        request: Option<&'a Request<'a>>,
    },
}

/// Serves a batch of the frames in `input`, and moves `input` past them.
pub(super) fn serve_batch(core: &mut Core, id: ConnectionId, input: &mut &[u8]) -> Stop {
    for count in 1..=BATCH_REQUESTS_MAX {
        if count % REQUESTS_PER_LOOK == 0 && core.instant.elapsed() > BATCH_TIME_MAX {
            break;
        }
        let connection = &core.connections[id];
        if matches!(connection.phase, Phase::Muted | Phase::Closing) {
            *input = &[];
            return Stop::NeedsInput;
        }
        if connection.is_behind_held {
            return Stop::Blocked;
        }
        if is_backlogged(core, id) {
            return Stop::Backlog;
        }
        if let Some(released) = core.connections[id].released.take() {
            if let Err(stop) = serve_frame(core, id, &released.body, Some(released.received)) {
                core.connections[id].released = Some(released);
                return stop;
            }
            continue;
        }
        match frame::split(input, core.config.limits.frame_bytes) {
            Ok(None) => return Stop::NeedsInput,
            Ok(Some((body, rest))) => match serve_frame(core, id, body, None) {
                Ok(()) => *input = rest,
                Err(stop) => return stop,
            },
            Err(error) => core.expel(id, &error.to_string()),
        }
    }
    Stop::TurnOver
}

/// While output room is short, a connection gets only a little ahead of its client.
#[inline]
pub(super) fn is_backlogged(core: &Core, id: ConnectionId) -> bool {
    let outbox = &core.connections[id].outbox;
    outbox.is_backlogged()
        || (outbox.len() > SMALL_BYTES && core.connections.budget.is_short_of_output_room())
}

/// An error leaves the frame for later. `held_since` is set for one that the gate has released.
#[inline(always)]
fn serve_frame(
    core: &mut Core,
    id: ConnectionId,
    body: &[u8],
    held_since: Option<Instant>,
) -> Result<(), Stop> {
    let connection = &core.connections[id];
    if connection.phase == Phase::New {
        return serve_handshake(core, id, body, held_since);
    }
    let mut reader = Reader::new(body);
    let Ok(RequestHeader { xid, op }) = reader.read() else {
        core.expel(id, "a frame too short for a request header");
        return Ok(());
    };
    let call = Call { member: connection.member, connection: id, session: connection.session, xid };
    let request = decode(op, reader.rest(), core.config.state.release);
    let request = request.as_ref();
    // A rule may answer a request at once, and its reply must not overtake an earlier one.
    if core.state.ensemble().is_some()
        && core.state.must_request_wait(call, request, core.gate.rules.is_empty())
    {
        return Err(Stop::Blocked);
    }
    if let Some(wait) = backpressure::obstacle(core, call, op, request) {
        return Err(Stop::Wait(wait));
    }
    take_up(core, id, Incoming::Request { call, op, request }, body, held_since);
    Ok(())
}

#[cold]
fn serve_handshake(
    core: &mut Core,
    id: ConnectionId,
    body: &[u8],
    held_since: Option<Instant>,
) -> Result<(), Stop> {
    core.has_had_client = true;
    match (Reader::new(body).read::<ConnectRequest<'_>>(), core.connections[id].endpoint.state()) {
        (Err(error), _) => core.expel(id, &format!("a bad handshake: {error}")),
        (_, EndpointState::Silent) => gate::mute(core, id),
        (_, EndpointState::Stopped | EndpointState::Refusing) => {
            core.close(id, "its endpoint is stopped");
        }
        (Ok(handshake), EndpointState::Running) => {
            gate::steer(core, id, handshake.session);
            if core.state.must_handshake_wait(core.connections[id].member, &handshake) {
                return Err(Stop::Blocked);
            }
            core.connections[id].session = handshake.session;
            take_up(core, id, Incoming::Handshake(&handshake), body, held_since);
        }
    }
    Ok(())
}

#[inline(always)]
fn take_up(
    core: &mut Core,
    id: ConnectionId,
    incoming: Incoming<'_>,
    body: &[u8],
    held_since: Option<Instant>,
) {
    let fault = gate::screen(core, id, incoming, held_since.is_some());
    let seq = match incoming {
        Incoming::Handshake(_) => Some(core.journal.reserve(1)),
        // Pings would crowd everything else out.
        Incoming::Request { op: OpCode::PING, .. } if fault.is_none() => None,
        Incoming::Request { request, .. } => Some(journalling::reserve(&mut core.journal, request)),
    };
    if !fault.as_ref().is_some_and(|fault| fault.holds_request()) {
        count(core, id, body.len(), held_since);
    }
    let outcome = match &fault {
        None => Some(apply(core, id, incoming)),
        Some(fault) => gate::act(core, id, incoming, body, fault),
    };
    if let Some(seq) = seq {
        // A proposal gets a second entry, with its result, if it is committed.
        let outcome = outcome.filter(|outcome| !outcome.is_proposed);
        journalling::record(core, seq, id, incoming, outcome.as_ref(), fault.as_ref());
    }
}

#[inline]
fn count(core: &mut Core, id: ConnectionId, bytes: usize, held_since: Option<Instant>) {
    let (connection, _, spare) = core.connections.with_buffers(id);
    connection.outbox.borrow_buffer(spare);
    let answered = &mut connection.outbox.answered;
    answered.since = held_since.or(answered.since).or(Some(core.instant));
    answered.requests += 1;
    answered.request_bytes += bytes;
    core.totals[connection.member.0].count_received(&mut connection.activity, bytes);
}

/// Runs the state machine on what has passed the gate.
#[inline(always)]
pub(super) fn apply<'a>(core: &mut Core, id: ConnectionId, incoming: Incoming<'a>) -> Outcome<'a> {
    let before = core.state.zxid();
    let (op, xid, outcome) = match incoming {
        Incoming::Handshake(handshake) => (OpCode::CREATE_SESSION, 0, connect(core, id, handshake)),
        Incoming::Request { call, op: op @ OpCode::SASL, request } => {
            (op, call.xid, sasl::log_in(core, call, request).into())
        }
        Incoming::Request { call, op, request } => {
            (op, call.xid, core.step(|state, now, out| state.serve(call, op, request, now, out)))
        }
    };
    if op == OpCode::RECONFIG {
        availability::log_failure(ensemble::settle(core));
    }
    let connection = &mut core.connections[id];
    let zxid = core.state.view(connection.member).zxid();
    connection.activity.note_call(op, xid, zxid, core.now.wall_ms);
    connection.outbox.answered.writes += u32::from(core.state.zxid() != before);
    if matches!(op, OpCode::AUTH | OpCode::SASL) && outcome.error != ErrorCode::OK {
        core.totals[connection.member.0].logins_failed += 1;
    }
    outcome
}

#[cold]
fn connect(core: &mut Core, id: ConnectionId, handshake: &ConnectRequest<'_>) -> Outcome<'static> {
    let connection = &mut core.connections[id];
    let (member, subject) = (connection.member, connection.subject.as_deref());
    let caller = Identities::new(connection.peer.ip(), subject, &core.config.state);
    core.totals[member.0].count_handshake(connection, handshake.session != SessionId(0));
    let granted =
        core.step(|state, now, out| state.connect((member, id), caller, handshake, now, out));
    let (session, timeout_ms) = match granted {
        Ok(granted) => granted,
        Err(error) => return error.into(),
    };
    let connection = &mut core.connections[id];
    (connection.phase, connection.session) = (Phase::Attached, session);
    (connection.activity.session, connection.activity.timeout_ms) = (session, timeout_ms);
    // An event of its opening may have set off a fault that has ended it.
    if core.state.session(session).is_some() {
        gate::note_connected(core, id);
    }
    ErrorCode::OK.into()
}

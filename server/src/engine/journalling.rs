//! How a request and its result go into the journal.

use zoolet_protocol::{ErrorCode, OpCode, Request};

use super::Core;
use super::dispatch::Incoming;
use crate::faults::FaultMatch;
use crate::journal::{Entry, EntryKind, EntryResult, Journal};
use crate::pattern::inner_operations;
use crate::state::{Change, ConnectionId, Outcome};

/// Sets places aside for a request and the operations inside it, ahead of all that it will cause.
#[inline(always)]
pub(crate) fn reserve(journal: &mut Journal, request: Option<&Request<'_>>) -> u64 {
    journal.reserve(1 + request.map_or(0, |request| inner_operations(request).len()))
}

/// Records `incoming` at `seq`. It has no outcome if a fault kept it from the state machine.
#[inline(always)]
pub(super) fn record(
    core: &mut Core,
    seq: u64,
    id: ConnectionId,
    incoming: Incoming<'_>,
    outcome: Option<&Outcome<'_>>,
    fault: Option<&FaultMatch>,
) {
    let (kind, request) = match incoming {
        Incoming::Handshake(_) => (EntryKind::Connect, None),
        Incoming::Request { op, request, .. } => (EntryKind::Request(op), request),
    };
    let needs = match kind {
        EntryKind::Request(op) => core.journal.needs.note(core.config.state.release, op, request),
        _ => None,
    };
    let connection = &core.connections[id];
    let zxid = match outcome.and_then(|outcome| outcome.change.as_ref()) {
        Some(_) => core.state.zxid(),
        None => core.state.view(connection.member).zxid(),
    };
    let entry = Entry {
        member: connection.endpoint.member_id,
        fault: fault.map(|fault| (fault.action, fault.rule)),
        needs,
        ..Entry::new(connection.session, kind, zxid)
    };
    record_request(&mut core.journal, seq, entry, request, outcome);
}

/// As [`record`], for a request that came by no connection.
#[inline(always)]
pub(crate) fn record_request(
    journal: &mut Journal,
    seq: u64,
    entry: Entry,
    request: Option<&Request<'_>>,
    outcome: Option<&Outcome<'_>>,
) {
    let change = outcome.and_then(|outcome| outcome.change.as_ref());
    let result = outcome.map(|outcome| EntryResult::Code(outcome.error));
    let path = created_path(change).or_else(|| request?.path());
    journal.record_at(seq, Entry { result, ..entry }, path);

    let Some(request) = request else { return };
    for (seq, (index, inner)) in (seq + 1..).zip(inner_operations(request).iter().enumerate()) {
        let result = outcome.map(|outcome| inner_result(request.op(), outcome, index));
        let change = match change {
            Some(Change::Multi(changes)) if result == Some(ErrorCode::OK) => changes.get(index),
            _ => None,
        };
        let (kind, result) = (EntryKind::Request(inner.op()), result.map(EntryResult::Code));
        let path = created_path(change).or(inner.path());
        journal.record_at(seq, Entry { kind, result, needs: None, ..entry }, path);
    }
}

/// It differs from the request's path by a sequence number.
pub(super) fn created_path<'a>(change: Option<&'a Change<'_>>) -> Option<&'a str> {
    match change? {
        Change::Create { path, .. } => Some(path),
        _ => None,
    }
}

fn inner_result(op: OpCode, outcome: &Outcome<'_>, index: usize) -> ErrorCode {
    let failed = &outcome.failed_operations;
    match op {
        _ if failed.is_empty() || failed.binary_search(&index).is_ok() => outcome.error,
        OpCode::MULTI => ErrorCode::RUNTIME_INCONSISTENCY,
        _ => ErrorCode::OK,
    }
}

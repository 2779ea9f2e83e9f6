//! Errors that a fault rule injects. Each has the shape of a real one, and leaves the client as a
//! real one would, so that a correct client does not wait for something that will never come.

use zoolet_protocol::{
    ErrorCode, EventType, OpCode, OpResult, ReplyHeader, Request, Response, Zxid, path,
};

use super::writes::failed_multi;
use crate::call::{Call, Outcome};
use crate::effects::{Effects, Event};
use crate::now::Now;
use crate::state::State;
use crate::watches::WatchKind;

/// No client meets one of these and keeps its connection. Some wait for the next before they go on.
const ENDS_CONNECTION: [ErrorCode; 7] = [
    ErrorCode::CONNECTION_LOSS,
    ErrorCode::OPERATION_TIMEOUT,
    ErrorCode::REQUEST_TIMEOUT,
    ErrorCode::SESSION_EXPIRED,
    ErrorCode::SESSION_MOVED,
    ErrorCode::AUTH_FAILED,
    ErrorCode::SESSION_CLOSED_REQUIRE_SASL,
];

/// These too meet a multi as a whole. Any other error is that of an operation inside it.
const REFUSES_REQUEST: [ErrorCode; 3] =
    [ErrorCode::THROTTLED, ErrorCode::NOT_READ_ONLY, ErrorCode::MARSHALLING_ERROR];

/// What must have happened to a node for an error to be true, if the tree says otherwise.
#[derive(Clone, Copy)]
struct ImpliedChange<'a> {
    path: &'a str,
    before_reply: EventType,
    /// What has made the node as it is again.
    after_reply: Option<EventType>,
}

impl State {
    /// Answers with `error`, and applies nothing. `matched` are the operations inside a multi that
    /// the rule is aimed at. If there are none, it is aimed at the request as a whole.
    pub fn fail<'a>(
        &mut self,
        call: Call,
        request: &'a Request<'_>,
        error: ErrorCode,
        matched: &[usize],
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        let op = request.op();
        let is_login = matches!(op, OpCode::AUTH | OpCode::SASL);
        let sets_watch =
            matches!(request, Request::Exists { watch: true, .. }) && error == ErrorCode::NO_NODE;
        if (!is_login && !self.is_logged_in(self.caller(call)))
            || !self.settings.release.has_op(op)
            || (sets_watch && self.check_watch_room(call).is_err())
        {
            return self.serve(call, op, Some(request), now, effects);
        }
        if error == ErrorCode::SESSION_EXPIRED && !self.can_expire(call.session) {
            self.hang_up(call, effects);
            return ErrorCode::CONNECTION_LOSS.into();
        }
        self.touch(call.member, call.session, now);

        let failing = failing_operations(request, error, matched);
        let implied: Vec<_> = match request {
            Request::Multi { operations } | Request::MultiRead { operations } => {
                let failing = failing.iter().map(|index| &operations.0[*index]);
                failing.filter_map(|it| self.implied_change(call, it, error)).collect()
            }
            _ => self.implied_change(call, request, error).into_iter().collect(),
        };
        for change in &implied {
            self.tell_caller(call, change.path, change.before_reply, effects);
        }
        // A client restores its watches and logs in only on a new connection. It restores them
        // from the last zxid that it was told, so a later one would cost it the events in between.
        let is_set_up = is_login || matches!(op, OpCode::SET_WATCHES | OpCode::SET_WATCHES2);
        let zxid = if is_set_up { Zxid(0) } else { self.view(call.member).zxid };
        self.send_error(call, request, (zxid, error), &failing, effects);
        if let Some(path) = request.path().filter(|_| sets_watch) {
            self.watches_mut(call).add(call.session, path, WatchKind::Data);
        }
        for (path, kind) in implied.iter().filter_map(|it| Some((it.path, it.after_reply?))) {
            self.tell_caller(call, path, kind, effects);
        }

        if error == ErrorCode::SESSION_EXPIRED {
            self.expire(call.session, now, effects);
        } else if is_set_up || op == OpCode::CLOSE_SESSION || ENDS_CONNECTION.contains(&error) {
            self.hang_up(call, effects);
        }
        Outcome { failed_operations: failing, ..error.into() }
    }

    fn send_error(
        &self,
        call: Call,
        request: &Request<'_>,
        (zxid, error): (Zxid, ErrorCode),
        failing: &[usize],
        effects: &mut impl Effects,
    ) {
        match (request, failing.first()) {
            (Request::Multi { operations }, Some(&culprit)) => {
                call.reply(zxid, Ok(failed_multi(operations.0.len(), culprit, error)), effects)
            }
            // The other reads are answered as ever.
            (Request::MultiRead { .. }, Some(_)) => {
                let mut reply = self.read(call, request);
                if let Ok(Response::Multi { results }) = &mut reply {
                    failing.iter().for_each(|index| results.0[*index] = OpResult::Failed(error));
                }
                call.reply(zxid, reply, effects)
            }
            (Request::Ping, _) => {
                Call { xid: ReplyHeader::PING_XID, ..call }.refuse(zxid, error, effects)
            }
            _ => call.refuse(zxid, error, effects),
        };
    }

    /// A client that is told NoNode of a child that it has listed counts on its watch on the parent
    /// to fire. So it goes for each error that says that a node has changed.
    fn implied_change<'a>(
        &self,
        call: Call,
        request: &'a Request<'_>,
        error: ErrorCode,
    ) -> Option<ImpliedChange<'a>> {
        use EventType as Event;
        let path = match request.path()? {
            path if is_create(request) && error == ErrorCode::NO_NODE => path::split(path)?.0,
            path => path,
        };
        let node = self.view(call.member).tree.get(path);
        let (before_reply, after_reply) = match (error, node) {
            _ if !can_meet(request, error) => return None,
            (ErrorCode::NO_NODE, Some(_)) => (Event::NODE_DELETED, Some(Event::NODE_CREATED)),
            (ErrorCode::NODE_EXISTS, None) => (Event::NODE_CREATED, Some(Event::NODE_DELETED)),
            (ErrorCode::BAD_VERSION, Some(_)) if request.op() != OpCode::SET_ACL => {
                (Event::NODE_DATA_CHANGED, None)
            }
            (ErrorCode::NOT_EMPTY, Some(node)) if node.child_count() == 0 => {
                (Event::NODE_CHILDREN_CHANGED, None)
            }
            _ => return None,
        };
        Some(ImpliedChange { path, before_reply, after_reply })
    }

    /// Fires the caller's own watches as that change to the node would. Nobody else hears of it.
    fn tell_caller(&mut self, call: Call, path: &str, kind: EventType, effects: &mut impl Effects) {
        let changes_parent = matches!(kind, EventType::NODE_CREATED | EventType::NODE_DELETED);
        let parent = path::split(path).filter(|_| changes_parent && path != "/");
        let parent = parent.map(|(parent, _)| (parent, EventType::NODE_CHILDREN_CHANGED));
        for (path, kind) in [(path, kind)].into_iter().chain(parent) {
            if self.watches_mut(call).fire_for(call.session, path, kind) {
                let event = Event { session: call.session, zxid: Zxid::NONE, kind, path };
                effects.notify(call.connection, event);
            }
        }
    }

    fn hang_up(&mut self, call: Call, effects: &mut impl Effects) {
        self.detach(call.member, call.session);
        effects.finish(call.connection, "a fault rule injected an error that ends it");
    }
}

/// The operations inside a multi or multiRead that get `error`. If there are none, the header does.
fn failing_operations(request: &Request<'_>, error: ErrorCode, matched: &[usize]) -> Vec<usize> {
    let (Request::Multi { operations } | Request::MultiRead { operations }) = request else {
        return Vec::new();
    };
    if ENDS_CONNECTION.contains(&error) || REFUSES_REQUEST.contains(&error) {
        return Vec::new();
    }
    let aimed_at = match matched {
        [] => (0..operations.0.len()).collect(),
        _ => matched.to_vec(),
    };
    if request.op() == OpCode::MULTI_READ {
        return aimed_at;
    }
    let likeliest = aimed_at.iter().find(|index| can_meet(&operations.0[**index], error));
    likeliest.or(aimed_at.first()).copied().into_iter().collect()
}

/// False where the error belongs to other operations.
fn can_meet(request: &Request<'_>, error: ErrorCode) -> bool {
    use OpCode as Op;
    let op = request.op();
    match error {
        ErrorCode::NODE_EXISTS | ErrorCode::NO_CHILDREN_FOR_EPHEMERALS | ErrorCode::INVALID_ACL => {
            is_create(request)
        }
        ErrorCode::QUOTA_EXCEEDED => is_create(request) || op == Op::SET_DATA,
        ErrorCode::BAD_VERSION => matches!(op, Op::SET_DATA | Op::SET_ACL | Op::DELETE | Op::CHECK),
        ErrorCode::NOT_EMPTY => op == Op::DELETE,
        _ => true,
    }
}

fn is_create(request: &Request<'_>) -> bool {
    use OpCode as Op;
    matches!(request.op(), Op::CREATE | Op::CREATE2 | Op::CREATE_CONTAINER | Op::CREATE_TTL)
}

//! What a member of an ensemble does to a client, where that differs from a standalone server.

use std::borrow::Cow;

use zoolet_protocol::{ConnectRequest, ErrorCode, OpCode, Request, Response, SessionId};

use crate::call::{Call, Outcome};
use crate::database::Change;
use crate::effects::Effects;
use crate::ids::MemberIndex;
use crate::member::{DeferredReplies, Lag, Role};
use crate::now::Now;
use crate::requests::is_write;
use crate::sessions::is_password;
use crate::state::State;

impl State {
    /// Whether a handshake must wait until the member hears from the leader.
    pub fn must_handshake_wait(&self, index: MemberIndex, request: &ConnectRequest<'_>) -> bool {
        let member = self.member(index);
        let is_new = request.session == SessionId(0);
        let is_local = member.is_local(request.session);
        if is_local || !member.role.has_leader() || request.last_zxid_seen > self.view(index).zxid {
            false
        } else if is_new {
            let lag = member.backlog.lag().filter(|_| member.is_lagging());
            !self.can_commit_through(index) || lag.is_some_and(Lag::is_open_ended)
        } else {
            // A member can tell a wrong password by itself.
            !self.can_ask_leader(index) && is_password(request.session, request.password.as_deref())
        }
    }

    /// Whether a request must wait, for the leader or for the replies before it. With
    /// `may_pipeline`, a write need not wait for those, since its reply will queue behind them.
    pub fn must_request_wait(
        &self,
        call: Call,
        request: Option<&Request<'_>>,
        may_pipeline: bool,
    ) -> bool {
        if self.is_replica() {
            return self.must_wait_for_proposals(call, request);
        }
        let member = self.member(call.member);
        let op = request.map(Request::op);
        let client = member.clients.get(call.session);
        let deferred = client.map(|client| &client.deferred_replies);
        let is_behind_proposal = client.is_some_and(|client| !client.proposals.is_empty())
            || self.the_ensemble().proposals.members_of(call.session).any(|it| it == call.member);
        let can_queue = may_pipeline
            && deferred.is_some_and(DeferredReplies::has_room)
            && op.is_some_and(|op| match op {
                OpCode::SYNC => !is_behind_proposal,
                _ => is_write(op) && op != OpCode::CLOSE_SESSION,
            });
        let is_cut_off = match op {
            _ if member.role == Role::ReadOnly => false,
            Some(OpCode::CLOSE_SESSION) if member.local_session(call.session).is_some() => false,
            // The session may have left a write with the leader, through another member.
            Some(OpCode::SYNC) if self.is_in_touch(call.member) => {
                self.the_ensemble().proposals.members_of(call.session).next().is_some()
            }
            Some(OpCode::SYNC) => !self.can_ask_leader(call.member),
            Some(op) => {
                is_write(op)
                    && !self.can_commit_through(call.member)
                    && !self.can_propose(call.member, op)
            }
            // A multi that cannot be decoded takes a zxid too.
            None => !self.can_commit_through(call.member),
        };
        let is_behind = is_behind_proposal || deferred.is_some_and(|it| !it.is_empty());
        is_cut_off || (is_behind && !can_queue)
    }

    /// Whether a reply to the session waits until `index`, which lags, has applied more.
    pub fn is_behind_lag(&self, index: MemberIndex, session: SessionId) -> bool {
        let client = self.member(index).clients.get(session);
        self.is_in_touch(index) && client.is_some_and(|it| !it.deferred_replies.is_empty())
    }

    pub fn can_commit_through(&self, index: MemberIndex) -> bool {
        self.leader.has_quorum && self.is_in_touch(index)
    }

    /// An old leader that has not noticed asks itself.
    pub(super) fn can_ask_leader(&self, index: MemberIndex) -> bool {
        self.is_in_touch(index) || self.member(index).role == Role::Leader
    }

    pub(crate) fn close_moved(&mut self, call: Call, effects: &mut impl Effects) {
        self.detach(call.member, call.session);
        effects.finish(call.connection, "its session has moved to another member");
    }

    /// Answers a request if an ensemble does that in its own way.
    #[cold]
    pub(crate) fn serve_as_member<'a>(
        &mut self,
        call: Call,
        op: OpCode,
        request: Option<&'a Request<'_>>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Option<Outcome<'a>> {
        let role = self.member(call.member).role;
        if op == OpCode::CLOSE_SESSION && self.local_owner(call.session).is_some() {
            self.close_local_session(call, effects);
            return Some(ErrorCode::OK.into());
        }
        if role == Role::ReadOnly {
            let needs_leader = is_write(op) || op == OpCode::SYNC;
            return needs_leader.then(|| self.serve_read_only(call, effects).into());
        }
        if self.is_replica() {
            return self.serve_as_replica(call, op, request, effects);
        }
        let has_moved = self.is_in_touch(call.member)
            && self.leader.tracker.owner(call.session).is_some_and(|owner| owner != call.member);
        Some(match request {
            Some(request) if is_write(op) && !self.can_commit_through(call.member) => {
                self.propose(call, request)
            }
            _ if op == OpCode::CLOSE_SESSION => return None,
            // Only the leader knows, and Apache closes the connection in place of the error.
            _ if has_moved && (is_write(op) || role == Role::Leader) => {
                let change = Change::Failed(ErrorCode::SESSION_MOVED);
                let origin = (call.session, call.xid);
                let change =
                    is_write(op).then(|| self.commit(origin, change, now, effects, |_, _| {}));
                self.close_moved(call, effects);
                Outcome { change, ..ErrorCode::SESSION_MOVED.into() }
            }
            // Its member lags, and will close the connection when it gets to the expiry.
            _ if is_write(op) && self.session(call.session).is_none() => self.commit_write(
                call,
                op,
                Change::Failed(ErrorCode::SESSION_EXPIRED),
                now,
                effects,
            ),
            Some(Request::Sync { .. }) if self.member(call.member).is_isolated() => return None,
            Some(Request::Sync { path }) => {
                let path = path.as_deref().map(Cow::Borrowed);
                self.answer(call, Ok(Response::Path { path }), effects).into()
            }
            Some(request @ Request::Reconfig { .. }) if self.settings.reconfig_enabled => {
                self.reconfigure(call, request, now, effects)
            }
            _ => return None,
        })
    }
}

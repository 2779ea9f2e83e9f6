//! Where every request of a connected session comes in.

use std::hint::cold_path;

use zoolet_protocol::{
    ErrorCode, OpCode, ReplyHeader, Request, Response, Results, SessionId, Zxid,
};

use super::decoding::is_refused_without_zxid;
use crate::access::Identities;
use crate::call::{Call, Outcome};
use crate::database::Change;
use crate::effects::Effects;
use crate::ids::MemberIndex;
use crate::now::Now;
use crate::release::{Behaviour, Release};
use crate::state::State;

impl State {
    /// Answers any request but sasl. `request` is `None` if the body could not be decoded.
    ///
    /// The compiler takes every branch for an even chance, and would not optimize what lies behind
    /// so many of them. So the rare ones are marked.
    #[inline(always)]
    pub fn serve<'a>(
        &mut self,
        call: Call,
        op: OpCode,
        request: Option<&'a Request<'_>>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        if op == OpCode::AUTH {
            return self.authenticate(call, request, effects).into();
        }
        if !self.settings.required_schemes.is_empty() && !self.is_logged_in(self.caller(call)) {
            let refusal = (Zxid(0), ErrorCode::SESSION_CLOSED_REQUIRE_SASL);
            let reason = "a request before the required login";
            return self.turn_away(call, refusal, reason, effects).into();
        }
        self.touch(call.member, call.session, now);
        if !is_for_clients(op) {
            let refusal = (Zxid::NONE, ErrorCode::UNIMPLEMENTED);
            let reason = "an opcode that clients may not send";
            return self.turn_away(call, refusal, reason, effects).into();
        }
        let release = self.settings.release;
        if !release.has_op(op) {
            cold_path();
            call.refuse(Zxid::NONE, ErrorCode::UNIMPLEMENTED, effects);
            self.detach(call.member, call.session);
            effects.finish(call.connection, "an opcode that the emulated release lacks");
            return ErrorCode::UNIMPLEMENTED.into();
        }
        if self.ensemble.is_some()
            && let Some(outcome) = self.serve_as_member(call, op, request, now, effects)
        {
            return outcome;
        }
        let zxid = self.view(call.member).zxid;
        let Some(request) = request else {
            cold_path();
            let error = ErrorCode::MARSHALLING_ERROR;
            return match malformed_takes_zxid(op, release) {
                true => self.commit_write(call, op, Change::Failed(error), now, effects),
                false => call.refuse(zxid, error, effects).into(),
            };
        };
        let error = match request {
            Request::Multi { operations } if is_refused_without_zxid(&operations.0, release) => {
                let body = match release.has(Behaviour::RefusedMultiHasBody) {
                    true => Response::Multi { results: Results(Vec::new()) },
                    false => Response::Empty,
                };
                self.answer_with(call, ErrorCode::MARSHALLING_ERROR, body, effects)
            }
            Request::CloseSession => return self.close_session(call, now, effects),
            _ if is_write(op) => return self.write(call, request, now, effects),
            Request::AddWatch { .. }
            | Request::CheckWatches { .. }
            | Request::RemoveWatches { .. }
            | Request::SetWatches { .. }
            | Request::SetWatches2 { .. } => {
                let result = self.manage_watches(call, request, effects);
                call.reply(zxid, result, effects)
            }
            Request::Ping => {
                let call = Call { xid: ReplyHeader::PING_XID, ..call };
                call.reply(zxid, Ok(Response::Empty), effects)
            }
            _ => self.read_and_watch(call, request, effects),
        };
        error.into()
    }

    /// Adds the name that a SASL exchange has proved.
    pub fn log_in_by_sasl(&mut self, call: Call, user: String) -> Result<(), ErrorCode> {
        let is_super = self.settings.sasl_super_users.values().any(|name| *name == user);
        let client = self.members[call.member.0].clients.get_mut(call.session);
        client.ok_or(ErrorCode::AUTH_FAILED)?.identities.log_in(
            "sasl",
            user,
            is_super,
            &self.settings,
        )
    }

    #[inline]
    pub fn caller(&self, call: Call) -> &Identities {
        let client = self.member(call.member).clients.get(call.session);
        &client.expect("a call's session is attached").identities
    }

    /// Whether `caller` has the login that the settings require, if they do.
    pub(crate) fn is_logged_in(&self, caller: &Identities) -> bool {
        let schemes = &self.settings.required_schemes;
        schemes.is_empty() || schemes.iter().any(|scheme| caller.has_scheme(scheme))
    }

    /// Auth does not count as a sign of life, and its reply carries no zxid.
    #[cold]
    fn authenticate(
        &mut self,
        call: Call,
        request: Option<&Request<'_>>,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        let client = self.members[call.member.0].clients.get_mut(call.session);
        let (Some(Request::Auth { scheme, credential, .. }), Some(client)) = (request, client)
        else {
            self.expel(call, "an auth request that is cut short", effects);
            return ErrorCode::MARSHALLING_ERROR;
        };
        let (scheme, credential) = (scheme.as_deref(), credential.as_deref());
        match client.identities.authenticate(scheme, credential, &self.settings) {
            Ok(()) => call.reply(Zxid(0), Ok(Response::Empty), effects),
            // With no reply, so that the client tries its next server and does not give up.
            Err(error @ ErrorCode::CONNECTION_LOSS) => {
                self.expel(call, "it asked for another ensemble", effects);
                error
            }
            Err(error) => self.turn_away(call, (Zxid(0), error), "authentication failed", effects),
        }
    }

    #[cold]
    fn turn_away(
        &mut self,
        call: Call,
        (zxid, error): (Zxid, ErrorCode),
        reason: &'static str,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        call.refuse(zxid, error, effects);
        self.expel(call, reason, effects);
        error
    }

    fn expel(&mut self, call: Call, reason: &'static str, effects: &mut impl Effects) {
        self.detach(call.member, call.session);
        effects.refuse(call.connection, reason);
    }

    /// Counts something that `member` has heard from a session as a sign of life.
    #[inline(always)]
    pub fn touch(&mut self, member: MemberIndex, session: SessionId, now: Now) {
        let member = &mut self.members[member.0];
        if let Some(sessions) = &mut member.local_sessions {
            sessions.tracker.touch(session, now);
        }
        if member.isolated_ms.is_none() {
            self.leader.tracker.touch(session, now);
        }
    }
}

/// Whether a request of this kind makes a transaction.
#[inline(always)]
pub fn is_write(op: OpCode) -> bool {
    use OpCode as Op;
    let is_create = matches!(op, Op::CREATE | Op::CREATE2 | Op::CREATE_CONTAINER | Op::CREATE_TTL);
    is_create
        || matches!(op, Op::DELETE | Op::SET_DATA | Op::SET_ACL | Op::MULTI)
        || matches!(op, Op::RECONFIG | Op::CLOSE_SESSION)
}

/// Whether [`State::serve`] makes a transaction of this very request.
pub(crate) fn takes_zxid(op: OpCode, request: Option<&Request<'_>>, release: Release) -> bool {
    release.has_op(op)
        && match request {
            Some(Request::Multi { operations }) => !is_refused_without_zxid(&operations.0, release),
            Some(_) => is_write(op),
            None => malformed_takes_zxid(op, release),
        }
}

fn malformed_takes_zxid(op: OpCode, release: Release) -> bool {
    match op {
        OpCode::MULTI => true,
        OpCode::RECONFIG => false,
        _ => is_write(op) && release.has(Behaviour::MalformedWriteTakesZxid),
    }
}

#[inline(always)]
fn is_for_clients(op: OpCode) -> bool {
    use OpCode as Op;
    let internal = matches!(op, Op::CHECK | Op::ERROR | Op::CREATE_SESSION | Op::DELETE_CONTAINER);
    !internal && op.name().is_some()
}

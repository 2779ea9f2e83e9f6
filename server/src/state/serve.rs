//! Where every request of a connected session comes in.

use zoolet_protocol::{
    Encode, ErrorCode, OpCode, ReplyHeader, Request, Response, SessionId, Str, Zxid,
};

use super::decoding::is_refused_without_zxid;
use super::reads::requested_watch;
use super::{Change, ConnectionId, Effects, Identities, Now, State};

/// Who asks, and under which xid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub connection: ConnectionId,
    /// Must be attached to `connection`.
    pub session: SessionId,
    pub xid: i32,
}

/// How a request ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub error: ErrorCode,
    /// In a multi, the operation that met the error.
    pub failed_operation: Option<usize>,
}

impl From<ErrorCode> for Outcome {
    fn from(error: ErrorCode) -> Self {
        Self { error, failed_operation: None }
    }
}

impl Call {
    pub fn reply(
        self,
        zxid: Zxid,
        result: Result<Response<'_>, ErrorCode>,
        effects: &mut impl Effects,
    ) -> Outcome {
        self.reply_with(zxid, &result, effects)
    }

    #[inline]
    fn reply_with(
        self,
        zxid: Zxid,
        result: &Result<impl Encode, ErrorCode>,
        effects: &mut impl Effects,
    ) -> Outcome {
        let error = result.as_ref().err().copied().unwrap_or(ErrorCode::OK);
        let header = ReplyHeader { xid: self.xid, zxid, error };
        match result {
            Ok(body) => effects.reply(self.connection, &(header, body)),
            Err(_) => effects.reply(self.connection, &header),
        }
        error.into()
    }
}

/// Apache trips over a null path, and reports that as it does any unexpected exception.
pub(super) fn required<'a>(path: &'a Str<'_>) -> Result<&'a str, ErrorCode> {
    path.as_deref().ok_or(ErrorCode::MARSHALLING_ERROR)
}

impl State {
    /// Answers any request but sasl. `request` is `None` if the body could not be decoded.
    pub fn serve(
        &mut self,
        call: Call,
        op: OpCode,
        request: Option<&Request<'_>>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome {
        if op == OpCode::AUTH {
            return self.authenticate(call, request, effects);
        }
        if !self.has_required_login(call) {
            let refusal = (Zxid(0), ErrorCode::SESSION_CLOSED_REQUIRE_SASL);
            return self.turn_away(call, refusal, "a request before the required login", effects);
        }
        self.sessions.touch(call.session, now);
        if !is_for_clients(op) {
            let refusal = (Zxid::NONE, ErrorCode::UNIMPLEMENTED);
            return self.turn_away(call, refusal, "an opcode that clients may not send", effects);
        }
        let Some(request) = request else {
            let error = ErrorCode::MARSHALLING_ERROR;
            if op == OpCode::MULTI {
                self.commit(
                    (call.session, call.xid),
                    Change::Failed(error),
                    now,
                    effects,
                    |_, _| {},
                );
            }
            return call.reply(self.zxid, Err(error), effects);
        };
        match request {
            Request::Multi { operations } if is_refused_without_zxid(&operations.0) => {
                call.reply(self.zxid, Err(ErrorCode::MARSHALLING_ERROR), effects)
            }
            Request::Create { .. }
            | Request::Create2 { .. }
            | Request::CreateContainer { .. }
            | Request::CreateTtl { .. }
            | Request::Delete { .. }
            | Request::SetData { .. }
            | Request::SetAcl { .. }
            | Request::Multi { .. }
            | Request::Reconfig { .. } => self.write(call, request, now, effects),
            Request::AddWatch { .. }
            | Request::CheckWatches { .. }
            | Request::RemoveWatches { .. }
            | Request::SetWatches { .. }
            | Request::SetWatches2 { .. } => {
                let result = self.manage_watches(call, request, effects);
                call.reply(self.zxid, result, effects)
            }
            Request::CloseSession => {
                self.end_session(call.session, call.xid, now, effects);
                let outcome = call.reply(self.zxid, Ok(Response::Empty), effects);
                effects.close(call.connection, "the client closed its session");
                outcome
            }
            Request::Ping => {
                let call = Call { xid: ReplyHeader::PING_XID, ..call };
                call.reply(self.zxid, Ok(Response::Empty), effects)
            }
            _ => self.read_and_watch(call, request, effects),
        }
    }

    /// Adds the name that a SASL exchange has proved.
    pub fn log_in_by_sasl(&mut self, session: SessionId, user: String) -> Result<(), ErrorCode> {
        let is_super = self.settings.sasl_super_users.values().any(|name| *name == user);
        let attachment = self.sessions.get_mut(session).and_then(|own| own.attachment.as_mut());
        attachment.ok_or(ErrorCode::AUTH_FAILED)?.identities.log_in("sasl", user, is_super)
    }

    pub(super) fn caller(&self, call: Call) -> &Identities {
        &self.sessions.attachment(call.session).expect("a call's session is attached").identities
    }

    fn read_and_watch(
        &mut self,
        call: Call,
        request: &Request<'_>,
        effects: &mut impl Effects,
    ) -> Outcome {
        let watch = requested_watch(request);
        if watch.is_some()
            && let Err(error) = self.check_watch_room(call)
        {
            return call.reply(self.zxid, Err(error), effects);
        }
        let outcome = match request {
            Request::GetChildren { path, .. } => {
                call.reply_with(self.zxid, &self.list(call, path).map(|(names, _)| names), effects)
            }
            Request::GetChildren2 { path, .. } => {
                call.reply_with(self.zxid, &self.list(call, path), effects)
            }
            _ => call.reply_with(self.zxid, &self.read(call, request), effects),
        };
        if let Some((path, kind, also_on)) = watch
            && (outcome.error == ErrorCode::OK || Some(outcome.error) == also_on)
        {
            self.watches.add(call.session, path, kind);
        }
        outcome
    }

    /// Auth does not count as a sign of life, and its reply carries no zxid.
    fn authenticate(
        &mut self,
        call: Call,
        request: Option<&Request<'_>>,
        effects: &mut impl Effects,
    ) -> Outcome {
        let attachment =
            self.sessions.get_mut(call.session).and_then(|own| own.attachment.as_mut());
        let (Some(Request::Auth { scheme, credential, .. }), Some(attachment)) =
            (request, attachment)
        else {
            self.detach(call.session);
            effects.refuse(call.connection, "an auth request that is cut short");
            return ErrorCode::MARSHALLING_ERROR.into();
        };
        match attachment.identities.authenticate(
            scheme.as_deref(),
            credential.as_deref(),
            &self.settings,
        ) {
            Ok(()) => call.reply(Zxid(0), Ok(Response::Empty), effects),
            // With no reply, so that the client tries its next server and does not give up.
            Err(error @ ErrorCode::CONNECTION_LOSS) => {
                self.detach(call.session);
                effects.refuse(call.connection, "it asked for another ensemble");
                error.into()
            }
            Err(error) => self.turn_away(call, (Zxid(0), error), "authentication failed", effects),
        }
    }

    fn has_required_login(&self, call: Call) -> bool {
        let schemes = &self.settings.required_schemes;
        schemes.is_empty() || schemes.iter().any(|scheme| self.caller(call).has_scheme(scheme))
    }

    fn turn_away(
        &mut self,
        call: Call,
        (zxid, error): (Zxid, ErrorCode),
        reason: &'static str,
        effects: &mut impl Effects,
    ) -> Outcome {
        let outcome = call.reply(zxid, Err(error), effects);
        self.detach(call.session);
        effects.refuse(call.connection, reason);
        outcome
    }
}

fn is_for_clients(op: OpCode) -> bool {
    use OpCode as Op;
    let internal = matches!(op, Op::CHECK | Op::ERROR | Op::CREATE_SESSION | Op::DELETE_CONTAINER);
    !internal && op.name().is_some()
}

//! Serving a write: plan it, commit it, and word the reply.

use std::borrow::Cow;

use zoolet_protocol::{ErrorCode, OpCode, OpResult, Request, Response, Results, SessionId, Stat};

use super::plan::Planner;
use super::serve::is_write;
use crate::access::Identities;
use crate::call::{Call, Outcome};
use crate::database::Change;
use crate::effects::Effects;
use crate::member::Role;
use crate::now::Now;
use crate::release::Behaviour;
use crate::sessions::LocalWriter;
use crate::state::State;
use crate::tree::NodeKind;

impl State {
    /// Uses a zxid, whether the write succeeds or not.
    pub(crate) fn write<'a>(
        &mut self,
        call: Call,
        request: &'a Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        if self.leader.database.bytes() >= self.settings.tree_bytes_max {
            self.leader.database.acls.sweep();
        }
        let (session, writer) = (call.session, self.local_writer(call.session));
        if let Some(writer) = writer {
            self.upgrade_for(request, (session, writer), now, effects);
        }
        let change = self.plan(request, (session, writer), self.caller(call));
        self.commit_planned(call, request, change, now, effects)
    }

    /// Commits what `request` has been planned to do, and answers it.
    #[inline(always)]
    pub(crate) fn commit_planned<'a>(
        &mut self,
        call: Call,
        request: &Request<'_>,
        change: Change<'a>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        match (request, change) {
            (Request::Multi { operations }, change @ Change::Multi(_)) => {
                self.commit_multi(call, &operations.0, change, now, effects)
            }
            (_, change) => self.commit_write(call, request.op(), change, now, effects),
        }
    }

    /// Whether `request` is a write that would fail, were it served now.
    pub fn refuses(&self, call: Call, request: &Request<'_>) -> bool {
        let (op, caller) = (request.op(), self.caller(call));
        let fails_checks = || match request {
            Request::CloseSession => false,
            Request::Reconfig { .. } => {
                self.ensemble().is_none()
                    || !self.settings.reconfig_enabled
                    || self.plan_reconfig(caller, request).is_err()
            }
            _ => failure(&Planner::new(self, call.session, caller).plan(request)).is_some(),
        };
        is_write(op)
            && (!self.is_logged_in(caller)
                || !self.settings.release.has_op(op)
                || self.member(call.member).role == Role::ReadOnly
                || self.session(call.session).is_none()
                || fails_checks())
    }

    pub(crate) fn commit_write<'a>(
        &mut self,
        call: Call,
        op: OpCode,
        change: Change<'a>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        let (origin, mut stat) = ((call.session, call.xid), Stat::default());
        let change = self.commit(origin, change, now, effects, |_, after| stat = after);
        let result = match &change {
            Change::Failed(error) => Err(*error),
            change => Ok(response(op, change, stat)),
        };
        let error = self.answer(call, result, effects);
        Outcome { change: Some(change), ..error.into() }
    }

    fn commit_multi<'a>(
        &mut self,
        call: Call,
        operations: &[Request<'_>],
        change: Change<'a>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        let mut results = Vec::with_capacity(operations.len());
        let keeps_opcode = self.settings.release.has(Behaviour::MultiKeepsCreateOpcode);
        let change = self.commit((call.session, call.xid), change, now, effects, |change, stat| {
            let op = match operations.get(results.len()).map_or(OpCode::ERROR, Request::op) {
                _ if is_for_the_reaper(change) => OpCode::CREATE2,
                OpCode::CREATE_TTL => OpCode::CREATE,
                OpCode::CREATE2 | OpCode::CREATE_CONTAINER if !keeps_opcode => OpCode::CREATE,
                op => op,
            };
            results.push(OpResult::Done(op, response(op, change, stat)));
        });
        let reply = match failure(&change) {
            Some((index, error)) => failed_multi(operations.len(), index, error),
            None => Response::Multi { results: Results(results) },
        };
        self.answer(call, Ok(reply), effects);
        outcome_of(change)
    }

    /// A write by the server's operator, who has no session and passes every ACL.
    pub fn write_as_operator<'a>(
        &mut self,
        request: &'a Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Result<Outcome<'a>, ErrorCode> {
        let change = Planner::new(self, SessionId(0), &Identities::operator()).plan(request);
        self.commit_as_operator(change, now, effects)
    }

    /// As [`State::write_as_operator`], for a change that the caller has checked against the tree.
    pub fn commit_as_operator<'a>(
        &mut self,
        change: Change<'a>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Result<Outcome<'a>, ErrorCode> {
        if let Some((_, error)) = failure(&change) {
            return Err(error);
        }
        Ok(outcome_of(self.commit((SessionId(0), 0), change, now, effects, |_, _| {})))
    }

    /// A write whose connection closed while it was on its way. Nobody is left to answer.
    pub fn write_unanswered<'a>(
        &mut self,
        origin: (SessionId, i32),
        caller: &Identities,
        request: &'a Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        self.commit_unanswered(origin, (caller, self.local_writer(origin.0)), request, now, effects)
    }

    /// `writer` is set if the session was local when it sent the write. It may have ended since.
    pub(crate) fn commit_unanswered<'a>(
        &mut self,
        (session, xid): (SessionId, i32),
        (caller, writer): (&Identities, Option<LocalWriter>),
        request: &'a Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        let change = match request {
            _ if writer.is_none() && self.session(session).is_none() => {
                return ErrorCode::SESSION_EXPIRED.into();
            }
            _ if !self.is_logged_in(caller) => {
                return ErrorCode::SESSION_CLOSED_REQUIRE_SASL.into();
            }
            Request::CloseSession => {
                if let Some(member) = self.local_owner(session) {
                    self.end_local_session(member, session, effects);
                    return ErrorCode::OK.into();
                }
                self.disconnect_ending(session, None, effects);
                self.closing(session)
            }
            Request::Reconfig { .. }
                if self.ensemble().is_some() && self.settings.reconfig_enabled =>
            {
                let planned = self.plan_reconfig(caller, request);
                return self.commit_reconfig(planned, now, effects, |state, change, effects| {
                    outcome_of(state.commit((session, xid), change, now, effects, |_, _| {}))
                });
            }
            _ => {
                if let Some(writer) = writer {
                    self.upgrade_for(request, (session, writer), now, effects);
                }
                self.plan(request, (session, writer), caller)
            }
        };
        outcome_of(self.commit((session, xid), change, now, effects, |_, _| {}))
    }
}

pub(crate) fn outcome_of(change: Change<'_>) -> Outcome<'_> {
    let failure = failure(&change);
    let culprit = failure.filter(|_| matches!(change, Change::Multi(_))).map(|(index, _)| index);
    let error = failure.map_or(ErrorCode::OK, |(_, error)| error);
    let failed_operations = culprit.into_iter().collect();
    Outcome { failed_operations, change: Some(change), ..error.into() }
}

/// The reply to a multi of `count` operations, of which the one at `index` met `error`.
pub(crate) fn failed_multi(count: usize, index: usize, error: ErrorCode) -> Response<'static> {
    let mut results = vec![OpResult::Failed(ErrorCode::OK); index];
    results.push(OpResult::Failed(error));
    results.resize(count, OpResult::Failed(ErrorCode::RUNTIME_INCONSISTENCY));
    Response::Multi { results: Results(results) }
}

fn failure(change: &Change<'_>) -> Option<(usize, ErrorCode)> {
    match change {
        Change::Failed(error) => Some((0, *error)),
        Change::Multi(changes) => {
            changes.iter().enumerate().find_map(|(index, change)| Some((index, failure(change)?.1)))
        }
        _ => None,
    }
}

fn is_for_the_reaper(change: &Change<'_>) -> bool {
    matches!(change, Change::Create { kind: NodeKind::Container | NodeKind::Ttl { .. }, .. })
}

fn response<'a>(op: OpCode, change: &Change<'a>, stat: Stat) -> Response<'a> {
    match change {
        Change::Create { path, .. } if op == OpCode::CREATE => {
            Response::Path { path: Some(Cow::clone(path)) }
        }
        Change::Create { path, .. } => Response::Created { path: Some(Cow::clone(path)), stat },
        Change::SetData { data, .. } if op == OpCode::RECONFIG => {
            Response::Data { data: data.clone(), stat }
        }
        Change::SetData { .. } | Change::SetAcl { .. } => Response::Stat { stat },
        _ => Response::Empty,
    }
}

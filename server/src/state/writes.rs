//! Serving a write: plan it, commit it, and word the reply.

use std::borrow::Cow;

use zoolet_protocol::{ErrorCode, OpCode, OpResult, Request, Response, Results, SessionId, Stat};

use super::plan::Planner;
use super::serve::Call;
use super::{Change, Effects, Identities, NodeKind, Now, Outcome, State};

impl State {
    /// Uses a zxid, whether the write succeeds or not.
    pub(super) fn write(
        &mut self,
        call: Call,
        request: &Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome {
        if self.is_full() {
            self.acls.sweep();
        }
        let change = Planner::new(self, call.session, self.caller(call)).plan(request);
        let origin = (call.session, call.xid);
        let Request::Multi { operations } = request else {
            let mut stat = Stat::default();
            let change = self.commit(origin, change, now, effects, |_, after| stat = after);
            let result = match change {
                Change::Failed(error) => Err(error),
                change => Ok(response(request.op(), &change, stat)),
            };
            return call.reply(self.zxid, result, effects);
        };

        let mut results = Vec::with_capacity(operations.0.len());
        let change = self.commit(origin, change, now, effects, |change, stat| {
            let op = match operations.0.get(results.len()).map_or(OpCode::ERROR, Request::op) {
                _ if is_for_the_reaper(change) => OpCode::CREATE2,
                OpCode::CREATE_TTL => OpCode::CREATE,
                op => op,
            };
            results.push(OpResult::Done(op, response(op, change, stat)));
        });
        match change {
            Change::Failed(error) => call.reply(self.zxid, Err(error), effects),
            change => match failure(&change) {
                Some((index, error)) => {
                    let results = failed_multi(operations.0.len(), index, error);
                    call.reply(self.zxid, Ok(results), effects);
                    Outcome { error, failed_operation: Some(index) }
                }
                None => call.reply(
                    self.zxid,
                    Ok(Response::Multi { results: Results(results) }),
                    effects,
                ),
            },
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.tree.bytes() + self.acls.bytes() >= self.settings.tree_bytes_max
    }

    /// A write by the server's operator, who has no session and passes every ACL.
    pub fn write_as_operator(
        &mut self,
        request: &Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Result<(), ErrorCode> {
        let change = Planner::new(self, SessionId(0), &Identities::operator()).plan(request);
        if let Some((_, error)) = failure(&change) {
            return Err(error);
        }
        self.commit((SessionId(0), 0), change, now, effects, |_, _| {});
        Ok(())
    }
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
        Change::SetData { .. } | Change::SetAcl { .. } => Response::Stat { stat },
        _ => Response::Empty,
    }
}

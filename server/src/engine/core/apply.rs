//! Running the state machine on a frame that has passed the gate.

use std::hint::cold_path;

use zoolet_protocol::{ConnectRequest, ErrorCode, OpCode, SessionId};
use zoolet_state::{ConnectionId, Identities, Outcome};

use super::Core;
use super::incoming::Incoming;
use crate::config::Transport;
use crate::engine::connections::Phase;

impl Core {
    #[inline(always)]
    pub(super) fn apply<'a>(&mut self, id: ConnectionId, incoming: Incoming<'a>) -> Outcome<'a> {
        let before = self.state.zxid();
        let (op, xid) = match incoming {
            Incoming::Handshake(_) => (OpCode::CREATE_SESSION, 0),
            Incoming::Request { call, op, .. } => (op, call.xid),
        };
        let outcome = match incoming {
            Incoming::Handshake(handshake) => {
                self.uninterrupted(|core| core.connect(id, handshake)).into()
            }
            Incoming::Request { call, op: OpCode::SASL, request } => {
                cold_path();
                self.log_in(call, request).into()
            }
            Incoming::Request { call, op, request } => self.step(
                #[inline(always)]
                |state, now, out| state.serve(call, op, request, now, out),
            ),
        };
        if op == OpCode::RECONFIG {
            cold_path();
            self.settle_or_log();
        }
        let connection = &mut self.connections[id];
        let zxid = self.state.view(connection.member).zxid();
        connection.activity.note_call(op, xid, zxid, self.now.wall_ms);
        connection.outbox.answered.writes += u32::from(self.state.zxid() != before);
        if outcome.error != ErrorCode::OK {
            self.note_failure(id, op, outcome.error);
        }
        outcome
    }

    /// For the frames that meet a fault, which can share one copy of the state machine's code.
    #[cold]
    #[inline(never)]
    pub(super) fn apply_faulted<'a>(
        &mut self,
        id: ConnectionId,
        incoming: Incoming<'a>,
    ) -> Outcome<'a> {
        self.apply(id, incoming)
    }

    pub(super) fn note_failure(&mut self, id: ConnectionId, op: OpCode, error: ErrorCode) {
        let is_for_want_of_ttl = op == OpCode::CREATE_TTL
            && error == ErrorCode::UNIMPLEMENTED
            && self.config.state.release.has_op(op);
        // Once, since a client that retries would flood the log.
        if is_for_want_of_ttl && !std::mem::replace(&mut self.has_refused_ttl, true) {
            tracing::warn!("a TTL node was refused; as in Apache, set extendedTypesEnabled=true");
        }
        if matches!(op, OpCode::AUTH | OpCode::SASL) {
            self.totals[self.connections[id].member.0].logins_failed += 1;
        }
    }

    #[cold]
    fn connect(&mut self, id: ConnectionId, handshake: &ConnectRequest<'_>) -> ErrorCode {
        let connection = &mut self.connections[id];
        let (member, peer) = (connection.member, connection.peer.ip());
        let caller = Identities::new(peer, connection.subject.as_deref(), &self.config.state);
        let declined_tls =
            connection.endpoint.transport == Transport::Either && !connection.activity.is_secure;
        let is_resumption = handshake.session != SessionId(0);
        self.totals[member.0].count_handshake(is_resumption, declined_tls.then_some(peer));
        let granted =
            self.step(|state, now, out| state.connect((member, id), caller, handshake, now, out));
        let (session, timeout_ms) = match granted {
            Ok(granted) => granted,
            Err(error) => return error,
        };
        let connection = &mut self.connections[id];
        (connection.phase, connection.session) = (Phase::Attached, session);
        (connection.activity.session, connection.activity.timeout_ms) = (session, timeout_ms);
        self.gate.note_connected(connection);
        self.resume_behind_held(id);
        ErrorCode::OK
    }
}

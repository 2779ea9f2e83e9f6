//! What the log, and the other members, do to a member in a process of its own.

use zoolet_protocol::{ErrorCode, OpCode, SessionId};
use zoolet_state::{
    Applying, Caller, ConnectionId, Database, Item, MemberIndex, Restored, Role, decode,
};
use zoolet_trace::{EventKind, Fate};

use super::Core;
use super::traced::Sender;
use crate::engine::connections::ConnectionState;

/// The hold on the reply to a reconfig. The gate counts its own from 1.
const RECONFIG_HOLD: u64 = u64::MAX;

impl Core {
    pub fn take_role(&mut self, role: Role, leader_id: u8) {
        self.step(|state, now, delivery| state.take_role(role, leader_id, now, delivery));
        if role.has_leader() {
            self.trace_member(leader_id, EventKind::Election);
        }
        // Their handshakes may have waited for the last leader.
        self.connections.iter_mut().for_each(ConnectionState::wake);
    }

    pub fn set_learners(&mut self, learners: Vec<(u8, Role)>) {
        self.state.set_learners(learners);
    }

    pub fn take_batch(&mut self) -> Option<Vec<u8>> {
        self.state.take_batch()
    }

    pub fn stamp(&mut self, batch: &[u8]) -> Vec<u8> {
        self.state.stamp(batch, self.now)
    }

    pub fn touch_all(&mut self, sessions: &[SessionId]) {
        self.state.touch_all(sessions, self.now);
    }

    pub fn begin_next_epoch(&mut self, at_least: u32) {
        self.step(|state, _, delivery| state.begin_next_epoch(at_least, delivery));
    }

    /// Returns the old database, which may be slow to drop.
    pub fn install(&mut self, restored: Restored) -> Database {
        let own = self.state.member(MemberIndex(0));
        let role = if own.role.has_leader() { Role::Looking } else { own.role };
        self.take_role(role, own.id);
        let replaced = self.state.install(restored, self.now);
        self.follow_client_port();
        replaced
    }

    /// Returns how many items it had.
    pub fn apply_batch(&mut self, origin: u8, stamp: &[u8], batch: &[u8]) -> u64 {
        let Some(applying) = self.state.begin_batch(origin, stamp, self.now) else { return 0 };
        let (was_full, mut caller, mut count) = (self.state.is_full_of_proposals(), None, 0);
        for item in Item::all(batch) {
            match item {
                Item::Caller(next) => {
                    caller = Some(next);
                    continue;
                }
                Item::Request { xid, op, body } => {
                    let Some(caller) = &caller else { break };
                    self.apply_request(&applying, (caller, xid), op, body.as_deref());
                }
                item => {
                    let ready = self.step(|state, _, out| state.apply_item(&applying, &item, out));
                    ready.into_iter().for_each(|id| self.connections.wake(id));
                }
            }
            count += 1;
        }
        self.state.end_batch(applying, batch.len());
        if was_full {
            self.connections.iter_mut().for_each(ConnectionState::wake);
        }
        count
    }

    /// Lets out the reply to a reconfig, once the members that it has named are the ones that vote.
    pub fn note_voters(&mut self, voters: Vec<u8>) {
        self.voters = voters;
        if self.are_voters_settled() {
            for connection in self.connections.iter_mut().filter(|it| it.outbox.is_held()) {
                connection.outbox.release(RECONFIG_HOLD);
                connection.wake();
            }
        }
    }

    fn apply_request(
        &mut self,
        applying: &Applying,
        (caller, xid): (&Caller, i32),
        op: OpCode,
        body: Option<&[u8]>,
    ) {
        let request = body.and_then(|body| decode(op, body, applying.release).ok());
        let request = request.as_ref();
        let seq = applying.is_own.then(|| self.reserve_for(request));
        let held = (op == OpCode::RECONFIG).then(|| self.hold_replies(caller.session)).flatten();
        let (outcome, call) = self
            .step(|state, _, out| state.apply_request(applying, (caller, xid), (op, request), out));
        if op == OpCode::RECONFIG {
            self.follow_client_port();
            if let Some(id) =
                held.filter(|_| self.are_voters_settled() || outcome.error != ErrorCode::OK)
            {
                self.connections[id].outbox.release(RECONFIG_HOLD);
            }
        }
        // The journal and the audit log are about this member's clients, as on Apache.
        let Some(seq) = seq else { return };
        let mut sender = Sender::unanswered(caller.session, xid, Some(MemberIndex(0)));
        sender.caller = Some(&caller.identities);
        if let Some(call) = call {
            let connection = &mut self.connections[call.connection];
            let answered = &mut connection.outbox.answered;
            answered.since =
                connection.proposed_at.take().or(answered.since).or(Some(self.instant));
            answered.requests += 1;
            answered.writes += u32::from(outcome.change.is_some());
            (sender.reply, sender.bytes) =
                (Fate::Sent, (body.map_or(0, <[u8]>::len), connection.reply_bytes));
            if outcome.error != ErrorCode::OK {
                self.note_failure(call.connection, op, outcome.error);
            }
        }
        self.trace_request(seq, sender, op, request, Some(&outcome));
    }

    /// Returns the session's connection, unless it has none or its replies are held already.
    fn hold_replies(&mut self, session: SessionId) -> Option<ConnectionId> {
        let id = self.state.member(MemberIndex(0)).connection_of(session)?;
        let outbox = &mut self.connections[id].outbox;
        (!outbox.is_held()).then(|| outbox.push_hold(RECONFIG_HOLD)).map(|()| id)
    }

    fn are_voters_settled(&self) -> bool {
        self.state.ensemble().is_some_and(|it| it.membership.voters().eq(self.voters.clone()))
    }

    /// A reconfig may have moved it.
    fn follow_client_port(&mut self) {
        let moved = self.open_new_ports().and(self.update_endpoints());
        _ = moved.inspect_err(|error| tracing::error!("{error}"));
    }
}

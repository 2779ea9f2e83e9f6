//! Takes the state machine's output to the log, and through the gate to the outboxes.

use bytes::Bytes;
use zoolet_protocol::{Encode, SessionId, Zxid, frame};

use super::connections::{ConnectionState, Connections, Phase};
use super::gate::{EventFate, Gate};
use super::log::Log;
use super::stats::Totals;
use crate::faults::FaultAction;
use crate::journal::{Entry, EntryKind, EntryResult, Journal};
use crate::state::{Change, ConnectionId, Effects, Event, Now, Txn};

/// The parts of the [`Core`](super::Core) that output goes to, for one step of the state machine.
pub(crate) struct Delivery<'a> {
    pub(super) connections: &'a mut Connections,
    pub(super) gate: &'a mut Gate,
    pub(super) log: &'a mut Log,
    pub(super) journal: &'a mut Journal,
    pub(super) totals: &'a mut [Totals],
    pub(super) now: Now,
}

impl Delivery<'_> {
    /// Has `push` put a reply into the outbox and give its size, unless the connection is deaf.
    #[inline(always)]
    fn post(&mut self, to: ConnectionId, push: impl FnOnce(&mut ConnectionState) -> usize) {
        let connection = &mut self.connections[to];
        if connection.takes_output() {
            if let Some(held) = connection.hold_next_reply.take() {
                connection.outbox.push_hold(held);
            }
            let bytes = push(connection);
            connection.outbox.reveals = self.log.recorded();
            connection.wake();
            self.totals[connection.member.0].count_sent(&mut connection.activity, bytes);
        }
    }

    /// Ends the connection's part in its session. `fault` is what the journal gives as the cause.
    pub(super) fn leave(&mut self, id: ConnectionId, phase: Phase, fault: Option<FaultAction>) {
        let connection = &mut self.connections[id];
        if std::mem::replace(&mut connection.phase, phase) == Phase::Attached {
            let entry = Entry::of(connection, EntryKind::Disconnect, self.log.recorded());
            let entry = match fault {
                Some(action) => Entry { result: None, fault: Some((action, None)), ..entry },
                None => entry,
            };
            self.journal.record(entry, None);
        }
        connection.activity.session = SessionId(0);
        connection.wait = None;
        connection.wake();
    }

    /// Loses the output that the gate holds for a connection. Its held request lives on.
    pub(super) fn lose_held_output(&mut self, id: ConnectionId) {
        self.gate.note_connection_lost(id);
        self.connections[id].outbox.drop_held();
        self.connections[id].wake();
    }
}

impl Entry {
    /// An entry about a connection's session, with the result `Ok`.
    pub(super) fn of(connection: &ConnectionState, kind: EntryKind, zxid: Zxid) -> Self {
        Self { member: connection.endpoint.member_id, ..Self::new(connection.session, kind, zxid) }
    }
}

impl Effects for Delivery<'_> {
    #[inline]
    fn record(&mut self, txn: &Txn<'_>) {
        self.log.append(txn);
        if let Change::CloseSession { .. } = txn.change {
            self.gate.note_session_ended(txn.session);
        }
    }

    #[inline]
    fn reply(&mut self, to: ConnectionId, frame: &impl Encode) {
        self.post(to, |connection| connection.outbox.push_reply(frame));
    }

    fn reply_sharing(
        &mut self,
        to: ConnectionId,
        before: &impl Encode,
        shared: Bytes,
        after: &impl Encode,
    ) {
        self.post(to, |connection| connection.outbox.push_shared(before, shared, after));
    }

    fn notify(&mut self, to: ConnectionId, event: Event<'_>) {
        let connection = &mut self.connections[to];
        if !connection.takes_output() {
            return;
        }
        let result = Some(EntryResult::Event(event.kind));
        let entry = Entry { result, ..Entry::of(connection, EntryKind::Event, event.zxid) };
        if let Some((fault, fate)) = self.gate.screen_event(to, connection, &event, self.now) {
            let fault = Some((fault.action, fault.rule));
            self.journal.record(Entry { fault, ..entry }, Some(event.path));
            match fate {
                EventFate::Held(id) => connection.outbox.push_hold(id),
                EventFate::Lost => return connection.is_losing_output = true,
            }
        }
        if !self.connections.budget.has_room_for_an_event() {
            self.refuse(to, "one write has queued more events than the server may hold");
            return self.connections.abandon(to);
        }
        let bytes = self.connections.push_event(to, &event) - frame::PREFIX_BYTES;
        let connection = &mut self.connections[to];
        connection.outbox.reveals = self.log.recorded();
        self.totals[connection.member.0].count_event(&mut connection.activity, event.kind, bytes);
        // An event behind a held item may never leave. It is journalled when it is released.
        if !connection.outbox.is_held() {
            self.journal.record(entry, Some(event.path));
        }
    }

    fn close(&mut self, connection: ConnectionId, reason: &'static str) {
        self.finish(connection, reason);
        self.lose_held_output(connection);
    }

    fn finish(&mut self, id: ConnectionId, reason: &'static str) {
        if self.connections[id].phase != Phase::Closing {
            tracing::debug!("closing the connection from {}: {reason}", self.connections[id].peer);
            self.leave(id, Phase::Closing, None);
        }
    }

    fn refuse(&mut self, id: ConnectionId, reason: &str) {
        if self.connections[id].phase != Phase::Closing {
            tracing::warn!("closing the connection from {}: {reason}", self.connections[id].peer);
            self.leave(id, Phase::Closing, None);
        }
    }

    fn begin_epoch(&mut self, zxid: Zxid) {
        tracing::debug!("a new leader begins at zxid {zxid}");
        self.log.begin_epoch(zxid);
    }

    fn ended_locally(&mut self, session: SessionId) {
        self.gate.note_session_ended(session);
    }

    fn record_membership(&mut self, text: Option<String>) {
        self.log.record_membership(text);
    }

    fn expired(&mut self, session: SessionId) {
        tracing::debug!("session {session} has expired");
        self.totals.iter_mut().for_each(|totals| totals.sessions_expired += 1);
        let ending = Zxid(self.log.recorded().0.wrapping_add(1));
        self.journal.record(Entry::new(session, EntryKind::Expire, ending), None);
    }
}

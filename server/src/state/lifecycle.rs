//! How sessions begin, move to another connection and end, and what the passing of time does.

use subtle::ConstantTimeEq;
use zoolet_protocol::{ConnectRequest, ConnectResponse, SessionId};

use super::sessions::{Attachment, password};
use super::{Change, ConnectionId, Effects, Identities, Now, State};

impl State {
    /// Answers a handshake. Without a session to return, it has closed the connection.
    pub fn connect(
        &mut self,
        connection: ConnectionId,
        identities: Identities,
        request: &ConnectRequest<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Option<SessionId> {
        let is_new = request.session == SessionId(0);
        if request.last_zxid_seen > self.zxid {
            effects.refuse(connection, "the client has seen a later zxid than this server has");
            return None;
        }
        if is_new && self.sessions.iter().len() >= self.settings.sessions_max {
            effects.refuse(connection, "there are too many sessions (zoolet.maxSessions)");
            return None;
        }
        let (shortest_ms, longest_ms) = self.settings.session_timeout_range();
        let timeout_ms = request.timeout_ms.max(shortest_ms).min(longest_ms);
        let mut response = ConnectResponse {
            password: Some([0; 16].as_slice().into()),
            read_only: request.read_only.map(|_| false),
            ..ConnectResponse::default()
        };

        let id = if is_new { self.sessions.unused_id() } else { request.session };
        let password = password(id);
        if is_new {
            self.commit((id, 0), Change::OpenSession { timeout_ms }, now, effects, |_, _| {});
        }
        // As in Apache, the old connection goes before the password is looked at.
        self.disconnect(id, "its session was resumed on another connection", effects);
        let may_enter =
            is_new || password.ct_eq(request.password.as_deref().unwrap_or_default()).into();
        let Some(session) = self.sessions.get_mut(id).filter(|_| may_enter) else {
            effects.reply(connection, &response);
            effects.close(connection, "its session has expired, or the password is wrong");
            return None;
        };
        session.timeout_ms = timeout_ms;
        session.attachment = Some(Attachment { connection, identities });
        self.sessions.touch(id, now);
        (response.session, response.timeout_ms) = (id, timeout_ms);
        response.password = Some(password.as_slice().into());
        effects.reply(connection, &response);
        Some(id)
    }

    /// Forgets the session's connection, with its watches and identities. The session lives on.
    pub fn detach(&mut self, session: SessionId) -> Option<ConnectionId> {
        let attachment = self.sessions.get_mut(session)?.attachment.take()?;
        self.watches.remove_session(session);
        Some(attachment.connection)
    }

    /// Closes the session's connection, if it has one.
    pub fn disconnect(
        &mut self,
        session: SessionId,
        reason: &'static str,
        effects: &mut impl Effects,
    ) {
        if let Some(connection) = self.detach(session) {
            effects.close(connection, reason);
        }
    }

    /// Ends a live session without a word to its client.
    pub fn expire(&mut self, session: SessionId, now: Now, effects: &mut impl Effects) {
        self.disconnect(session, "its session expired", effects);
        effects.expired(session);
        self.end_session(session, 0, now, effects);
    }

    pub(super) fn end_session(
        &mut self,
        session: SessionId,
        xid: i32,
        now: Now,
        effects: &mut impl Effects,
    ) {
        let change = Change::CloseSession { ephemerals: self.ephemerals_of(session) };
        self.commit((session, xid), change, now, effects, |_, _| {});
    }

    /// When [`State::tick`] next has work to do, on the steady clock.
    pub fn next_deadline_ms(&self, now: Now) -> Option<i64> {
        let expiry = self.sessions.next_deadline().map(|(deadline_ms, _)| deadline_ms);
        expiry.into_iter().chain(self.reaper.next_run_ms(now)).min()
    }

    /// Expires the sessions and reaps the nodes whose time has come.
    pub fn tick(&mut self, now: Now, effects: &mut impl Effects) {
        while let Some((deadline_ms, session)) = self.sessions.next_deadline()
            && deadline_ms <= now.steady_ms
        {
            self.expire(session, now, effects);
        }
        if self.reaper.take_turn(now, &self.settings) {
            self.reap(now, effects);
        }
    }

    /// Catches up with a clock that was moved forward. Connected clients would have pinged in that
    /// time, and the reaper would have made as many rounds as it needed.
    pub fn leap(&mut self, now: Now, effects: &mut impl Effects) {
        for session in self.sessions.ids(|session| session.attachment.is_some()) {
            self.sessions.touch(session, now);
        }
        if !self.sessions.expiry_paused {
            for session in self.sessions.ids(|session| session.is_overdue(now)) {
                self.expire(session, now, effects);
            }
        }
        self.reap_fully(now, effects);
    }

    /// While expiry is paused no session times out. Afterwards each has a full timeout again.
    pub fn pause_expiry(&mut self, paused: bool, now: Now) {
        if std::mem::replace(&mut self.sessions.expiry_paused, paused) {
            self.restart_timeouts(now);
        }
    }

    /// Counts a request that was answered elsewhere as a sign of life.
    pub fn touch(&mut self, session: SessionId, now: Now) {
        self.sessions.touch(session, now);
    }

    pub fn restart_timeouts(&mut self, now: Now) {
        for session in self.sessions.ids(|_| true) {
            self.sessions.touch(session, now);
        }
    }
}

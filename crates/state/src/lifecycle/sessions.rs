//! How sessions begin, move to another connection and end, and what the passing of time does.

use zoolet_protocol::{ConnectRequest, ConnectResponse, ErrorCode, Response, SessionId};

use crate::access::Identities;
use crate::call::{Call, Outcome};
use crate::database::Change;
use crate::effects::Effects;
use crate::ids::{ConnectionId, MemberIndex};
use crate::member::Role;
use crate::now::Now;
use crate::release::Behaviour;
use crate::replica::Item;
use crate::sessions::{Session, is_password, password};
use crate::state::State;

impl State {
    /// Answers a handshake. Returns the session and its timeout. After an error, which is what
    /// the client makes of the answer, it has closed the connection.
    pub fn connect(
        &mut self,
        (member, connection): (MemberIndex, ConnectionId),
        identities: Identities,
        request: &ConnectRequest<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Result<(SessionId, i32), ErrorCode> {
        // A replica has opened or renewed the session by now, through the log.
        let proposed = self.take_handshake(connection);
        let is_new = request.session == SessionId(0) && proposed.is_none();
        if let Some(reason) = self.refusal_without_leader(member, request) {
            effects.close(connection, reason);
            return Err(ErrorCode::CONNECTION_LOSS);
        }
        if request.last_zxid_seen > self.view(member).zxid {
            effects.refuse(connection, "the client has seen a later zxid than this server has");
            return Err(ErrorCode::CONNECTION_LOSS);
        }
        let is_read_only = self.member(member).role == Role::ReadOnly;
        if is_new && self.session_count() >= self.settings.sessions_max {
            effects.refuse(connection, "there are too many sessions (zoolet.maxSessions)");
            return Err(ErrorCode::CONNECTION_LOSS);
        }
        let timeout_ms = self.settings.granted_timeout_ms(request.timeout_ms);
        let mut response = ConnectResponse {
            password: Some([0; 16].as_slice().into()),
            read_only: request.read_only.map(|_| is_read_only),
            ..ConnectResponse::default()
        };

        let id = match is_new {
            true => self.new_session_id(member),
            false => proposed.unwrap_or(request.session),
        };
        let password = password(id);
        let is_local = self.member(member).is_local(request.session);
        if is_new && !is_local {
            self.commit((id, 0), Change::OpenSession { timeout_ms }, now, effects, |_, _| {});
            // A session begins with all that was committed before it.
            self.apply_backlog(member, effects);
        }
        // As in Apache, the old connection goes before the password is looked at.
        let reason = "its session was resumed on another connection";
        self.members[member.0].clients.disconnect(id, reason, effects);
        let is_its_own = proposed.is_some() || is_password(id, request.password.as_deref());
        let may_enter = is_new || (is_its_own && (is_local || self.is_known_to(member, id)));
        if !may_enter {
            effects.reply(connection, &response);
            effects.finish(connection, "its session has expired, or the password is wrong");
            return Err(ErrorCode::SESSION_EXPIRED);
        }
        match self.members[member.0].local_sessions.as_mut().filter(|_| is_local) {
            Some(sessions) => sessions.renew(id, timeout_ms, now),
            None if proposed.is_some() => {}
            None => self.renew((member, id), timeout_ms, now),
        }
        self.members[member.0].clients.attach(id, connection, identities);
        (response.session, response.timeout_ms) = (id, timeout_ms);
        response.password = Some(password.as_slice().into());
        effects.reply(connection, &response);
        Ok((id, timeout_ms))
    }

    pub fn set_session_timeout_range(&mut self, shortest_ms: i32, longest_ms: i32) {
        self.settings.session_timeout_ms_min = Some(shortest_ms);
        self.settings.session_timeout_ms_max = Some(longest_ms);
    }

    pub(crate) fn new_session_id(&mut self, member: MemberIndex) -> SessionId {
        self.members[member.0].new_session_id(|id| self.leader.database.sessions.contains_key(&id))
    }

    fn is_known_to(&self, member: MemberIndex, id: SessionId) -> bool {
        let database = if self.is_in_touch(member) { self.database() } else { self.view(member) };
        database.session(id).is_some()
    }

    /// Gives a global session a new timeout, and makes `member` its owner.
    fn renew(&mut self, (member, id): (MemberIndex, SessionId), timeout_ms: i32, now: Now) {
        if self.is_in_touch(member) {
            let session = self.leader.database.sessions.get_mut(&id);
            session.expect("it is known to the leader").timeout_ms = timeout_ms;
            self.leader.tracker.track(id, timeout_ms, Some(member), now);
        }
    }

    /// Forgets the session's connection, with its watches and identities. The session lives on.
    pub fn detach(&mut self, member: MemberIndex, session: SessionId) -> Option<ConnectionId> {
        self.members[member.0].clients.detach(session)
    }

    /// Closes the session's connections.
    pub fn disconnect(
        &mut self,
        session: SessionId,
        reason: &'static str,
        effects: &mut impl Effects,
    ) {
        for member in &mut self.members {
            member.clients.disconnect(session, reason, effects);
        }
    }

    /// Closes the connections of a session that is about to end, but for `spared`. A member that
    /// trails does so when it gets to the end of the session.
    pub(crate) fn disconnect_ending(
        &mut self,
        session: SessionId,
        spared: Option<MemberIndex>,
        effects: &mut impl Effects,
    ) {
        for index in self.member_indexes().filter(|index| Some(*index) != spared) {
            let member = &mut self.members[index.0];
            if !member.is_isolated() && !member.is_lagging() {
                member.clients.disconnect(session, "its session has ended", effects);
            }
        }
    }

    /// Ends a live session without a word to its client.
    pub fn expire(&mut self, session: SessionId, now: Now, effects: &mut impl Effects) {
        if let Some(member) = self.local_owner(session) {
            self.end_local_session(member, session, effects);
            effects.expired(session);
        } else if self.is_replica() {
            self.leader.tracker.forget(session);
            self.propose_item(&Item::Expire(session));
        } else {
            self.commit_expiry(session, now, effects);
        }
    }

    pub(crate) fn commit_expiry(
        &mut self,
        session: SessionId,
        now: Now,
        effects: &mut impl Effects,
    ) {
        self.disconnect_ending(session, None, effects);
        effects.expired(session);
        self.commit((session, 0), self.closing(session), now, effects, |_, _| {});
    }

    pub(crate) fn close_session(
        &mut self,
        call: Call,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'static> {
        self.disconnect_ending(call.session, Some(call.member), effects);
        let (origin, change) = ((call.session, call.xid), self.closing(call.session));
        let change = self.commit(origin, change, now, effects, |_, _| {});
        // This need not wait for a member that lags, since the client reads nothing after it.
        call.reply(self.zxid(), Ok(Response::Empty), effects);
        self.detach(call.member, call.session);
        effects.finish(call.connection, "the client closed its session");
        Outcome { change: Some(change), ..ErrorCode::OK.into() }
    }

    pub(crate) fn closing(&self, session: SessionId) -> Change<'static> {
        let order = match self.settings.release.has(Behaviour::EphemeralsGoInCloneOrder) {
            true => Session::ephemerals,
            false => Session::ephemerals_as_kept,
        };
        let paths = self.session(session).map(order).into_iter().flatten();
        Change::CloseSession { ephemerals: paths.map(|path| path.to_owned().into()).collect() }
    }

    /// When [`State::tick`] next has work to do, on the steady clock.
    #[inline]
    pub fn next_deadline_ms(&self, now: Now) -> Option<i64> {
        let expiry = self.leader.next_expiry().map(|(deadline_ms, _)| deadline_ms);
        let round = self.leader.reaper.next_run_ms(self.database(), now);
        let own = expiry.into_iter().chain(round.filter(|_| self.leader.is_working())).min();
        if self.ensemble.is_none() {
            return own;
        }
        let local_expiry = self.next_local_expiry().map(|(deadline_ms, _)| deadline_ms);
        [own, self.next_lagged_ms(), local_expiry].into_iter().flatten().min()
    }

    /// Expires the sessions, reaps the nodes and applies the lagged transactions whose time has come.
    pub fn tick(&mut self, now: Now, effects: &mut impl Effects) {
        while let Some((deadline_ms, session)) = self.leader.next_expiry()
            && deadline_ms <= now.steady_ms
        {
            self.expire(session, now, effects);
        }
        if self.leader.is_working()
            && self.leader.reaper.take_turn(&self.leader.database, now, &self.settings)
        {
            match self.is_replica() {
                true => self.propose_item(&Item::Reap),
                false => drop(self.reap(now, effects)),
            }
        }
        self.apply_due(now, effects);
        while let Some((deadline_ms, session)) = self.next_local_expiry()
            && deadline_ms <= now.steady_ms
        {
            self.expire(session, now, effects);
        }
    }

    /// Catches up with a clock that was moved forward. Connected clients would have pinged in that
    /// time, and the reaper would have made as many rounds as it needed.
    pub fn leap(&mut self, now: Now, effects: &mut impl Effects) {
        self.expire_overdue(now, effects);
        if self.leader.is_working() {
            self.reap_fully(now, effects);
        }
    }

    /// The part of a [leap](Self::leap) that concerns sessions.
    pub fn expire_overdue(&mut self, now: Now, effects: &mut impl Effects) {
        for member in self.member_indexes() {
            for session in self.member(member).clients.sessions() {
                self.touch(member, session, now);
            }
        }
        for session in self.database().session_ids() {
            if self.leader.times_sessions() && self.leader.tracker.is_overdue(session, now) {
                self.expire(session, now, effects);
            }
        }
        for session in self.overdue_local_sessions(now) {
            self.expire(session, now, effects);
        }
    }

    /// While expiry is paused no session times out. Afterwards each has a full timeout again.
    pub fn pause_expiry(&mut self, paused: bool, now: Now) {
        if std::mem::replace(&mut self.leader.is_expiry_paused, paused) {
            self.restart_timeouts(now);
        }
    }

    pub fn is_expiry_paused(&self) -> bool {
        self.leader.is_expiry_paused
    }

    /// While the server is down nothing expires or is reaped. Afterwards timeouts start again.
    pub fn set_down(&mut self, is_down: bool, now: Now) {
        self.leader.is_down = is_down;
        self.restart_timeouts(now);
    }

    pub fn can_expire(&self, session: SessionId) -> bool {
        let can_commit = match self.is_replica() {
            true => self.members[0].role.has_leader(),
            false => self.leader.has_quorum,
        };
        self.local_owner(session).is_some() || (self.session(session).is_some() && can_commit)
    }

    pub fn restart_timeouts(&mut self, now: Now) {
        self.leader.restart_timeouts(now);
        let local = self.members.iter_mut().filter_map(|member| member.local_sessions.as_mut());
        local.for_each(|sessions| sessions.restart_timeouts(now));
    }
}

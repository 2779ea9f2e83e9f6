//! Sessions that only their member knows: those of read-only mode, and with `localSessionsEnabled`
//! all that own no node. They take no transaction, and end when the member stops serving.

use zoolet_protocol::{ErrorCode, Request, Response, SessionId};

use crate::access::Identities;
use crate::call::Call;
use crate::database::Change;
use crate::effects::Effects;
use crate::ids::MemberIndex;
use crate::member::Role;
use crate::now::Now;
use crate::requests::{Planner, creates_ephemeral};
use crate::sessions::{LocalSessions, LocalWriter};
use crate::state::State;

impl State {
    /// The member that has the session, if it is a local one.
    #[inline]
    pub(crate) fn local_owner(&self, id: SessionId) -> Option<MemberIndex> {
        self.member_indexes().find(|index| self.member(*index).local_session(id).is_some())
    }

    #[inline]
    pub(crate) fn local_writer(&self, id: SessionId) -> Option<LocalWriter> {
        let member = self.local_owner(id)?;
        let timeout_ms = self.member(member).local_session(id)?.timeout_ms;
        Some(LocalWriter {
            member,
            is_on_leader: self.member(member).role == Role::Leader,
            timeout_ms,
        })
    }

    /// Makes a local session global if `request` needs that, and the settings allow it.
    #[cold]
    pub(crate) fn upgrade_for(
        &mut self,
        request: &Request<'_>,
        (session, writer): (SessionId, LocalWriter),
        now: Now,
        effects: &mut impl Effects,
    ) {
        let is_global = self.database().session(session).is_some();
        if !is_global
            && self.the_ensemble().settings.upgrades_sessions
            && creates_ephemeral(request)
        {
            let LocalWriter { member, timeout_ms, .. } = writer;
            self.members[member.0].local_sessions.iter_mut().for_each(|own| own.remove(session));
            self.commit((session, 0), Change::OpenSession { timeout_ms }, now, effects, |_, _| {});
            self.leader.tracker.track(session, timeout_ms, Some(member), now);
        }
    }

    /// Plans a write. A session that is still local may create no ephemeral node.
    #[inline]
    pub(crate) fn plan<'a>(
        &self,
        request: &'a Request<'_>,
        (session, writer): (SessionId, Option<LocalWriter>),
        caller: &Identities,
    ) -> Change<'a> {
        let still_local = writer.filter(|_| self.database().session(session).is_none());
        let refusal = still_local.map(|writer| match request {
            // Apache's follower passes on the leader's error, and the leader knows no such session.
            Request::Multi { .. } if !writer.is_on_leader => ErrorCode::SESSION_EXPIRED,
            _ => ErrorCode::EPHEMERAL_ON_LOCAL_SESSION,
        });
        Planner::new(self, session, caller).refusing_ephemerals(refusal).plan(request)
    }

    pub(super) fn close_local_session(&mut self, call: Call, effects: &mut impl Effects) {
        call.reply(self.view(call.member).zxid, Ok(Response::Empty), effects);
        self.detach(call.member, call.session);
        effects.finish(call.connection, "the client closed its session");
        self.end_local_session(call.member, call.session, effects);
    }

    pub(crate) fn end_local_session(
        &mut self,
        index: MemberIndex,
        session: SessionId,
        effects: &mut impl Effects,
    ) {
        let member = &mut self.members[index.0];
        member.clients.disconnect(session, "its session has ended", effects);
        member.local_sessions.iter_mut().for_each(|sessions| sessions.remove(session));
        effects.ended_locally(session);
    }

    pub(crate) fn end_local_sessions(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        let ended = self.members[index.0].local_sessions.take().map(|sessions| sessions.by_id);
        ended.unwrap_or_default().into_keys().for_each(|session| effects.ended_locally(session));
    }

    /// The local session that expires next, and when.
    pub(crate) fn next_local_expiry(&self) -> Option<(i64, SessionId)> {
        self.timed_local_sessions().filter_map(|sessions| sessions.tracker.next_deadline()).min()
    }

    pub(crate) fn overdue_local_sessions(&self, now: Now) -> Vec<SessionId> {
        let overdue = self.timed_local_sessions().flat_map(|LocalSessions { by_id, tracker }| {
            by_id.keys().filter(move |id| tracker.is_overdue(**id, now))
        });
        overdue.copied().collect()
    }

    /// A member times its own sessions, with or without a quorum.
    fn timed_local_sessions(&self) -> impl Iterator<Item = &LocalSessions> {
        let is_timing = !self.leader.is_expiry_paused && !self.leader.is_down;
        let all = self.members.iter().filter_map(|member| member.local_sessions.as_ref());
        all.filter(move |_| is_timing)
    }
}

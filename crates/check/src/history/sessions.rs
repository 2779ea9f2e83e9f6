//! The live sessions: whose they are, and how much they have done.

use zoolet_protocol::{ErrorCode, OpCode, SessionId};
use zoolet_trace::{Call, Event, Fate, Origin, Step};

use super::{Cause, Effort, History, Removal, Session};
use crate::call::Key;

const SESSIONS_MAX: usize = 50_000;
/// With more, no tie is certain anyway.
const OTHER_CLIENTS_MAX: usize = 16;

impl History {
    #[inline]
    pub fn session(&self, id: SessionId) -> Option<&Session> {
        self.sessions.get(&id)
    }

    /// Whether `client` stands for one and the same client in all its sessions since this step. An
    /// error that spans sessions must ask this.
    pub fn is_certain(&self, client: SessionId, since: Step) -> bool {
        self.ties.latest_doubt(client) <= since.seq()
    }

    /// The clients that a session may belong to, the likeliest first. What it puts right counts for
    /// any of them.
    pub fn possible_clients(&self, id: SessionId) -> impl Iterator<Item = SessionId> {
        let session = self.session(id).into_iter();
        session.flat_map(|it| [it.client].into_iter().chain(it.other_clients.iter().copied()))
    }

    /// The live session of a client that has had an earlier one.
    pub fn next_session(&self, client: SessionId) -> Option<SessionId> {
        self.ties.latest.get(&client).copied()
    }

    pub fn note_refusal(&mut self, step: Step) {
        if let Some(&(client, origin)) = self.ties.expired.get(step.session()) {
            self.ties.note_loss(client, origin, self.now_ms, Some(step.seq()));
        }
    }

    pub fn client_of(&self, id: SessionId) -> SessionId {
        self.session(id).map_or(id, |session| session.client)
    }

    /// Since the session was opened.
    pub fn effort(&self, id: SessionId) -> Effort {
        self.session(id).map(|session| session.effort(self.now_ms)).unwrap_or_default()
    }

    /// The latest request that a fault kept from the server, or loss of a connection that it got over.
    pub fn interruption(&self, id: SessionId) -> Option<(Step, Effort)> {
        self.session(id)?.interruption.as_deref().copied()
    }

    /// Returns whether there was room for it.
    pub fn note_connect(
        &mut self,
        step: Step,
        origin: Origin,
        previous: Option<SessionId>,
    ) -> bool {
        let (id, now_ms) = (step.session(), self.now_ms);
        if !self.sessions.contains_key(&id) && self.sessions.len() < SESSIONS_MAX {
            self.open(step, origin, previous);
        }
        let Some(session) = self.sessions.get_mut(&id) else { return false };
        (session.origin, session.has_hung_up) = (origin, false);
        // What a handshake causes has a later place than the handshake itself.
        session.was_taken_over =
            session.disconnect.as_ref().is_some_and(|it| it.0.seq() > step.seq());
        session.interruption = session.disconnect.take().or(session.interruption.take());
        (session.connected_since_ms, session.held_since_ms) = (Some(now_ms), None);
        true
    }

    fn open(&mut self, step: Step, origin: Origin, previous: Option<SessionId>) {
        let (id, now_ms) = (step.session(), self.now_ms);
        let client = previous.and_then(|it| self.ties.expired.remove(it)).map_or(id, |it| it.0);
        match client == id {
            true => self.stranded.note_opened(origin, now_ms),
            false => drop(self.ties.latest.insert(client, id)),
        }
        let cuts = self.stranded.0.iter().rev().filter(|cut| cut.admits(origin, now_ms));
        let others = self.ties.reopening(origin, now_ms).chain(cuts.map(|cut| cut.client));
        let mut session = Session::new(client, origin, step, now_ms);
        session.other_clients = others.filter(|it| *it != client).take(OTHER_CLIENTS_MAX).collect();
        self.sessions.insert(id, session);
    }

    pub fn note_held(&mut self, id: SessionId, is_held: bool) {
        if let Some(session) = self.sessions.get_mut(&id) {
            session.set_held(is_held, self.now_ms);
        }
    }

    pub fn note_hang_up(&mut self, id: SessionId) {
        if let Some(session) = self.sessions.get_mut(&id) {
            session.has_hung_up = true;
        }
    }

    pub fn note_disconnect(&mut self, step: Step) {
        if let Some(session) = self.sessions.get_mut(&step.session()) {
            let effort = session.effort(self.now_ms);
            (session.connected_since_ms, session.connected_before_ms) = (None, effort.connected_ms);
            (session.disconnect, session.held_since_ms) = (Some(Box::new((step, effort))), None);
            if !session.has_hung_up {
                self.stranded.add(step.session(), session, self.now_ms);
            }
        }
    }

    /// Returns its client.
    #[inline]
    pub fn note_request(
        &mut self,
        event: &Event<'_>,
        call: &Call<'_>,
        result: Option<ErrorCode>,
        subject: Option<Key>,
    ) -> SessionId {
        let Some(session) = self.sessions.get_mut(&event.session) else { return event.session };
        if !call.is_in_multi && (call.path.is_some() || call.op == OpCode::MULTI) {
            (session.requests, session.was_taken_over) = (session.requests + 1, false);
        }
        session.set_held(call.reply == Fate::Held, self.now_ms);
        if let Some(key) = subject {
            session.paths.note(session.requests, key);
        }
        if result.is_none() {
            session.interruption =
                Step::of(event).map(|it| Box::new((it, session.effort(self.now_ms))));
        }
        session.client
    }

    pub fn note_end(&mut self, Removal { step, cause }: Removal) {
        let id = step.session();
        let Some(Session { client, origin, has_hung_up, .. }) = self.sessions.remove(&id) else {
            return;
        };
        if self.next_session(client) == Some(id) {
            self.ties.latest.remove(&client);
        }
        if cause != Cause::Expiry {
            return self.stranded.remove(id);
        }
        self.ties.expired.insert(id, (client, origin));
        // A client that is still there may open its next session without being refused.
        if !has_hung_up {
            self.ties.note_loss(client, origin, self.now_ms, None);
        }
    }
}

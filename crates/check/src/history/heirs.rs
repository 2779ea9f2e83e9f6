//! Ties a new session to an earlier one that its client gave up by itself.
//!
//! Curator and newer Java clients do that once they have been cut off for their timeout, so no
//! handshake is ever refused, and the trace cannot tie the two. The new session is taken for the same
//! client's if it begins at the right time and then goes on with the same work. That is certain
//! if it fits no other client.

use zoolet_protocol::SessionId;

use super::History;
use super::stranded::Cut;
use crate::call::Key;

/// A new session has so many requests to show whose it is.
const REQUESTS_MAX: u64 = 16;

impl History {
    /// A client that still asks for a session has not given it up.
    pub fn note_resumption(&mut self, id: SessionId, is_answered: bool) {
        let Some(place) = self.stranded.0.iter().position(|cut| cut.session == id) else { return };
        let cut = &mut self.stranded.0[place];
        (cut.earliest_ms, cut.is_settled) = (cut.earliest_ms.max(self.now_ms), false);
        if let Some(heir) = cut.heir.take()
            && let Some(session) = self.sessions.get_mut(&heir)
        {
            self.ties.latest.remove(&session.client);
            session.client = heir;
        }
        if is_answered {
            self.stranded.0.remove(place);
        }
    }

    /// Returns the session's client, if its request for `key` shows that to be an earlier one.
    #[inline]
    pub fn recognize(&mut self, id: SessionId, key: Key) -> Option<SessionId> {
        // Every Curator client reads this.
        if self.stranded.0.is_empty() || key == Key::of("/zookeeper/config") {
            return None;
        }
        let session = self.sessions.get_mut(&id)?;
        if session.client != id || session.requests > REQUESTS_MAX {
            return None;
        }
        let fits = |cut: &Cut| {
            !cut.is_settled
                && cut.admits(session.origin, session.opened_ms)
                && cut.paths.contains(key)
        };
        let cuts = &mut self.stranded.0;
        let place = cuts.iter().rposition(|cut| cut.heir.is_none() && fits(cut))?;
        let client = cuts[place].client;
        let is_certain = !cuts.iter().any(|cut| cut.client != client && fits(cut));
        (cuts[place].heir, cuts[place].is_settled) = (Some(id), is_certain);
        session.client = client;
        self.ties.latest.insert(client, id);
        if !is_certain {
            self.ties.note_ambiguous(client, session.opened);
        }
        Some(client)
    }
}

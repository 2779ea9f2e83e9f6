//! Ephemeral nodes that have gone while a client still counts on them. Two rules share this.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use crate::call::{Call, Key, Read, Write};
use crate::cases::Cases;
use crate::finding::Level;
use crate::history::{Cause, Effort, Ephemeral, History, Removal, Session};

const ABSENCES_MAX: usize = 10_000;

/// `T` is what the rule needs to tell its story.
pub struct Absences<T> {
    by_client: HashMap<SessionId, Client<T>>,
    /// Who counts on each node.
    clients: HashMap<Key, SessionId>,
}

struct Client<T> {
    id: SessionId,
    /// `None` from an expiry until its next session.
    session: Option<SessionId>,
    /// In its sessions that have ended.
    earlier: Effort,
    opened: Option<Step>,
    nodes: HashMap<Key, Absence<T>>,
    /// How often it has since listed each of their parents.
    listings: HashMap<Key, u32>,
}

pub struct Absence<T> {
    pub path: Arc<str>,
    pub created: Step,
    pub removal: Step,
    pub detail: T,
    parent: Key,
    /// The start of the session that counted on it.
    relied: Step,
    /// The client's effort when the node went.
    since: Effort,
    /// Its effort when it first looked for the node, or tried to delete it.
    noticed: Option<Effort>,
    pub is_given_up: bool,
}

/// What a client did without its node.
pub struct Verdict {
    pub level: Level,
    /// Whether the sessions that went on are surely its own.
    pub is_certain: bool,
    pub effort: Effort,
    /// Whether it did more than stay connected.
    pub is_busy: bool,
    /// Of the node's parent.
    pub listings: u32,
    /// The start of its latest session, if that came after the node had gone.
    pub opened: Option<Step>,
}

impl<T> Default for Absences<T> {
    fn default() -> Self {
        Self { by_client: HashMap::default(), clients: HashMap::default() }
    }
}

impl<T> Absences<T> {
    /// `session` is the one that counts on the node. It may be about to end.
    pub fn add(
        &mut self,
        (node, how): (&Ephemeral, Removal),
        (session, detail): (SessionId, T),
        history: &History,
        cases: &mut Cases,
    ) {
        self.forget(node.key);
        if self.clients.len() >= ABSENCES_MAX {
            return cases.note_unseen("more than 10,000 ephemeral nodes that expired");
        }
        let Some(&Session { client: id, opened: relied, .. }) = history.session(session) else {
            return;
        };
        // A client that has given its session up is in the next already.
        let next = history.next_session(id).filter(|next| *next != session);
        let client = self.by_client.entry(id).or_insert_with(|| Client {
            id,
            session: next.or(Some(session)),
            earlier: Effort::default(),
            opened: next.and_then(|next| Some(history.session(next)?.opened)),
            nodes: HashMap::default(),
            listings: HashMap::default(),
        });
        let absence = Absence {
            path: Arc::clone(&node.path),
            created: node.created,
            removal: how.step,
            detail,
            parent: node.parent,
            relied,
            since: client.effort(history),
            noticed: None,
            is_given_up: false,
        };
        client.listings.insert(node.parent, 0);
        client.nodes.insert(node.key, absence);
        self.clients.insert(node.key, id);
    }

    #[inline(always)]
    pub fn note_read(&mut self, call: &Call<'_>, read: Read, history: &History) {
        if self.clients.is_empty() {
            return;
        }
        self.notice(call, history);
        if read.is_listing()
            && let Some(client) = self.by_client.get_mut(&call.client)
            && let Some(listings) = client.listings.get_mut(&call.key)
        {
            *listings = listings.saturating_add(1);
        }
    }

    #[inline(always)]
    pub fn note_write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History) {
        if self.clients.is_empty() {
            return;
        }
        if !matches!(write, Write::Create { .. }) {
            let absence = self.notice(call, history);
            absence
                .into_iter()
                .for_each(|it| it.is_given_up |= matches!(write, Write::Delete { .. }));
        } else if !self.forget(call.key) && write.creates_ephemeral() {
            self.replace(call, history);
        }
    }

    /// A client that has a watch on the node knows that it has gone.
    pub fn note_heard(&mut self, client: SessionId, key: Key) {
        if self.clients.get(&key) == Some(&client) {
            self.forget(key);
        }
    }

    pub fn note_recognized(&mut self, session: SessionId, history: &History) {
        if let Some(opened) = history.session(session)
            && let Some(client) = self.by_client.get_mut(&opened.client)
        {
            client.earlier = client.effort(history);
            (client.session, client.opened) = (Some(session), Some(opened.opened));
        }
    }

    /// After a close, nothing can be put right any more.
    pub fn note_ended(
        &mut self,
        how: Removal,
        history: &History,
        judge: impl FnMut(&Absence<T>, Verdict),
    ) {
        let (session, id) = (how.step.session(), history.client_of(how.step.session()));
        let client = self.by_client.get_mut(&id).filter(|client| client.session == Some(session));
        let Some(client) = client else { return };
        (client.earlier, client.session) = (client.effort(history), None);
        if how.cause == Cause::Close {
            client.judge(history, judge);
            client.nodes.keys().for_each(|key| _ = self.clients.remove(key));
            self.by_client.remove(&id);
        }
    }

    pub fn conclude(&self, history: &History, mut judge: impl FnMut(&Absence<T>, Verdict)) {
        self.by_client.values().for_each(|client| client.judge(history, &mut judge));
    }

    fn notice(&mut self, call: &Call<'_>, history: &History) -> Option<&mut Absence<T>> {
        let id = self.clients.get(&call.key)?;
        let id = history.possible_clients(call.session).find(|it| it == id)?;
        let client = self.by_client.get_mut(&id)?;
        let effort = client.effort(history);
        let absence = client.nodes.get_mut(&call.key)?;
        absence.noticed.get_or_insert(effort);
        Some(absence)
    }

    /// A new node beside a missing one takes its place, since names often hold a number or an id.
    fn replace(&mut self, call: &Call<'_>, history: &History) {
        let parent = call.parent();
        let clients =
            history.possible_clients(call.session).filter_map(|it| self.by_client.get(&it));
        let beside = clients.flat_map(|it| &it.nodes).find(|(_, it)| it.parent == parent);
        if let Some((&key, _)) = beside {
            self.forget(key);
        }
    }

    fn forget(&mut self, key: Key) -> bool {
        let Some(id) = self.clients.remove(&key) else { return false };
        if let Some(client) = self.by_client.get_mut(&id) {
            client.nodes.remove(&key);
            if client.listings.len() > 2 * client.nodes.len() {
                let parents: HashSet<_> = client.nodes.values().map(|it| it.parent).collect();
                client.listings.retain(|parent, _| parents.contains(parent));
            }
            if client.nodes.is_empty() {
                self.by_client.remove(&id);
            }
        }
        true
    }
}

impl<T> Client<T> {
    fn effort(&self, history: &History) -> Effort {
        let session = self.session.filter(|session| history.client_of(*session) == self.id);
        self.earlier + session.map(|session| history.effort(session)).unwrap_or_default()
    }

    fn judge(&self, history: &History, mut judge: impl FnMut(&Absence<T>, Verdict)) {
        let now = self.effort(history);
        for absence in self.nodes.values() {
            // The request by which it noticed is no work.
            let look = Effort { requests: absence.noticed.is_some().into(), connected_ms: 0 };
            let effort = absence.noticed.unwrap_or(now) - absence.since - look;
            let is_busy = effort.requests >= 8 || effort.requests >= 1 && effort.is_long();
            if is_busy || effort.connected_ms >= 2000 {
                // A test of expiry waits, and then makes sure that the node has gone.
                let is_unwanted = !is_busy && absence.noticed.is_some();
                let is_certain = history.is_certain(self.id, absence.relied);
                let listings = self.listings.get(&absence.parent).copied().unwrap_or(0);
                judge(
                    absence,
                    Verdict {
                        level: Level::error_if(is_certain && !is_unwanted),
                        is_certain,
                        effort,
                        is_busy,
                        listings,
                        opened: self.opened,
                    },
                );
            }
        }
    }
}

impl Verdict {
    /// Ends the sentence "It went on for ...".
    pub fn extent(&self) -> String {
        let Effort { requests, connected_ms } = self.effort;
        let requests = zoolet_trace::plural(requests as usize, "request");
        format!("{:.1} s and {requests}", connected_ms as f64 / 1000.0)
    }
}

//! What a run leaves standing, and what its faults have taken away: a fold over its trace.
//!
//! What a session has when it closes counts as standing, since that is how the program ended, unless
//! the program goes on to open another.

use std::cmp;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use zoolet_protocol::path::parent_of;
use zoolet_protocol::{CreateMode, ErrorCode, Request, SessionId};
use zoolet_trace::{Call, Event, EventKind, Fate};

/// How long a client that is connected again is given to put things right.
pub const GRACE: Duration = Duration::from_secs(2);
/// A run with more of anything is not compared.
const ITEMS_MAX: usize = 10_000;
const SEQUENCE_DIGITS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    Node,
    Ephemeral,
    Watch,
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    pub path: String,
    pub session: SessionId,
    /// When it was made, or lost.
    since: Instant,
    /// Its client never heard that it was created.
    pub is_unacknowledged: bool,
    /// A watch that outlasts its events.
    is_persistent: bool,
}

#[derive(Clone, Debug)]
struct Life {
    opened: Instant,
    connected: Instant,
    disconnected: Option<Instant>,
    /// Whether the program has made a request on this connection.
    has_worked: bool,
    acquisitions: usize,
    is_closed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Remains {
    nodes: HashMap<String, Item>,
    /// Only those that a client means to keep. Any other may be left over from a wait.
    watches: HashMap<(SessionId, String), Item>,
    lost: Vec<Item>,
    sessions: HashMap<SessionId, Life>,
    /// A watch that is set again after it has fired is meant to be kept.
    fired: HashSet<String>,
    /// These two tell a lock or an election, whose nodes are meant to be lost, from a registration.
    listed: HashSet<(SessionId, String)>,
    contested: HashSet<String>,
    /// The session that first entered each queue.
    entrants: HashMap<String, SessionId>,
    /// What sessions held when they expired, if those are locks or elections.
    lost_locks: Vec<String>,
    pub(crate) has_containers: bool,
    pub(crate) is_incomplete: bool,
}

impl Remains {
    /// For what a session has had since before the run.
    pub fn add_earlier(&mut self, session: SessionId, kind: ItemKind, path: &str) {
        if !is_built_in(path) && !is_numbered(path) {
            self.add(Item::new(kind, path, session));
        }
    }

    pub fn note(&mut self, event: &Event<'_>) {
        let Self { nodes, watches, lost, sessions, fired, listed, contested, .. } = self;
        let sizes = [nodes.len(), watches.len(), lost.len(), sessions.len(), fired.len()];
        let of_locks = [listed.len(), contested.len(), self.entrants.len(), self.lost_locks.len()];
        if sizes.into_iter().chain(of_locks).any(|it| it > ITEMS_MAX) {
            self.is_incomplete = true;
            return;
        }
        let (session, now) = (event.session, Instant::now());
        match event.kind {
            EventKind::Connect { result: Some(ErrorCode::OK), .. } => {
                if !sessions.contains_key(&session) {
                    let is_given_up = |item: &Item| {
                        item.kind != ItemKind::Node
                            && sessions.get(&item.session).is_some_and(|life| life.is_closed)
                    };
                    nodes.retain(|_, node| !is_given_up(node));
                    watches.retain(|_, watch| !is_given_up(watch));
                }
                let life = self.life(session);
                (life.connected, life.disconnected, life.has_worked) = (now, None, false);
            }
            EventKind::Disconnect => _ = self.life(session).disconnected.get_or_insert(now),
            EventKind::Expire => {
                self.lost_locks.extend(self.locks_of(session));
                let nodes = self.nodes.extract_if(|_, it| it.is_of(session)).map(|(_, it)| it);
                let watches = self.watches.extract_if(|_, it| it.is_of(session)).map(|(_, it)| it);
                self.lost.extend(nodes.chain(watches).map(|item| Item { since: now, ..item }));
            }
            EventKind::WatchFired { path, fate, .. } if fate != Fate::Lost => {
                fired.insert(path.into());
                let key = (session, path.into());
                if watches.get(&key).is_some_and(|watch| !watch.is_persistent) {
                    watches.remove(&key);
                }
            }
            EventKind::Request(call) if session != SessionId(0) => self.note_call(session, &call),
            EventKind::Control { name: "reset" | "restore" | "replace_tree" } => {
                *self = Self::default();
            }
            _ => {}
        }
    }

    /// How many ephemeral nodes and lasting watches the session has made so far.
    pub fn acquisitions_of(&self, session: SessionId) -> usize {
        self.sessions.get(&session).map_or(0, |life| life.acquisitions)
    }

    /// Whether a client may yet put something right that a fault has done.
    pub fn has_loose_ends(&self) -> bool {
        let mut gaps = HashMap::<_, (Instant, usize)>::new();
        for lost in self.lost.iter().filter(|item| self.is_meant_to_last(item)) {
            gaps.entry((lost.kind, parent_of(&lost.path))).or_insert((lost.since, 0)).1 += 1;
        }
        // Names often hold a number or an id, so any new neighbour takes a lost one's place.
        for item in self.standing() {
            if let Some((since, count)) = gaps.get_mut(&(item.kind, parent_of(&item.path))) {
                *count = count.saturating_sub(usize::from(item.since > *since));
            }
        }
        let is_doubtful = |it: &Item| it.kind == ItemKind::Ephemeral && it.is_unacknowledged;
        gaps.values().any(|(_, count)| *count > 0)
            || self.nodes.values().any(|node| is_doubtful(node) && is_numbered(&node.path))
    }

    pub fn has_lost_node(&self, path: &str) -> bool {
        self.lost.iter().any(|item| item.kind == ItemKind::Ephemeral && item.path == path)
    }

    pub fn opening_of(&self, session: SessionId) -> Option<Instant> {
        self.sessions.get(&session).map(|life| life.opened)
    }

    /// Whether the session has something that its expiry would leave to put right.
    pub fn has_stake(&self, session: SessionId) -> bool {
        self.standing().any(|item| item.is_of(session) && self.is_meant_to_last(item))
    }

    /// Stops the clock of each connection.
    pub fn end(&mut self) {
        let now = Instant::now();
        self.sessions.values_mut().for_each(|life| _ = life.disconnected.get_or_insert(now));
    }

    /// Leaves out what the user has allowed to differ.
    pub fn forget(&mut self, is_allowed: impl Fn(&'static str, &str) -> bool) {
        for node in self.nodes.values_mut().filter(|it| is_allowed("duplicate-create", &it.path)) {
            node.is_unacknowledged = false;
        }
        self.lost.retain(|item| match item.kind {
            ItemKind::Watch => !is_allowed("dropped-watch", &item.path),
            _ => !is_allowed("lost-ephemeral", &item.path),
        });
    }

    /// A queue that has one entrant, who never leaves, may as well be a group with one member.
    pub(crate) fn has_lost_lock(&self) -> bool {
        self.lost_locks.iter().any(|lock| self.contested.contains(lock))
    }

    pub(crate) fn standing(&self) -> impl Iterator<Item = &Item> {
        self.nodes.values().chain(self.watches.values())
    }

    pub(crate) fn ends_with_nothing(&self, session: SessionId) -> bool {
        !self.standing().any(|item| item.is_of(session))
    }

    pub(crate) fn lost(&self) -> impl Iterator<Item = &Item> {
        self.lost.iter()
    }

    pub(crate) fn is_meant_to_last(&self, Item { kind, path, session, .. }: &Item) -> bool {
        let is_entry =
            is_numbered(path) && self.listed.contains(&(*session, parent_of(path).into()));
        *kind != ItemKind::Ephemeral || !is_entry && !self.contested.contains(path)
    }

    /// Whether its client has since been connected for long enough to put it right. For a node, it
    /// must also have gone on with its work.
    pub(crate) fn was_neglected(&self, item: &Item) -> bool {
        self.sessions.iter().any(|(session, life)| {
            (*session == item.session || life.opened > item.since)
                && life.connected > item.since
                && life.disconnected.is_some_and(|end| end >= life.connected + GRACE)
                && (life.has_worked || item.kind == ItemKind::Watch)
        })
    }

    fn note_call(&mut self, session: SessionId, call: &Call<'_>) {
        use Request::*;
        self.life(session).is_closed |= matches!(call.request, Some(CloseSession));
        let (Some(request), Some(path)) = (call.request, call.path) else { return };
        if is_built_in(path) {
            return;
        }
        self.life(session).has_worked = true;
        let (is_ok, is_lost) = (call.result == Some(ErrorCode::OK), call.reply == Fate::Lost);
        let watch = || Item::new(ItemKind::Watch, path, session);
        match request {
            Create { mode, .. } | Create2 { mode, .. } if *mode != CreateMode::CONTAINER => {
                let kind = if mode.is_ephemeral() { ItemKind::Ephemeral } else { ItemKind::Node };
                let node = Item { is_unacknowledged: is_lost, ..Item::new(kind, path, session) };
                match call.result {
                    Some(ErrorCode::OK) => {
                        // A create that is sent again makes up for one that had no answer.
                        let is_retried = |lost: &Item| {
                            lost.is_unacknowledged && stem_of(&lost.path) == stem_of(path)
                        };
                        self.lost.retain(|lost| !is_retried(lost));
                        if mode.is_ephemeral() && mode.is_sequential() {
                            let queue = parent_of(path);
                            if *self.entrants.entry(queue.into()).or_insert(session) != session {
                                self.contested.insert(queue.into());
                            }
                        }
                        self.add(node);
                    }
                    Some(ErrorCode::NODE_EXISTS) if self.is_anothers(path, session) => {
                        self.contested.insert(path.into());
                    }
                    None if is_lost && mode.is_ephemeral() => self.lost.push(node),
                    _ => {}
                }
            }
            CreateContainer { .. } => self.has_containers = true,
            Delete { .. } => {
                self.lost.retain(|item| item.path != path);
                if self.entrants.contains_key(parent_of(path)) {
                    self.contested.insert(parent_of(path).into());
                }
                if is_ok {
                    self.nodes.remove(path);
                }
            }
            RemoveWatches { .. } => _ = self.watches.remove(&(session, path.into())),
            _ if !is_ok || is_lost || is_numbered(path) => {}
            AddWatch { .. } => self.add(Item { is_persistent: true, ..watch() }),
            GetData { watch: true, .. } => self.add(watch()),
            Exists { watch: true, .. }
            | GetChildren { watch: true, .. }
            | GetChildren2 { watch: true, .. }
                if self.fired.contains(path) =>
            {
                self.add(watch());
            }
            GetChildren { .. } | GetChildren2 { .. } => {
                self.listed.insert((session, path.into()));
            }
            _ => {}
        }
    }

    /// The queues in which it knows that it is first, and its nodes that others have wanted.
    fn locks_of(&self, session: SessionId) -> Vec<String> {
        let mut first_entries = HashMap::<&str, &Item>::new();
        for node in self.nodes.values().filter(|node| !self.is_meant_to_last(node)) {
            let lock = if is_numbered(&node.path) { parent_of(&node.path) } else { &node.path };
            let first = first_entries.entry(lock).or_insert(node);
            *first = cmp::min_by_key(*first, node, |it| &it.path[stem_of(&it.path).len()..]);
        }
        first_entries.retain(|_, node| node.session == session && !node.is_unacknowledged);
        first_entries.into_keys().map(Into::into).collect()
    }

    fn is_anothers(&self, path: &str, session: SessionId) -> bool {
        self.nodes.get(path).is_some_and(|node| node.session != session)
    }

    fn add(&mut self, item: Item) {
        self.life(item.session).acquisitions += usize::from(item.kind != ItemKind::Node);
        match item.kind {
            ItemKind::Watch => self.watches.insert((item.session, item.path.clone()), item),
            _ => self.nodes.insert(item.path.clone(), item),
        };
    }

    fn life(&mut self, session: SessionId) -> &mut Life {
        let now = Instant::now();
        self.sessions.entry(session).or_insert(Life {
            opened: now,
            connected: now,
            disconnected: None,
            has_worked: false,
            acquisitions: 0,
            is_closed: false,
        })
    }
}

impl Item {
    fn new(kind: ItemKind, path: &str, session: SessionId) -> Self {
        let (path, since) = (path.into(), Instant::now());
        Self { kind, path, session, since, is_unacknowledged: false, is_persistent: false }
    }

    /// Whether it goes with the session.
    fn is_of(&self, session: SessionId) -> bool {
        self.session == session && self.kind != ItemKind::Node
    }
}

/// Client libraries read there for themselves.
pub fn is_built_in(path: &str) -> bool {
    path.strip_prefix("/zookeeper").is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The path without its sequence number, if it has one.
fn stem_of(path: &str) -> &str {
    if is_numbered(path) { &path[..path.len() - SEQUENCE_DIGITS] } else { path }
}

fn is_numbered(path: &str) -> bool {
    path.bytes().rev().take_while(u8::is_ascii_digit).count() >= SEQUENCE_DIGITS
}

#[cfg(test)]
mod tests {
    use zoolet_protocol::{ConnectRequest, Zxid};

    use super::*;

    fn note(remains: &mut Remains, session: i64, kind: EventKind<'_>) {
        let (session, zxid, member, fault) = (SessionId(session), Zxid(0), None, None);
        remains.note(&Event {
            seq: 0,
            time_ms: 0,
            uptime_ms: 0,
            session,
            member,
            zxid,
            fault,
            kind,
        });
    }

    fn call(remains: &mut Remains, session: i64, request: &Request<'_>) {
        let call = Call {
            xid: 0,
            op: request.op(),
            request: Some(request),
            is_in_multi: false,
            path: request.path(),
            result: Some(ErrorCode::OK),
            request_bytes: 0,
            reply_bytes: 0,
            reply: Fate::Sent,
            needs: None,
            caller: None,
        };
        note(remains, session, EventKind::Request(call));
    }

    fn ephemeral(path: &str) -> Request<'_> {
        let mode = if is_numbered(path) {
            CreateMode::EPHEMERAL_SEQUENTIAL
        } else {
            CreateMode::EPHEMERAL
        };
        Request::Create { path: Some(path.into()), data: None, acl: None, mode }
    }

    #[test]
    fn only_its_holder_loses_a_lock() {
        let mut remains = Remains::default();
        let entries = ["/lock/b-0000000001", "/lock/a-0000000002", "/members/m-0000000000"];
        for (session, entry) in (1..).zip(entries) {
            call(&mut remains, session, &ephemeral(entry));
            let listing =
                Request::GetChildren { path: Some(parent_of(entry).into()), watch: false };
            call(&mut remains, session, &listing);
        }
        let losses = [1, 2, 3].map(|session| {
            let mut remains = remains.clone();
            note(&mut remains, session, EventKind::Expire);
            remains.has_lost_lock()
        });
        assert_eq!(losses, [true, false, false]);
    }

    #[test]
    fn a_program_that_closes_its_session_and_opens_another_has_given_its_nodes_up() {
        let mut remains = Remains::default();
        call(&mut remains, 1, &ephemeral("/closed"));
        call(&mut remains, 2, &ephemeral("/open"));
        call(&mut remains, 1, &Request::CloseSession);
        assert_eq!(remains.standing().count(), 2);
        let connect = EventKind::Connect {
            handshake: &ConnectRequest::default(),
            peer: ([127, 0, 0, 1], 1).into(),
            result: Some(ErrorCode::OK),
            timeout_ms: 4000,
            previous: None,
        };
        note(&mut remains, 3, connect);
        assert_eq!(remains.standing().map(|it| &it.path).collect::<Vec<_>>(), ["/open"]);
    }
}

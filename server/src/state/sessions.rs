//! The table of sessions: their deadlines, their ephemerals and their connections.

use std::collections::BTreeSet;

use foldhash::HashMap;
use zoolet_protocol::SessionId;

use super::hash_order::HashOrder;
use super::{ConnectionId, Identities, Now};

/// What a session has only while it is connected.
#[derive(Debug)]
pub(super) struct Attachment {
    pub connection: ConnectionId,
    pub identities: Identities,
}

#[derive(Debug)]
pub(crate) struct Session {
    /// As last negotiated.
    pub timeout_ms: i32,
    pub(super) attachment: Option<Attachment>,
    heard_ms: i64,
    /// Its key in the queue of deadlines.
    deadline_ms: i64,
    /// Each with its arrival number.
    ephemerals: HashMap<Box<str>, u32>,
    ephemeral_order: HashOrder,
}

impl Session {
    pub fn connection(&self) -> Option<ConnectionId> {
        self.attachment.as_ref().map(|attachment| attachment.connection)
    }

    /// When it expires unless it is heard from, on the steady clock.
    pub fn deadline_ms(&self) -> i64 {
        self.deadline_ms
    }

    pub fn ephemeral_count(&self) -> usize {
        self.ephemerals.len()
    }

    /// In the order in which Apache lists and deletes them: that of a clone of its set.
    pub fn ephemerals(&self) -> Vec<&str> {
        let mut owned: Vec<_> = self.ephemerals.iter().collect();
        owned.sort_by_cached_key(|(path, arrival)| self.ephemeral_order.rank(path, **arrival));
        let mut paths: Vec<&str> = owned.into_iter().map(|(path, _)| &**path).collect();
        // The clone has room for all, but a crowded bucket may still make it double.
        let mut clone = HashOrder::for_clone_of(paths.len());
        for (index, path) in paths.iter().enumerate() {
            clone.admit(path, paths[..index].iter().copied());
        }
        paths.sort_by_cached_key(|path| clone.bucket(super::hash_order::hash(path)));
        paths
    }

    pub(super) fn own(&mut self, path: &str) {
        let arrival = self.ephemeral_order.admit(path, self.ephemerals.keys().map(|path| &**path));
        self.ephemerals.insert(path.into(), arrival);
    }

    pub(super) fn disown(&mut self, path: &str) {
        self.ephemerals.remove(path);
    }

    /// Whether the timeout itself has run out, which may be up to a tick before the deadline.
    pub(super) fn is_overdue(&self, now: Now) -> bool {
        self.heard_ms + i64::from(self.timeout_ms) <= now.steady_ms
    }
}

#[derive(Debug)]
pub(super) struct Sessions {
    by_id: HashMap<SessionId, Session>,
    deadlines: BTreeSet<(i64, SessionId)>,
    next_id: SessionId,
    tick_ms: i64,
    pub expiry_paused: bool,
}

impl Sessions {
    pub fn new(tick_ms: i32, now: Now) -> Self {
        // Server 1, then 40 bits of the time, so that ids from before a restart do not come again.
        let next_id = SessionId(1 << 56 | (now.wall_ms & ((1 << 40) - 1)) << 16);
        Self {
            by_id: HashMap::default(),
            deadlines: BTreeSet::new(),
            next_id,
            tick_ms: tick_ms.into(),
            expiry_paused: false,
        }
    }

    pub fn get(&self, id: SessionId) -> Option<&Session> {
        self.by_id.get(&id)
    }

    pub fn get_mut(&mut self, id: SessionId) -> Option<&mut Session> {
        self.by_id.get_mut(&id)
    }

    pub fn attachment(&self, id: SessionId) -> Option<&Attachment> {
        self.get(id)?.attachment.as_ref()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (SessionId, &Session)> {
        self.by_id.iter().map(|(id, session)| (*id, session))
    }

    /// The ids of the sessions that `wanted` picks, oldest first.
    pub fn ids(&self, wanted: impl Fn(&Session) -> bool) -> Vec<SessionId> {
        let mut ids: Vec<_> =
            self.iter().filter(|(_, session)| wanted(session)).map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }

    pub fn unused_id(&mut self) -> SessionId {
        loop {
            let id = self.next_id;
            self.next_id.0 += 1;
            if !self.by_id.contains_key(&id) {
                return id;
            }
        }
    }

    /// Adds the session if it is new. It has no deadline until it is touched.
    pub fn open(&mut self, id: SessionId, timeout_ms: i32) {
        let session = self.by_id.entry(id).or_insert_with(|| Session {
            timeout_ms,
            attachment: None,
            heard_ms: 0,
            deadline_ms: i64::MIN,
            ephemerals: HashMap::default(),
            ephemeral_order: HashOrder::with_buckets(16),
        });
        session.timeout_ms = timeout_ms;
    }

    pub fn remove(&mut self, id: SessionId) {
        if let Some(session) = self.by_id.remove(&id) {
            self.deadlines.remove(&(session.deadline_ms, id));
        }
    }

    /// Restarts the timeout. Deadlines fall on ticks, so most calls move nothing.
    pub fn touch(&mut self, id: SessionId, now: Now) {
        let Some(session) = self.by_id.get_mut(&id) else { return };
        session.heard_ms = now.steady_ms;
        let due_ms = now.steady_ms + i64::from(session.timeout_ms);
        if !(due_ms + 1..=due_ms + self.tick_ms).contains(&session.deadline_ms) {
            self.deadlines.remove(&(session.deadline_ms, id));
            session.deadline_ms = (due_ms.div_euclid(self.tick_ms) + 1) * self.tick_ms;
            self.deadlines.insert((session.deadline_ms, id));
        }
    }

    /// The session that expires next, and when.
    pub fn next_deadline(&self) -> Option<(i64, SessionId)> {
        self.deadlines.first().copied().filter(|_| !self.expiry_paused)
    }
}

/// Apache stores no password but derives it from the id, with Java's `Random`. A session can only
/// move between the two servers if zoolet does the same.
pub(super) fn password(id: SessionId) -> [u8; 16] {
    const MULTIPLIER: u64 = 0x5_deec_e66d;
    let mut seed = id.0.cast_unsigned() ^ 0xb341_5c00 ^ MULTIPLIER;
    let mut password = [0; 16];
    for draw in password.chunks_exact_mut(4) {
        seed = seed.wrapping_mul(MULTIPLIER).wrapping_add(11);
        draw.copy_from_slice(&((seed >> 16) as u32).to_le_bytes());
    }
    password
}

//! The sessions that are connected to one member, with their identities and watches.

use std::collections::VecDeque;

use foldhash::HashMap;
use zoolet_protocol::{Perms, SessionId, Zxid};

use crate::access::Identities;
use crate::effects::{Effects, Event};
use crate::ids::ConnectionId;
use crate::release::Behaviour;
use crate::settings::Settings;
use crate::watches::{Trigger, Watches};

/// Past either limit, a connection's further requests wait for its member.
const DEFERRED_REPLIES_MAX: usize = 1000;
const DEFERRED_BYTES_MAX: usize = 256 << 10;

/// What a session has only while it is connected.
#[derive(Debug)]
pub(crate) struct Client {
    pub connection: ConnectionId,
    pub identities: Identities,
    pub deferred_replies: DeferredReplies,
    /// The numbers of its writes that wait for a quorum.
    pub proposals: VecDeque<u64>,
}

/// Each waits until the member has applied its zxid.
#[derive(Debug, Default)]
pub(crate) struct DeferredReplies {
    frames: VecDeque<(Zxid, Vec<u8>)>,
    bytes: usize,
}

impl DeferredReplies {
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.frames.len() < DEFERRED_REPLIES_MAX && self.bytes < DEFERRED_BYTES_MAX
    }

    pub fn push(&mut self, zxid: Zxid, frame: Vec<u8>) {
        self.bytes += frame.len();
        self.frames.push_back((zxid, frame));
    }

    pub fn pop_due(&mut self, applied: Zxid) -> Option<Vec<u8>> {
        let (_, frame) = self.frames.pop_front_if(|(zxid, _)| *zxid <= applied)?;
        self.bytes -= frame.len();
        Some(frame)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Clients {
    by_session: HashMap<SessionId, Client>,
    pub watches: Watches,
}

impl Clients {
    #[inline]
    pub fn get(&self, session: SessionId) -> Option<&Client> {
        self.by_session.get(&session)
    }

    #[inline]
    pub fn get_mut(&mut self, session: SessionId) -> Option<&mut Client> {
        self.by_session.get_mut(&session)
    }

    pub fn len(&self) -> usize {
        self.by_session.len()
    }

    /// Sorted, so that what is done to them all has one order.
    pub fn sessions(&self) -> Vec<SessionId> {
        let mut sessions: Vec<_> = self.by_session.keys().copied().collect();
        sessions.sort_unstable();
        sessions
    }

    pub fn attach(&mut self, session: SessionId, connection: ConnectionId, identities: Identities) {
        let (deferred_replies, proposals) = Default::default();
        let client = Client { connection, identities, deferred_replies, proposals };
        let earlier = self.by_session.insert(session, client);
        assert!(earlier.is_none(), "a session has one connection to a member");
    }

    /// Forgets the session's connection, with its watches and identities.
    pub fn detach(&mut self, session: SessionId) -> Option<ConnectionId> {
        let client = self.by_session.remove(&session)?;
        self.watches.remove_session(session);
        Some(client.connection)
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

    pub fn disconnect_all(&mut self, reason: &'static str, effects: &mut impl Effects) {
        for session in self.sessions() {
            self.disconnect(session, reason, effects);
        }
    }

    /// A watcher that may not read the node hears nothing, and its one-shot watch is still spent.
    #[inline(always)]
    pub fn fire(
        &mut self,
        trigger: Trigger<'_>,
        zxid: Zxid,
        settings: &Settings,
        effects: &mut impl Effects,
    ) {
        if !self.watches.is_empty() {
            self.tell_watchers(trigger, zxid, settings, effects);
        }
    }

    fn tell_watchers(
        &mut self,
        Trigger { path, kind, acl }: Trigger<'_>,
        zxid: Zxid,
        settings: &Settings,
        effects: &mut impl Effects,
    ) {
        let Self { by_session, watches, .. } = self;
        let watcher =
            |session| by_session.get(&session).expect("watches end with their connection");
        let may_read =
            |client: &Client| client.identities.require(Perms::READ, acl, settings).is_ok();
        let release = settings.release;
        let told = match release.has(Behaviour::OneWatchPerTable) {
            true => watches.fire_by_table(path, kind, |session| may_read(watcher(session))),
            false => watches.fire(path, kind),
        };
        let zxid = if release.has(Behaviour::EventZxids) { zxid } else { Zxid::NONE };
        for session in told {
            let watcher = watcher(session);
            if may_read(watcher) || !release.has(Behaviour::EventsNeedRead) {
                effects.notify(watcher.connection, Event { session, zxid, kind, path });
            }
        }
    }
}

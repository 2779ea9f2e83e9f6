//! The deterministic state machine.
//!
//! It is given a request and the time, and hands replies, events and a transaction to its
//! [`Effects`], in the order that clients must see them. It knows no socket, file or clock.
//!
//! The [`leader`] orders writes: [`plan`] checks one and yields a [`Change`], and [`apply`] carries
//! it out on a [`Database`]. Recovery runs the second step alone. Each client is connected to a
//! [`member`], which answers its reads and fires its watches. A standalone server has one member,
//! and an [`ensemble`] has several.

#![allow(missing_docs, reason = "only zoolet uses this crate, and it documents what it exports")]

mod acl;
mod apply;
mod arena;
mod call;
mod children;
mod clients;
mod database;
mod decoding;
mod digest;
mod ensemble;
mod hash_order;
mod identity;
mod injected;
mod leader;
mod lifecycle;
mod member;
mod network;
mod node;
mod plan;
mod quota;
mod reads;
mod reaper;
mod release;
mod serve;
mod sessions;
mod settings;
mod snapshot;
mod staging;
#[cfg(test)]
mod tests;
mod tracker;
mod tree;
mod txn;
mod watch_requests;
mod watch_tables;
mod watches;
mod writes;

use bytes::Bytes;
use zoolet_protocol::{Encode, EventType, SessionId, Zxid};

pub use acl::AclList;
pub use call::{Call, Outcome};
pub use database::Database;
pub use decoding::decode;
pub use digest::DigestAlgorithm;
pub use ensemble::bracketed;
pub use ensemble::{
    ClientAddress, EnsembleSettings, Groups, MEMBERS_MAX, Membership, PeerAddress, PeerType,
    ServerSpec,
};
pub use ensemble::{Election, Lag};
pub use identity::Identities;
pub use member::Role;
pub use member::{Member, MemberIndex};
pub use node::{Node, NodeKind, StoredStat};
pub use reads::SHARED_BYTES_MIN;
pub use release::{Behaviour, Release, UnknownRelease};
pub use serve::is_write;
pub use sessions::Session;
pub use settings::{Settings, SuperDigest};
pub use snapshot::Snapshot;
use snapshot::fit_to_release;
pub use tree::Tree;
pub use txn::{Change, Txn};
pub use watches::WatchKind;
pub use watches::{WatchCounts, Watches};

/// The present, in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Since 1970. It stamps nodes, and may jump.
    pub wall_ms: i64,
    /// Since the server started. It times sessions.
    pub steady_ms: i64,
}

/// The caller's name for a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub usize);

/// A watch event on its way to one session.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub session: SessionId,
    pub zxid: Zxid,
    pub kind: EventType,
    pub path: &'a str,
}

/// Where the state machine's output goes.
pub trait Effects {
    /// Comes before any reply or event that shows the transaction.
    fn record(&mut self, txn: &Txn<'_>);
    fn reply(&mut self, to: ConnectionId, frame: &impl Encode);
    /// A reply of three parts, of which the middle one is too large to copy.
    fn reply_sharing(
        &mut self,
        to: ConnectionId,
        before: &impl Encode,
        shared: Bytes,
        after: &impl Encode,
    ) {
        self.reply(to, &(before, (reads::Encoded(&shared), after)));
    }
    fn notify(&mut self, to: ConnectionId, event: Event<'_>);
    /// The connection no longer has a session. What it was sent before still goes out.
    fn close(&mut self, connection: ConnectionId, reason: &'static str);
    /// As `close`, in answer to a request, so even a reply that is being held must go out first.
    fn finish(&mut self, connection: ConnectionId, reason: &'static str) {
        self.close(connection, reason);
    }
    /// As `finish`, for a reason that the operator should hear of.
    fn refuse(&mut self, connection: ConnectionId, _reason: &str) {
        self.close(connection, "it was refused");
    }
    /// Comes before the transaction that ends the session.
    fn expired(&mut self, session: SessionId);
    /// A new leader takes this zxid, for which no transaction stands.
    fn begin_epoch(&mut self, _zxid: Zxid) {}
    /// A local session has ended, for which no transaction stands.
    fn ended_locally(&mut self, _session: SessionId) {}
    /// What a restart needs of a reconfig, before its transaction. `None` undoes all reconfigs.
    fn record_membership(&mut self, _text: Option<String>) {}
}

#[derive(Debug)]
pub struct State {
    settings: Settings,
    leader: leader::Leader,
    members: Vec<Member>,
    ensemble: Option<Box<ensemble::Ensemble>>,
}

impl State {
    /// A fresh server: the built-in nodes, at zxid zero.
    pub fn new(settings: Settings, now: Now) -> Self {
        let mut snapshot = Snapshot::fresh();
        fit_to_release(&mut snapshot.tree, &settings);
        Self::from_snapshot(settings, snapshot, now)
    }

    /// As of the latest transaction.
    pub fn database(&self) -> &Database {
        &self.leader.database
    }

    /// As the clients of `member` see it.
    #[inline]
    pub fn view(&self, member: MemberIndex) -> &Database {
        self.members[member.0].copy.as_ref().map_or(&self.leader.database, |copy| &copy.database)
    }

    /// The zxid of the latest transaction.
    pub fn zxid(&self) -> Zxid {
        self.leader.database.zxid
    }

    pub fn tree(&self) -> &Tree {
        &self.leader.database.tree
    }

    /// Whether it is global or local to a member, as with the next two.
    pub fn session(&self, id: SessionId) -> Option<&Session> {
        let local = || self.members.iter().find_map(|member| member.local_session(id));
        self.leader.database.session(id).or_else(local)
    }

    /// In no particular order.
    pub fn session_ids(&self) -> impl Iterator<Item = SessionId> {
        let local = self.members.iter().flat_map(Member::local_session_ids);
        self.database().sessions().map(|(id, _)| id).chain(local)
    }

    pub fn session_count(&self) -> usize {
        let local: usize = self.members.iter().map(Member::local_session_count).sum();
        self.database().sessions().len() + local
    }

    #[inline]
    pub fn member(&self, index: MemberIndex) -> &Member {
        &self.members[index.0]
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn member_indexes(&self) -> impl Iterator<Item = MemberIndex> + use<> {
        (0..self.members.len()).map(MemberIndex)
    }

    pub fn find_member(&self, id: u8) -> Option<MemberIndex> {
        self.members.iter().position(|member| member.id == id).map(MemberIndex)
    }

    /// The member through which the session was last opened.
    pub fn owner_of(&self, session: SessionId) -> MemberIndex {
        self.leader.tracker.owner(session).or_else(|| self.local_owner(session)).unwrap_or_default()
    }

    /// When the session expires unless it is heard from, on the steady clock.
    pub fn deadline_ms(&self, session: SessionId) -> Option<i64> {
        self.leader.tracker.deadline_ms(session)
    }
}

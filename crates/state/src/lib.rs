//! The deterministic state machine of the zoolet server.
//!
//! A [`State`] is given a request and the time, and hands replies, events and a transaction to its
//! [`Effects`], in the order that clients must see them. It knows no socket, file or clock.
//!
//! The leader orders writes: `requests::plan` checks one and yields a [`Change`], and
//! `database::apply` carries it out on a [`Database`]. Recovery runs the second step alone. Each
//! client is connected to a [`Member`], which answers its reads and fires its watches. A standalone
//! server has one member, and an ensemble has several.
//!
//! `requests`, `lifecycle`, `simulation` and `replica` have the methods that change a `State`. The
//! other modules have its parts, and know nothing of the whole.

#![allow(missing_docs, reason = "only zoolet uses this crate, and it documents what it exports")]

mod access;
mod call;
mod database;
mod effects;
mod ensemble;
mod hash_order;
mod ids;
mod leader;
mod lifecycle;
mod member;
mod now;
mod release;
mod replica;
mod requests;
mod sessions;
mod settings;
mod simulation;
mod state;
#[cfg(test)]
mod tests;
mod tree;
mod watches;

pub use access::{AclList, Identities};
pub use call::{Call, Outcome};
pub use database::{Change, Database, Snapshot, Txn};
pub use effects::{Effects, Event};
pub use ensemble::{
    ClientAddress, Election, EnsembleSettings, Groups, MEMBERS_MAX, Membership, PeerAddress,
    PeerType, ServerSpec, bracketed,
};
pub use ids::{ConnectionId, MemberIndex};
pub use member::{Lag, Member, Role};
pub use now::Now;
pub use release::{Behaviour, Release, UnknownRelease};
pub use replica::{Applying, Caller, Image, Item, Restored};
pub use requests::{SHARED_BYTES_MIN, decode, is_write};
pub use sessions::Session;
pub use settings::{DigestAlgorithm, Settings, SuperDigest};
pub use state::State;
pub use tree::{Node, NodeKind, StoredStat, Tree};
pub use watches::{WatchCounts, WatchKind, Watches};

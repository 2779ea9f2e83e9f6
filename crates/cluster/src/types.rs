//! What goes into the log, and openraft's types for it.
//!
//! All of it is stored as postcard, so a variant or a field may only be added at the end.

use std::collections::BTreeSet;
use std::fmt;

use bytes::Bytes;
use openraft::impls::leader_id_std::LeaderId;
use openraft::type_config::alias;
use serde::{Deserialize, Serialize};

/// The `N` of `server.N`. It is below 256, but openraft's tests need the wider type.
pub(crate) type MemberId = u64;
/// Where a reconfig has put a member. Empty means that each member's own settings say where.
pub(crate) type Address = String;

openraft::declare_raft_types!(
    pub(crate) Types:
        D = Command,
        R = (),
        Node = Address,
        LeaderId = LeaderId<u64, MemberId>,
);

pub(crate) type Entry = alias::EntryOf<Types>;
pub(crate) type LogId = alias::LogIdOf<Types>;
pub(crate) type Vote = alias::VoteOf<Types>;
pub(crate) type SnapshotMeta = alias::SnapshotMetaOf<Types>;
pub(crate) type StoredMembership = alias::StoredMembershipOf<Types>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Command {
    /// A part of the snapshot that the ensemble begins with, which has imported data up to `zxid`.
    Seed {
        zxid: i64,
        offset: u64,
        bytes: Bytes,
    },
    /// The seed is whole.
    Found {
        founding: Founding,
        notes: Bytes,
    },
    /// Begins an epoch. It ends all streams, and begins the leader's.
    Lead {
        member: u8,
        nonce: u64,
    },
    /// Begins a member's stream of batches, and ends its last one.
    Join {
        member: u8,
        nonce: u64,
    },
    Batch {
        member: u8,
        batch: Batch,
        stamp: Bytes,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Batch {
    /// The index of the entry that began its stream.
    pub stream: u64,
    /// Its place in the stream, from 0.
    pub number: u64,
    pub items: Bytes,
}

/// How an ensemble came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Founding {
    /// Random, to tell it from any other ensemble.
    pub cluster: u64,
    pub seed: Imported,
    /// Whether a majority had an ensemble's data, and none later than the seed. Whatever that has
    /// acknowledged is then in the seed.
    pub is_from_quorum: bool,
}

/// How far the data goes that a member has found in Apache's files. All zero if there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Imported {
    pub zxid: i64,
    /// A standalone server has none.
    pub epoch: u32,
}

/// Who votes. While that changes there are two sets, and a quorum needs a majority of each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Voters(pub Vec<BTreeSet<MemberId>>);

impl Voters {
    pub fn contains(&self, id: MemberId) -> bool {
        self.0.iter().any(|set| set.contains(&id))
    }

    pub fn ids(&self) -> impl Iterator<Item = MemberId> {
        self.0.iter().flatten().copied()
    }

    pub fn is_quorum(&self, is_among: impl Fn(MemberId) -> bool) -> bool {
        !self.0.is_empty() && self.0.iter().all(|set| is_majority(set, &is_among))
    }

    /// Whether those picked could have been a quorum, before or after the change.
    pub fn is_any_majority(&self, is_among: impl Fn(MemberId) -> bool) -> bool {
        self.0.iter().any(|set| is_majority(set, &is_among))
    }
}

fn is_majority(set: &BTreeSet<MemberId>, is_among: impl Fn(MemberId) -> bool) -> bool {
    set.iter().filter(|id| is_among(**id)).count() > set.len() / 2
}

impl Command {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Seed { bytes, .. } | Self::Found { notes: bytes, .. } => bytes.len(),
            Self::Batch { batch, stamp, .. } => batch.items.len() + stamp.len(),
            Self::Lead { .. } | Self::Join { .. } => 0,
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seed { offset, .. } => write!(f, "the seed from byte {offset}"),
            Self::Found { .. } => f.write_str("the founding"),
            Self::Lead { member, .. } => write!(f, "member {member} leads"),
            Self::Join { member, .. } => write!(f, "member {member} joins"),
            Self::Batch { member, batch, .. } => write!(f, "batch {} of {member}", batch.number),
        }
    }
}

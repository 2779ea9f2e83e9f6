//! What members say to each other.
//!
//! A connection begins with a [`Hello`], whose [`Purpose`] says what follows. All that comes back
//! is a [`Reply`].

use std::collections::BTreeMap;

use bytes::Bytes;
use openraft::raft::VoteRequest;
use serde::{Deserialize, Serialize};

use crate::identity::Floor;
use crate::machine::Header;
use crate::types::{Address, Batch, Imported, LogId, MemberId, Types, Vote, Voters};

/// An error says why the other member refuses.
pub(crate) type Reply<T> = Result<T, String>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub from: u8,
    pub to: MemberId,
    pub cluster: Option<u64>,
    pub purpose: Purpose,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// From a member that has no leader. The reply is a [`Status`].
    Status {
        /// Whether it has just started, or just lost its leader.
        is_news: bool,
        address: Address,
    },
    /// The reply is openraft's.
    Vote(VoteRequest<Types>),
    /// openraft's requests to append follow, and each gets its reply.
    Replicate,
    /// [`SnapshotPart`]s follow. The replies are `None` until openraft's is ready.
    Snapshot(Vote),
    /// [`ToLeader`] and [`ToFollower`] follow for as long as the sender follows.
    Follow { term: u64, imported: Imported },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Status {
    pub cluster: Option<u64>,
    pub is_looking: bool,
    /// To openraft, which goes on committing for a leader that has stepped down.
    pub is_leading: bool,
    pub term: u64,
    /// `None` until a leader has written to its log.
    pub last: Option<LogId>,
    pub floor: Option<Floor>,
    pub voters: Voters,
    pub imported: Imported,
    /// Where it dials each member, and whether that is by its log and not by its own settings.
    pub addresses: BTreeMap<MemberId, (Address, bool)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum SnapshotPart {
    Header(Box<Header>),
    Bytes(Bytes),
    End,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToLeader {
    Join {
        nonce: u64,
    },
    /// It has caught up, and takes clients.
    Serving {
        is_observer: bool,
    },
    Batch(Batch),
    /// With the sessions that it has heard from.
    Ping(Vec<i64>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToFollower {
    /// The leader's epoch has begun, so the follower may join.
    Welcome,
    Pong,
}

//! What is stored about a node besides its name, data and ACL.

use zoolet_protocol::{SessionId, Zxid};

/// What ends a node's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Persistent,
    Ephemeral(SessionId),
    Container,
    Ttl { ms: i64 },
}

impl NodeKind {
    pub const TTL_MS_MAX: i64 = (1 << 40) - 1;
    const CONTAINER_OWNER: i64 = i64::MIN;
    const TTL_MARK: i64 = 0xff << 56;

    /// Apache keeps all four kinds in the field for an ephemeral's owner.
    #[inline]
    pub fn from_owner(owner: i64) -> Self {
        match owner {
            0 => Self::Persistent,
            Self::CONTAINER_OWNER => Self::Container,
            _ if owner & !Self::TTL_MS_MAX == Self::TTL_MARK => {
                Self::Ttl { ms: owner & Self::TTL_MS_MAX }
            }
            _ => Self::Ephemeral(SessionId(owner)),
        }
    }

    pub fn owner(self) -> i64 {
        match self {
            Self::Persistent => 0,
            Self::Ephemeral(session) => session.0,
            Self::Container => Self::CONTAINER_OWNER,
            Self::Ttl { ms } => Self::TTL_MARK | (ms & Self::TTL_MS_MAX),
        }
    }
}

/// A node's metadata as it is kept, from which the Stat for clients is worked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StoredStat {
    pub czxid: Zxid,
    pub mzxid: Zxid,
    pub pzxid: Zxid,
    pub ctime: i64,
    pub mtime: i64,
    pub version: i32,
    /// How many children the node has ever had, and so its next sequence suffix.
    pub children_created: i32,
    pub aversion: i32,
    /// See [`NodeKind::from_owner`].
    pub owner: i64,
}

impl StoredStat {
    pub fn created(zxid: Zxid, time_ms: i64, kind: NodeKind) -> Self {
        Self {
            czxid: zxid,
            mzxid: zxid,
            pzxid: zxid,
            ctime: time_ms,
            mtime: time_ms,
            owner: kind.owner(),
            ..Self::default()
        }
    }
}

//! The roles of a member.

use serde::Serialize;

/// What a member takes itself to be. One that is isolated keeps its role until it notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// It is the only server, and there is no ensemble.
    Standalone,
    /// It orders the writes.
    Leader,
    /// It follows the leader, and votes unless a reconfig has removed it.
    Follower,
    /// It follows the leader, and has no vote.
    Observer,
    /// It has no leader, and serves no client.
    Looking,
    /// It has no leader, and serves only read-only clients.
    ReadOnly,
    /// It refuses connections.
    Stopped,
}

impl Role {
    /// Whether it leads or follows in an ensemble.
    #[doc(hidden)]
    #[inline]
    pub fn has_leader(self) -> bool {
        matches!(self, Self::Leader | Self::Follower | Self::Observer)
    }
}

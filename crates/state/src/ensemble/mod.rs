//! An ensemble as data: its members, its leader and epoch, and the writes that lack a quorum.

mod election;
mod groups;
mod membership;
mod proposals;
mod replica;
mod server_spec;

use std::collections::BTreeMap;

use zoolet_protocol::Zxid;

pub use self::election::Election;
pub(crate) use self::election::InFlight;
pub(crate) use self::groups::GroupError;
pub use self::groups::Groups;
pub use self::membership::{MEMBERS_MAX, Membership};
pub(crate) use self::proposals::{Proposal, Proposals};
pub(crate) use self::replica::{Outgoing, Replica};
pub(crate) use self::server_spec::SpecError;
pub use self::server_spec::{ClientAddress, PeerAddress, PeerType, ServerSpec, bracketed};
use crate::ids::MemberIndex;
use crate::member::Lag;

/// What an ensemble starts with, and returns to on a reset.
#[derive(Clone, Debug, Default)]
pub struct EnsembleSettings {
    pub membership: Membership,
    /// How long a member takes to notice that it is cut off.
    pub sync_limit_ms: i64,
    pub read_only_mode: bool,
    /// Whether a new session is known to its member alone.
    pub local_sessions: bool,
    /// Whether such a session becomes global when it creates an ephemeral node.
    pub upgrades_sessions: bool,
    /// If so, a reconfig must leave two voters.
    pub standalone_enabled: bool,
    /// Of every member that does not lead.
    pub lag: Option<Lag>,
}

#[derive(Debug)]
pub struct Ensemble {
    pub(crate) settings: EnsembleSettings,
    pub membership: Membership,
    /// The latest line of each server that has ever been a member.
    pub(crate) known_servers: BTreeMap<u8, ServerSpec>,
    pub(crate) leader: Option<MemberIndex>,
    /// The latest so far.
    pub(crate) epoch: u32,
    /// The leader's zxid is past this one from the start of an epoch to its first transaction.
    pub(crate) last_transaction: Zxid,
    /// When the election that is under way ends.
    pub(crate) election_end_ms: Option<i64>,
    pub(crate) next_election: Election,
    pub(crate) proposals: Proposals,
    /// Set if the other members are other processes, and not simulated.
    pub(crate) replica: Option<Replica>,
}

impl Ensemble {
    /// With no members and no leader yet.
    pub(crate) fn new(settings: EnsembleSettings, epoch: u32, last_transaction: Zxid) -> Self {
        Self {
            membership: Membership::default(),
            known_servers: settings.membership.servers.clone(),
            settings,
            leader: None,
            epoch,
            last_transaction,
            election_end_ms: None,
            next_election: Election::default(),
            proposals: Proposals::default(),
            replica: None,
        }
    }

    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    pub fn last_spec(&self, id: u8) -> &ServerSpec {
        &self.known_servers[&id]
    }

    pub(crate) fn set_membership(&mut self, membership: Membership) {
        self.known_servers.extend(membership.servers.clone());
        self.membership = membership;
    }

    pub fn is_reconfigured(&self) -> bool {
        self.membership.servers != self.settings.membership.servers
    }
}

//! A simulated ensemble. There is no consensus protocol: the leader's database is the one truth,
//! and a member that lags, is cut off or has stopped keeps an older copy of it.
//!
//! [`election`] decides who serves in which role, [`lag`] hands transactions to the members that
//! trail, [`copies`] bounds the memory that those take, and [`requests`] has what a member does to
//! a client that a standalone server does not.

mod controls;
mod copies;
mod election;
mod lag;
mod membership;
mod read_only;
mod reconfig;
mod requests;
mod server_spec;

use std::collections::BTreeMap;

use zoolet_protocol::Zxid;

pub(super) use self::copies::DatabaseCopy;
pub use self::election::Election;
pub(super) use self::lag::Backlog;
pub use self::lag::Lag;
pub(crate) use self::membership::{MEMBERS_MAX, Membership};
#[cfg(feature = "http")]
pub(crate) use self::server_spec::bracketed;
pub(crate) use self::server_spec::{ClientAddress, PeerAddress, PeerType, ServerSpec};
use super::{Effects, Member, MemberIndex, Now, Role, State};

pub(super) const CONFIG_PATH: &str = "/zookeeper/config";

/// What an ensemble starts with, and returns to on a reset.
#[derive(Clone, Debug)]
pub(crate) struct EnsembleSettings {
    pub membership: Membership,
    /// How long a member takes to notice that it is cut off.
    pub sync_limit_ms: i64,
    pub read_only_mode: bool,
    /// If so, a reconfig must leave two voters.
    pub standalone_enabled: bool,
    /// Of every member that does not lead.
    pub lag: Option<Lag>,
}

#[derive(Debug)]
pub(crate) struct Ensemble {
    settings: EnsembleSettings,
    pub membership: Membership,
    /// The latest line of each server that has ever been a member.
    known_servers: BTreeMap<u8, ServerSpec>,
    leader: Option<MemberIndex>,
    /// The latest so far.
    epoch: u32,
    /// The leader's zxid is past this one from the start of an epoch to its first transaction.
    last_transaction: Zxid,
    /// When the election that is under way ends.
    election_end_ms: Option<i64>,
    next_election: Election,
}

impl Ensemble {
    pub fn last_spec(&self, id: u8) -> &ServerSpec {
        &self.known_servers[&id]
    }

    fn set_membership(&mut self, membership: Membership) {
        self.known_servers.extend(membership.servers.clone());
        self.membership = membership;
    }

    pub fn is_reconfigured(&self) -> bool {
        self.membership.servers != self.settings.membership.servers
    }
}

impl State {
    /// Turns a standalone server that has no clients yet into an ensemble, and elects its leader.
    /// `stored_epoch` is the greatest that the data directory has seen.
    pub fn form_ensemble(
        &mut self,
        settings: EnsembleSettings,
        stored_epoch: u32,
        now: Now,
        effects: &mut impl Effects,
    ) {
        self.members = settings.membership.servers.keys().map(|id| Member::new(*id, now)).collect();
        self.ensemble = Some(Box::new(Ensemble {
            membership: Membership::default(),
            known_servers: BTreeMap::new(),
            settings,
            leader: None,
            epoch: stored_epoch,
            last_transaction: self.zxid(),
            election_end_ms: None,
            next_election: Election::default(),
        }));
        self.reset_ensemble(now, effects);
    }

    /// Returns to the configured members, all running and in touch, in a new epoch.
    pub fn reset_ensemble(&mut self, now: Now, effects: &mut impl Effects) {
        let Some(ensemble) = &mut self.ensemble else { return };
        ensemble.set_membership(ensemble.settings.membership.clone());
        (ensemble.leader, ensemble.election_end_ms) = (None, None);
        ensemble.next_election = Election::default();
        if self.settings.reconfig_enabled {
            ensemble.membership.version = election::next_epoch(ensemble, &self.leader.database).0;
        }
        let (membership, lag) = (ensemble.membership.clone(), ensemble.settings.lag.clone());
        self.publish_membership(now);
        for index in self.member_indexes() {
            let member = &mut self.members[index.0];
            let is_configured = membership.servers.contains_key(&member.id);
            (member.isolated_ms, member.is_observer) = (None, !membership.is_voter(member.id));
            member.backlog.set_lag(lag.clone(), member.id);
            let role = if is_configured { Role::Looking } else { Role::Stopped };
            self.stop_serving(index, role, "the ensemble was reset", effects);
            self.copy_leader(index);
        }
        self.regroup(now, effects);
    }

    /// `None` on a standalone server.
    #[inline]
    pub fn ensemble(&self) -> Option<&Ensemble> {
        self.ensemble.as_deref()
    }

    /// Whether `index` serves under the present leader, and the two hear each other.
    pub fn is_in_touch(&self, index: MemberIndex) -> bool {
        let Some(ensemble) = &self.ensemble else { return true };
        let (member, Some(leader)) = (self.member(index), ensemble.leader) else { return false };
        self.is_of_this_epoch(member)
            && (index == leader || !(member.is_isolated() || self.member(leader).is_isolated()))
    }

    /// The members that a leader takes to be following it.
    pub fn learners_of(&self, index: MemberIndex) -> impl Iterator<Item = &Member> {
        let leader = self.member(index);
        self.members.iter().filter(move |member| {
            let follows = matches!(member.role, Role::Follower | Role::Observer);
            follows && leader.role == Role::Leader && member.epoch == leader.epoch
        })
    }

    /// Gives each member the tree that has replaced the leader's.
    pub(super) fn share_replaced_database(&mut self, now: Now, effects: &mut impl Effects) {
        let zxid = self.zxid();
        let Some(ensemble) = &mut self.ensemble else { return };
        ensemble.last_transaction = zxid;
        self.publish_membership(now);
        for index in self.member_indexes() {
            if self.member(index).copy.is_some() {
                self.members[index.0].clients.disconnect_all("the tree was replaced", effects);
                self.copy_leader(index);
            }
        }
    }

    /// Apache writes the node when a server starts, with no transaction.
    fn publish_membership(&mut self, now: Now) {
        let membership = &self.ensemble.as_ref().expect("it is an ensemble").membership;
        let text = membership.to_string();
        if let Some((node, _)) =
            self.leader.database.tree.set_data(CONFIG_PATH, Some(text.as_bytes()))
        {
            node.edit_stored(|stored| {
                (stored.version, stored.mzxid, stored.mtime) =
                    (-1, Zxid(membership.version), now.wall_ms);
            });
        }
    }

    fn is_of_this_epoch(&self, member: &Member) -> bool {
        let ensemble = self.the_ensemble();
        member.role.has_leader() && member.epoch == ensemble.epoch && ensemble.leader.is_some()
    }

    /// Whether the members that `wanted` picks are a majority of the voters.
    fn is_quorum(&self, wanted: impl Fn(MemberIndex) -> bool) -> bool {
        let ids = self.member_indexes().filter(|index| wanted(*index));
        self.the_ensemble().membership.is_quorum(ids.map(|index| self.member(index).id))
    }

    fn the_ensemble(&self) -> &Ensemble {
        self.ensemble.as_ref().expect("it is an ensemble")
    }

    fn the_ensemble_mut(&mut self) -> &mut Ensemble {
        self.ensemble.as_mut().expect("it is an ensemble")
    }
}

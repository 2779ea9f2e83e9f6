//! A simulated ensemble. There is no consensus protocol: the leader's database is the one truth,
//! and a member that lags, is cut off or has stopped keeps an older copy of it.
//!
//! [`election`] decides who serves in which role, [`lag`] hands transactions to the members that
//! trail, [`copies`] bounds the memory that those take, and [`requests`] has what a member does to
//! a client that a standalone server does not. [`proposals`] are the writes that lack a quorum.

mod controls;
mod copies;
mod election;
mod lag;
mod local_sessions;
mod proposals;
mod read_only;
mod reconfig;
mod requests;

use zoolet_protocol::Zxid;

use self::election::next_epoch;
pub(crate) use self::reconfig::config_change;
use crate::effects::Effects;
use crate::ensemble::{Election, Ensemble, EnsembleSettings, Membership};
use crate::ids::MemberIndex;
use crate::member::{Member, Role};
use crate::now::Now;
use crate::state::State;
use crate::tree::CONFIG_PATH;

impl State {
    /// Turns a standalone server that has no clients yet into an ensemble, and elects its leader.
    /// `stored_epoch` is the greatest that the data directory has seen, and `reconfigured` the
    /// members that a reconfig has left there.
    pub fn form_ensemble(
        &mut self,
        settings: EnsembleSettings,
        (stored_epoch, reconfigured): (u32, Option<Membership>),
        now: Now,
        effects: &mut impl Effects,
    ) {
        self.members = settings.membership.servers.keys().map(|id| Member::new(*id, now)).collect();
        for id in reconfigured.iter().flat_map(|membership| membership.servers.keys()) {
            if self.find_member(*id).is_none() {
                self.members.push(Member::new(*id, now));
            }
        }
        self.ensemble = Some(Box::new(Ensemble::new(settings, stored_epoch, self.zxid())));
        // Apache's first leader gives the members a version, and a restart keeps it.
        self.start_members(Zxid(1 << 32), reconfigured, now, effects);
    }

    /// Returns to the configured members, all running and in touch, in a new epoch.
    pub fn reset_ensemble(&mut self, now: Now, effects: &mut impl Effects) {
        let Some(ensemble) = &self.ensemble else { return };
        if ensemble.membership.is_from_reconfig() {
            effects.record_membership(None);
        }
        self.start_members(next_epoch(ensemble, self.database()), None, now, effects);
    }

    /// Runs the configured members, which have `version`, and those of `reconfigured`.
    fn start_members(
        &mut self,
        version: Zxid,
        reconfigured: Option<Membership>,
        now: Now,
        effects: &mut impl Effects,
    ) {
        let mut configured = self.the_ensemble().settings.membership.clone();
        if self.settings.reconfig_enabled {
            configured.version = version.0;
        }
        let membership = reconfigured.unwrap_or_else(|| configured.clone());
        let ensemble = self.the_ensemble_mut();
        ensemble.set_membership(membership.clone());
        (ensemble.leader, ensemble.election_end_ms) = (None, None);
        ensemble.next_election = Election::default();
        let lag = ensemble.settings.lag.clone();
        self.publish_membership(now);
        for index in self.member_indexes() {
            let member = &mut self.members[index.0];
            let is_listed = membership.servers.contains_key(&member.id);
            let runs = is_listed || configured.servers.contains_key(&member.id);
            member.isolated_ms = None;
            member.is_observer = is_listed && !membership.is_voter(member.id);
            member.backlog.set_lag(lag.clone(), member.id);
            let role = if runs { Role::Looking } else { Role::Stopped };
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
        let member = self.member(index);
        let Some(leader) = ensemble.leader else {
            return ensemble.replica.is_some() && member.role.has_leader();
        };
        self.is_of_this_epoch(member)
            && (index == leader || !(member.is_isolated() || self.member(leader).is_isolated()))
    }

    /// The members that a leader takes to be following it.
    pub fn learners_of(&self, index: MemberIndex) -> Vec<(u8, Role)> {
        if let Some(replica) = &self.the_ensemble().replica {
            return replica.learners.clone();
        }
        let leader = self.member(index);
        let learners = self.members.iter().filter(|member| {
            let follows = matches!(member.role, Role::Follower | Role::Observer);
            follows && leader.role == Role::Leader && member.epoch == leader.epoch
        });
        learners.map(|member| (member.id, member.role)).collect()
    }

    /// Gives each member the tree that has replaced the leader's.
    pub(crate) fn share_replaced_database(&mut self, now: Now, effects: &mut impl Effects) {
        let zxid = self.zxid();
        let Some(ensemble) = &mut self.ensemble else { return };
        ensemble.last_transaction = zxid;
        self.publish_membership(now);
        self.forget_proposals();
        for index in self.member_indexes() {
            if self.member(index).copy.is_some() {
                self.members[index.0].clients.disconnect_all("the tree was replaced", effects);
                self.copy_leader(index);
            }
        }
    }

    /// Apache writes the node when a server starts, with no transaction.
    pub(crate) fn publish_membership(&mut self, now: Now) {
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

    /// Whether the members that `wanted` picks are a quorum.
    fn is_quorum(&self, wanted: impl Fn(MemberIndex) -> bool) -> bool {
        let ids = self.member_indexes().filter(|index| wanted(*index));
        self.the_ensemble().membership.is_quorum(ids.map(|index| self.member(index).id))
    }

    pub(crate) fn the_ensemble(&self) -> &Ensemble {
        self.ensemble.as_ref().expect("it is an ensemble")
    }

    pub(crate) fn the_ensemble_mut(&mut self) -> &mut Ensemble {
        self.ensemble.as_mut().expect("it is an ensemble")
    }
}

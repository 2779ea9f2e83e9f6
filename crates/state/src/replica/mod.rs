//! A member in a process of its own. Its database is a replica, which changes only as a log says.
//!
//! What needs an order among the members becomes an [`Item`] in a batch. The leader gives the
//! batch a [`stamp`] and puts it in the log. Every member then checks and applies each item, with
//! the same result, and the member that has the connection answers.

mod apply;
mod image;
mod item;
mod propose;
mod stamp;

use zoolet_protocol::{SessionId, Zxid};

pub use self::apply::Applying;
pub use self::image::{Image, Restored};
pub use self::item::{Caller, Item};
use crate::effects::Effects;
use crate::ensemble::{Ensemble, EnsembleSettings, Replica};
use crate::ids::MemberIndex;
use crate::member::{Member, Role};
use crate::now::Now;
use crate::sessions::{LocalSessions, SessionTracker};
use crate::state::State;

/// The one member that a replica's state has.
const OWN: MemberIndex = MemberIndex(0);

impl State {
    /// Turns a standalone server that has no clients yet into the member `id`, with no leader.
    pub fn become_replica(&mut self, id: u8, mut settings: EnsembleSettings, now: Now) {
        // Apache's first leader gives the members a version.
        settings.membership.version = i64::from(self.settings.reconfig_enabled) << 32;
        let mut ensemble = Ensemble::new(settings, 0, self.zxid());
        ensemble.set_membership(ensemble.settings.membership.clone());
        ensemble.replica = Some(Replica::default());
        self.ensemble = Some(Box::new(ensemble));
        self.members = vec![Member { role: Role::Looking, ..Member::new(id, now) }];
        self.leader.has_quorum = false;
        self.publish_membership(now);
    }

    #[inline]
    pub fn is_replica(&self) -> bool {
        self.ensemble.as_ref().is_some_and(|ensemble| ensemble.replica.is_some())
    }

    /// Drops all clients and what they have proposed, and goes on in `role`.
    pub fn take_role(&mut self, role: Role, leader_id: u8, now: Now, effects: &mut impl Effects) {
        let reason = match role {
            Role::Stopped => "its member was stopped",
            Role::Looking | Role::ReadOnly => "its member has lost the leader",
            _ => "its member has found a leader",
        };
        self.members[OWN.0].clients.disconnect_all(reason, effects);
        self.end_local_sessions(OWN, effects);
        let replica = self.replica_mut();
        (replica.outgoing, replica.learners) = Default::default();

        let Ensemble { epoch, settings, .. } = self.the_ensemble();
        let has_local_sessions =
            role == Role::ReadOnly || (role.has_leader() && settings.local_sessions);
        let local_sessions = has_local_sessions.then(|| LocalSessions::new(self.settings.tick_ms));
        let epoch = *epoch;
        let member = &mut self.members[OWN.0];
        (member.role, member.leader_id, member.epoch) = (role, leader_id, epoch);
        (member.joined_ms, member.local_sessions) = (now.steady_ms, local_sessions);

        self.leader.tracker = SessionTracker::new(self.settings.tick_ms);
        self.leader.has_quorum = role == Role::Leader;
        if role == Role::Leader {
            self.leader.restart_timeouts(now);
        }
        self.show_zxid();
    }

    /// Follows the entry with which a leader begins.
    pub fn begin_next_epoch(&mut self, at_least: u32, effects: &mut impl Effects) {
        let ensemble = self.the_ensemble_mut();
        let latest = ensemble.epoch.max((ensemble.last_transaction.0 >> 32) as u32);
        ensemble.epoch = latest.saturating_add(1).max(at_least).min(i32::MAX as u32);
        self.replica_mut().owners.clear();
        effects.begin_epoch(self.epoch_start());
    }

    pub fn set_learners(&mut self, learners: Vec<(u8, Role)>) {
        self.replica_mut().learners = learners;
    }

    /// For the leader, who alone expires sessions.
    pub fn sessions_heard_since(&self, steady_ms: i64) -> Vec<SessionId> {
        self.leader.tracker.heard_since(steady_ms).collect()
    }

    /// Another member has heard from these.
    pub fn touch_all(&mut self, sessions: &[SessionId], now: Now) {
        sessions.iter().for_each(|session| self.leader.tracker.touch(*session, now));
    }

    /// As in Apache, only the leader shows an epoch that has no transaction yet.
    fn show_zxid(&mut self) {
        let last = self.the_ensemble().last_transaction;
        self.leader.database.zxid = match self.member(OWN).role {
            Role::Leader => last.max(self.epoch_start()),
            _ => last,
        };
    }

    fn epoch_start(&self) -> Zxid {
        Zxid(i64::from(self.the_ensemble().epoch) << 32)
    }

    fn replica(&self) -> &Replica {
        self.the_ensemble().replica.as_ref().expect("it is a replica")
    }

    fn replica_mut(&mut self) -> &mut Replica {
        self.the_ensemble_mut().replica.as_mut().expect("it is a replica")
    }
}

//! Who serves, and in which role. After any change, [`State::drop_out`] takes away the roles that
//! no longer hold, and [`State::regroup`] gives out new ones.

use zoolet_protocol::Zxid;

use crate::database::Database;
use crate::effects::Effects;
use crate::ensemble::{Election, Ensemble, InFlight};
use crate::ids::MemberIndex;
use crate::member::{Member, Role};
use crate::now::Now;
use crate::sessions::LocalSessions;
use crate::state::State;

impl State {
    /// When an isolated member notices, or the election ends, on the steady clock.
    #[inline]
    pub fn next_role_change_ms(&self) -> Option<i64> {
        let election_end_ms = self.ensemble.as_ref()?.election_end_ms;
        let notices = self.members.iter().filter_map(|member| self.notice_ms(member));
        notices.chain(election_end_ms).min()
    }

    /// Makes the members that have lost their leader drop their clients. Returns whether the
    /// writes that were in flight are to be committed.
    pub fn drop_out(&mut self, now: Now, effects: &mut impl Effects) -> bool {
        let was_led = self.the_ensemble().leader.is_some();
        for index in self.member_indexes() {
            let member = self.member(index);
            let has_timed_out = self.notice_ms(member).is_some_and(|ms| ms <= now.steady_ms);
            let has_new_type = member.is_observer != (member.role == Role::Observer);
            if member.role.has_leader() && (has_timed_out || has_new_type) {
                self.stop_serving(index, Role::Looking, "its member has lost the leader", effects);
            }
        }
        if !self.does_leader_hold() {
            self.the_ensemble_mut().leader = None;
        }
        for index in self.member_indexes() {
            let member = self.member(index);
            if member.role.has_leader() && !member.is_isolated() && !self.is_of_this_epoch(member) {
                self.stop_serving(index, Role::Looking, "the leader has gone", effects);
            }
        }
        let Ensemble { leader, next_election, .. } = self.the_ensemble();
        was_led && leader.is_none() && next_election.in_flight == Some(InFlight::Commit)
    }

    /// Elects a leader if need be, and lets the members that can reach it follow.
    pub fn regroup(&mut self, now: Now, effects: &mut impl Effects) {
        if self.the_ensemble().leader.is_none() {
            self.hold_election(now, effects);
        }
        let ensemble = self.the_ensemble();
        let is_led = ensemble.leader.is_some_and(|leader| !self.member(leader).is_isolated());
        let (is_electing, may_serve_reads) =
            (ensemble.election_end_ms.is_some(), ensemble.settings.read_only_mode);
        for index in self.member_indexes() {
            let member = self.member(index);
            let is_isolated = member.is_isolated();
            match member.role {
                Role::Looking | Role::ReadOnly if is_led && !is_isolated => {
                    let role = if member.is_observer { Role::Observer } else { Role::Follower };
                    self.join(index, role, now, effects);
                }
                Role::Looking if may_serve_reads && (is_isolated || !is_electing) => {
                    self.begin_read_only(index);
                }
                _ => {}
            }
        }
        let has_quorum = self.is_quorum(|index| self.is_in_touch(index));
        if !std::mem::replace(&mut self.leader.has_quorum, has_quorum) && has_quorum {
            self.leader.restart_timeouts(now);
        }
    }

    /// Before a leap of the clock past the time when an isolated member notices: its clients would
    /// have moved to another member then, and kept the sessions that were still alive.
    pub fn spare_isolated_sessions(&mut self, now: Now) {
        for index in self.member_indexes() {
            let notice_ms = self.notice_ms(self.member(index)).filter(|ms| *ms <= now.steady_ms);
            let Some(steady_ms) = notice_ms else { continue };
            for session in self.member(index).clients.sessions() {
                if !self.leader.tracker.is_overdue(session, Now { steady_ms, ..now }) {
                    self.leader.tracker.touch(session, now);
                }
            }
        }
    }

    /// Closes a member's connections, and leaves it with all that it has been sent.
    pub(super) fn stop_serving(
        &mut self,
        index: MemberIndex,
        role: Role,
        reason: &'static str,
        effects: &mut impl Effects,
    ) {
        let member = &mut self.members[index.0];
        member.clients.disconnect_all(reason, effects);
        member.backlog.discard();
        let was_up_to_date = member.role.has_leader() && !member.is_isolated();
        member.role = role;
        if was_up_to_date && member.epoch == self.the_ensemble().epoch {
            self.copy_leader(index);
        }
        self.end_local_sessions(index, effects);
    }

    fn notice_ms(&self, member: &Member) -> Option<i64> {
        let since_ms = member.isolated_ms.filter(|_| member.role.has_leader())?;
        let is_lost = member.backlog.has_overflowed;
        Some(since_ms.saturating_add(if is_lost {
            0
        } else {
            self.the_ensemble().settings.sync_limit_ms
        }))
    }

    /// A leader counts on an isolated follower until that one times out.
    fn does_leader_hold(&self) -> bool {
        let ensemble = self.the_ensemble();
        let Some(leader) = ensemble.leader.map(|index| self.member(index)) else { return false };
        leader.role == Role::Leader
            && ensemble.membership.is_voter(leader.id)
            && (!leader.is_isolated() || ensemble.next_election.after_timeout == Some(true))
            && self.is_quorum(|index| self.is_of_this_epoch(self.member(index)))
    }

    fn hold_election(&mut self, now: Now, effects: &mut impl Effects) {
        self.leader.has_quorum = false;
        self.the_ensemble_mut().election_end_ms = self.election_end_ms(now);
        let Some(winner) = self.election_winner(now) else { return };
        self.the_ensemble_mut().next_election = Election::default();
        self.forget_proposals();
        let first_zxid = next_epoch(self.the_ensemble(), self.database());
        self.leader.database.zxid = first_zxid;
        effects.begin_epoch(first_zxid);
        let ensemble = self.the_ensemble_mut();
        (ensemble.leader, ensemble.epoch) = (Some(winner), (first_zxid.0 >> 32) as u32);
        ensemble.election_end_ms = None;
        self.leader.tracker.forget_owners();
        self.join(winner, Role::Leader, now, effects);
    }

    /// Who wins, if the election ends now.
    pub(super) fn election_winner(&self, now: Now) -> Option<MemberIndex> {
        let end_ms = self.election_end_ms(now)?;
        let wanted = self.the_ensemble().next_election.winner;
        let candidates = self.member_indexes().filter(|index| self.can_lead(*index));
        let winner = candidates.max_by_key(|index| {
            let Member { id, last_proposal, .. } = *self.member(*index);
            (Some(id) == wanted, self.view(*index).zxid, last_proposal, id)
        });
        winner.filter(|_| end_ms <= now.steady_ms)
    }

    /// `None` while too few voters are there for an election.
    fn election_end_ms(&self, now: Now) -> Option<i64> {
        let Ensemble { election_end_ms, next_election, .. } = self.the_ensemble();
        let if_begun_now = now.steady_ms.saturating_add_unsigned(next_election.ms.unwrap_or(0));
        let has_voters = self.is_quorum(|index| self.member(index).is_reachable());
        has_voters.then_some(election_end_ms.unwrap_or(if_begun_now))
    }

    pub(super) fn can_lead(&self, index: MemberIndex) -> bool {
        let member = self.member(index);
        let membership = &self.the_ensemble().membership;
        let has_vote =
            membership.is_voter(member.id) && !membership.groups.is_weightless(member.id);
        member.is_reachable() && has_vote
    }

    fn join(&mut self, index: MemberIndex, role: Role, now: Now, effects: &mut impl Effects) {
        self.stop_serving(index, Role::Looking, "its member has found a leader", effects);
        let Ensemble { leader, epoch, .. } = *self.the_ensemble();
        let leader_id = self.member(leader.expect("there is a leader to join")).id;
        self.copy_leader(index);
        let has_local_sessions = self.the_ensemble().settings.local_sessions;
        let member = &mut self.members[index.0];
        member.local_sessions =
            has_local_sessions.then(|| LocalSessions::new(self.settings.tick_ms));
        (member.role, member.joined_ms) = (role, now.steady_ms);
        (member.leader_id, member.epoch) = (leader_id, epoch);
        self.drop_needless_copy(index);
    }
}

/// The zxid that begins the next epoch. A restored tree may bring a later epoch with it.
pub(super) fn next_epoch(ensemble: &Ensemble, database: &Database) -> Zxid {
    let latest = i64::from(ensemble.epoch).max(database.zxid.0 >> 32);
    Zxid((latest + 1).min(i32::MAX.into()) << 32).max(database.zxid)
}

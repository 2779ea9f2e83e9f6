//! What a test can do to a member. An error says why it cannot be done. Each call is to be
//! followed by [`State::drop_out`] and [`State::regroup`].

use crate::effects::Effects;
use crate::ensemble::Election;
use crate::ids::MemberIndex;
use crate::member::{Lag, Role};
use crate::now::Now;
use crate::state::State;

impl State {
    pub fn stop_member(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        self.stop_serving(index, Role::Stopped, "its member was stopped", effects);
    }

    pub fn start_member(&mut self, index: MemberIndex) {
        if self.member(index).role == Role::Stopped {
            self.members[index.0].role = Role::Looking;
        }
    }

    pub fn isolate_member(&mut self, index: MemberIndex, now: Now) -> Result<(), String> {
        if self.is_quorum(|other| other == index) {
            return Err("is the only voter, so it needs no other".into());
        }
        self.keep_copy(index);
        self.members[index.0].isolated_ms.get_or_insert(now.steady_ms);
        Ok(())
    }

    /// A member that has not noticed its isolation, and has missed no election, keeps its clients.
    pub fn rejoin_member(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        let member = self.member(index);
        if !member.is_isolated() {
            return;
        }
        if member.role.has_leader()
            && (!self.is_of_this_epoch(member) || member.backlog.has_overflowed)
        {
            self.stop_serving(index, Role::Looking, "its leader has gone", effects);
        }
        self.members[index.0].isolated_ms = None;
        if !self.member(index).is_lagging() {
            self.apply_backlog(index, effects);
        }
    }

    pub fn lag_member(&mut self, index: MemberIndex, lag: Lag, now: Now) -> Result<(), String> {
        if self.member(index).role == Role::Leader {
            return Err("is the leader, which cannot lag; choose a follower".into());
        }
        self.keep_copy(index);
        let member = &mut self.members[index.0];
        member.backlog.set_lag(Some(lag), member.id);
        member.backlog.reschedule(now);
        Ok(())
    }

    /// Ends the lag. An isolated member catches up when it rejoins.
    pub fn catch_up_member(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        let member = &mut self.members[index.0];
        member.backlog.set_lag(None, member.id);
        if !member.is_isolated() {
            self.apply_backlog(index, effects);
        }
    }

    pub fn plan_election(&mut self, election: Election) {
        self.the_ensemble_mut().next_election = election;
    }

    pub fn elect_member(
        &mut self,
        index: MemberIndex,
        effects: &mut impl Effects,
    ) -> Result<(), String> {
        if !self.can_lead(index) {
            return Err("cannot lead, since it is stopped, is isolated or has no vote".into());
        }
        if !self.is_quorum(|index| self.member(index).is_reachable()) {
            return Err("cannot lead, since too many voters are stopped or isolated".into());
        }
        self.the_ensemble_mut().next_election.winner = Some(self.member(index).id);
        self.depose_leader(effects);
        Ok(())
    }

    /// The leader steps down, and may win again.
    pub fn depose_leader(&mut self, effects: &mut impl Effects) {
        if let Some(leader) = self.the_ensemble().leader {
            self.stop_serving(leader, Role::Looking, "the leader has stepped down", effects);
        }
    }
}

//! What a member without a leader concludes from the others' answers.
//!
//! When it asks for an election matters only to how soon there is a leader, and to which one.
//! Its [`Floor`] matters to safety.

use std::collections::BTreeMap;

use crate::identity::Floor;
use crate::net::Status;
use crate::types::{LogId, MemberId, Voters};

/// The statuses of the members that have answered, with the one that has asked.
pub(super) struct Poll {
    pub own_id: MemberId,
    pub statuses: BTreeMap<MemberId, Status>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Chance {
    /// Too few members are looking, or this one could not get their votes.
    None,
    /// It could win, but another member should, or some have a leader.
    Outranked,
    /// It has the longest log, and among equals the highest id, like the winner in Apache.
    Best,
}

impl Poll {
    pub fn own(&self) -> &Status {
        &self.statuses[&self.own_id]
    }

    /// Whether none of them has ever met a leader.
    pub fn is_unfounded(&self) -> bool {
        self.is_unseeded() && self.has_no_log()
    }

    /// Whether none of them has a log or knows of one, so that a leader would found an ensemble.
    pub fn has_no_log(&self) -> bool {
        self.statuses.values().all(|status| known_last(status).is_none())
    }

    /// Whether, as far as they know, the ensemble has no data yet.
    pub fn is_unseeded(&self) -> bool {
        self.statuses.values().all(|status| status.cluster.is_none())
    }

    /// That of the member with the latest log.
    pub fn latest(&self) -> &Status {
        self.statuses.values().max_by_key(|status| status.last).expect("it has its own")
    }

    pub fn has_all(&self, voters: &Voters) -> bool {
        voters.ids().all(|id| self.statuses.contains_key(&id))
    }

    pub fn has_quorum(&self) -> bool {
        self.own().voters.is_quorum(|id| self.statuses.contains_key(&id))
    }

    /// Whether a later log than its own makes it the only voter. It may then have changed the
    /// voters with none of these as a witness.
    pub fn has_voted_alone(&self) -> bool {
        let latest = self.latest();
        latest.last > self.own().last && latest.voters.0.last() == Some(&[self.own_id].into())
    }

    /// `None` if a quorum that it was once a part of may have no member among those who remember.
    pub fn floor(&self) -> Option<Floor> {
        if self.is_unfounded() {
            let agrees =
                |id| self.statuses.get(&id).is_some_and(|it| it.voters == self.own().voters);
            return self.own().voters.is_quorum(agrees).then(Floor::default);
        }
        let term = |status: &Status| status.term.max(status.floor.map_or(0, |floor| floor.term));
        let (term, voters) = (self.statuses.values().map(term).max()?, &self.latest().voters);
        if self.has_voted_alone() {
            return None;
        }
        let remembers = |id| self.statuses.get(&id).is_some_and(|status| status.floor.is_some());
        // The leader may yet commit an entry that only it and this member had.
        let leads = |id| self.statuses.get(&id).is_some_and(|it| it.is_leading && it.term == term);
        let has_leader = voters.ids().any(leads);
        let has_witnesses = !voters.is_any_majority(|id| !remembers(id));
        // No voter would ever reach an entry that only a member without a vote has.
        let counts = |id, it: &Status| !has_witnesses || voters.contains(id) || it.is_leading;
        let counted = self.statuses.iter().filter(|(id, it)| counts(**id, it));
        let last = counted.filter_map(|(_, it)| known_last(it)).max();
        // With all of them here, there is no more to be learned.
        (self.has_all(voters) || (has_leader && has_witnesses)).then_some(Floor { term, last })
    }

    pub fn chance(&self) -> Chance {
        let own = self.own();
        let would_vote = |id| {
            self.statuses
                .get(&id)
                .is_some_and(|it| it.is_looking && it.floor.is_some() && known_last(it) <= own.last)
        };
        if !would_vote(self.own_id) || !own.voters.is_quorum(would_vote) {
            return Chance::None;
        }
        if !own.voters.contains(self.own_id) {
            // Those who lack the entry that takes its vote still need that vote, and cannot get it.
            // It must win once, so that openraft gives them the entry.
            let is_behind = |it: &Status| it.last.is_some() && it.last < own.last;
            let needs_it = |it: &Status| is_behind(it) && it.voters.contains(self.own_id);
            let is_needed = self.statuses.values().any(needs_it);
            return if is_needed { Chance::Outranked } else { Chance::None };
        }
        // The first leader gives the ensemble its data.
        let data = |status: &Status| if self.is_unseeded() { status.imported.zxid } else { 0 };
        let mut voters = self.statuses.iter().filter(|(id, _)| own.voters.contains(**id));
        if voters.clone().any(|(_, other)| data(other) > data(own) && other.last >= own.last) {
            return Chance::None;
        }
        let rank = |id, status: &Status| (status.last, data(status), id);
        match voters.any(|(id, it)| !it.is_looking || rank(*id, it) > rank(self.own_id, own)) {
            true => Chance::Outranked,
            false => Chance::Best,
        }
    }
}

fn known_last(status: &Status) -> Option<LogId> {
    status.last.max(status.floor.and_then(|floor| floor.last))
}

#[cfg(test)]
mod tests {
    use openraft::testing::log_id;

    use super::*;
    use crate::types::{Imported, Types};

    fn empty(size: u64) -> Status {
        Status { is_looking: true, voters: Voters(vec![(1..=size).collect()]), ..Status::default() }
    }

    fn with_log(size: u64, term: u64, index: u64) -> Status {
        let (last, floor) = (Some(log_id::<Types>(term, 0, index)), Some(Floor::default()));
        Status { cluster: Some(7), term, last, floor, ..empty(size) }
    }

    fn poll<const N: usize>(own_id: MemberId, statuses: [(MemberId, Status); N]) -> Poll {
        Poll { own_id, statuses: statuses.into() }
    }

    #[test]
    fn a_majority_of_empty_members_may_found_an_ensemble() {
        assert_eq!(poll(1, [(1, empty(3))]).floor(), None);
        assert_eq!(poll(1, [(1, empty(3)), (2, empty(3))]).floor(), Some(Floor::default()));
        assert_eq!(poll(1, [(1, empty(3)), (2, empty(2))]).floor(), None);
    }

    #[test]
    fn a_wiped_member_waits_for_the_one_that_may_have_more() {
        let (stale, latest) = (with_log(3, 1, 5), with_log(3, 2, 9));
        assert_eq!(poll(1, [(1, empty(3)), (2, stale.clone())]).floor(), None);
        let floor = poll(1, [(1, empty(3)), (2, stale.clone()), (3, latest.clone())]).floor();
        assert_eq!(floor, Some(Floor { term: 2, last: latest.last }));

        let wiped = Status { floor, ..empty(3) };
        assert_eq!(poll(2, [(1, wiped.clone()), (2, stale)]).chance(), Chance::None);
        assert_eq!(poll(3, [(1, wiped), (3, latest)]).chance(), Chance::Best);
    }

    #[test]
    fn one_wiped_member_is_no_witness_for_another() {
        let leader = Status { is_leading: true, ..with_log(5, 1, 5) };
        let some = [(1, empty(5)), (2, empty(5)), (3, with_log(5, 1, 5)), (4, leader)];
        let mut poll = poll(1, some);
        assert_eq!(poll.floor(), None);
        poll.statuses.insert(5, with_log(5, 1, 6));
        assert_eq!(poll.floor().unwrap().last.unwrap().index, 6);
    }

    #[test]
    fn a_wiped_member_must_hear_from_the_leader_or_from_all() {
        let follower = || with_log(5, 1, 5);
        let mut poll = poll(1, [(1, empty(5)), (2, follower()), (3, follower()), (4, follower())]);
        assert_eq!(poll.floor(), None);
        // One that has removed itself has begun an election.
        poll.statuses.insert(6, Status { is_leading: true, ..follower() });
        assert_eq!(poll.floor(), None);
        poll.statuses.insert(4, Status { is_leading: true, ..with_log(5, 1, 6) });
        assert_eq!(poll.floor().unwrap().last.unwrap().index, 6);
    }

    #[test]
    fn a_log_from_when_the_wiped_member_voted_alone_tells_it_nothing() {
        assert_eq!(poll(1, [(1, empty(5)), (2, with_log(1, 1, 5))]).floor(), None);
        let copied = Status { floor: None, ..with_log(1, 1, 5) };
        assert!(poll(1, [(1, copied), (2, with_log(1, 1, 5))]).floor().is_some());
    }

    #[test]
    fn an_entry_that_no_voter_has_counts_only_if_its_leader_may_yet_commit_it() {
        let (voter, removed) = (with_log(2, 1, 5), with_log(2, 1, 6));
        let mut poll = poll(1, [(1, empty(3)), (2, voter.clone()), (3, removed.clone())]);
        assert_eq!(poll.floor().unwrap().last, voter.last);
        poll.statuses.insert(3, Status { is_leading: true, ..removed.clone() });
        assert_eq!(poll.floor().unwrap().last, removed.last);
    }

    #[test]
    fn the_longest_log_wins_and_then_the_highest_id() {
        let level = [(1, with_log(3, 1, 5)), (2, with_log(3, 1, 5))];
        assert_eq!(poll(1, level.clone()).chance(), Chance::Outranked);
        assert_eq!(poll(2, level).chance(), Chance::Best);
        let ahead = [(1, with_log(3, 1, 6)), (2, with_log(3, 1, 5))];
        assert_eq!(poll(1, ahead.clone()).chance(), Chance::Best);
        assert_eq!(poll(2, ahead).chance(), Chance::None);
    }

    #[test]
    fn a_removed_member_stands_only_while_others_still_count_its_vote() {
        let joint = Status { voters: Voters(vec![[1, 2].into(), [2].into()]), ..with_log(2, 1, 5) };
        let after = Status { voters: Voters(vec![[2].into()]), ..with_log(2, 1, 6) };
        let halfway = [(1, after.clone()), (2, joint)];
        assert_eq!(poll(2, halfway.clone()).chance(), Chance::None);
        assert_eq!(poll(1, halfway).chance(), Chance::Outranked);
        assert_eq!(poll(1, [(1, after.clone()), (2, after)]).chance(), Chance::None);
    }

    #[test]
    fn only_the_member_with_the_latest_data_leads_first() {
        let ready = Status { floor: Some(Floor::default()), ..empty(3) };
        let with_data =
            Status { imported: Imported { zxid: 9, ..Default::default() }, ..ready.clone() };
        let all = [(1, with_data), (2, ready.clone()), (3, ready)];
        assert_eq!(poll(1, all.clone()).chance(), Chance::Best);
        assert_eq!(poll(3, all).chance(), Chance::None);
    }
}

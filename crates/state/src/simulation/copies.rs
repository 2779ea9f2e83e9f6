//! The older copies of the database that members keep, and the limit on all that trailing costs.
//!
//! A copy starts out sharing its memory with the leader. It shares less with each node that the
//! leader changes, and with each transaction that the member applies by itself.

use crate::effects::Effects;
use crate::ids::MemberIndex;
use crate::member::{DatabaseCopy, Role};
use crate::state::State;

/// Of one member.
const BACKLOG_TRANSACTIONS_MAX: usize = 100_000;
/// Of all members together: their backlogs, and what their copies do not share with the leader.
const TRAILING_BYTES_MAX: usize = 128 << 20;
/// A member that has applied this much exchanges its copy for one that shares the leader's memory.
const APPLIED_BYTES_MAX: usize = 1 << 20;

impl State {
    /// Gives a member its own copy of all that is committed.
    pub(super) fn copy_leader(&mut self, index: MemberIndex) {
        let copy = self.copy_of_last_transaction();
        let member = &mut self.members[index.0];
        (member.copy, member.backlog.missing) = (Some(copy), 0);
        member.backlog.discard();
    }

    /// Lets a member keep what it shows now, whatever is committed from here on.
    pub(super) fn keep_copy(&mut self, index: MemberIndex) {
        self.members[index.0].copy.get_or_insert_with(|| DatabaseCopy::of(&self.leader.database));
    }

    /// Until an epoch's first transaction only the leader shows that epoch, so the others keep theirs.
    pub(super) fn drop_needless_copy(&mut self, index: MemberIndex) {
        let (member, zxid) = (&self.members[index.0], self.zxid());
        if member.keeps_up() && (member.role == Role::Leader || self.view(index).zxid == zxid) {
            self.members[index.0].copy = None;
            self.members[index.0].backlog.discard();
        }
    }

    /// Follows each transaction that a member applies. A member that always trails is never level
    /// with the leader, so its next copy is made now and used when the member gets that far.
    pub(super) fn renew_copy(&mut self, index: MemberIndex) {
        let member = self.member(index);
        let is_due =
            member.copy.as_ref().is_some_and(|copy| copy.applied_bytes > APPLIED_BYTES_MAX);
        if is_due && member.backlog.next_copy.is_none() {
            self.members[index.0].backlog.next_copy = Some(self.copy_of_last_transaction());
        }
        let zxid = self.view(index).zxid;
        let member = &mut self.members[index.0];
        if let Some(next) = member.backlog.next_copy.take_if(|next| next.database.zxid == zxid) {
            member.copy = Some(next);
        }
    }

    fn copy_of_last_transaction(&self) -> Box<DatabaseCopy> {
        let mut copy = DatabaseCopy::of(self.database());
        copy.database.zxid = self.the_ensemble().last_transaction;
        copy
    }

    /// Brings the members back within the limits, starting with the one that costs most.
    pub(crate) fn limit_trailing(&mut self, effects: &mut impl Effects) {
        for index in self.member_indexes() {
            if self.member(index).backlog.len() > BACKLOG_TRANSACTIONS_MAX {
                self.stop_trailing(index, effects);
            }
        }
        loop {
            let costs = self.member_indexes().map(|index| (self.trailing_bytes(index), index));
            let (total, costliest) = costs.fold((0, None), |(total, costliest), cost| {
                (total + cost.0, costliest.max(Some(cost)))
            });
            match costliest {
                Some((_, index)) if total > TRAILING_BYTES_MAX => {
                    self.stop_trailing(index, effects);
                }
                _ => return,
            }
        }
    }

    fn trailing_bytes(&self, index: MemberIndex) -> usize {
        let member = self.member(index);
        // One that has overflowed is about to drop out, and is counted again then.
        let copy = member.copy.as_ref().filter(|_| !member.backlog.has_overflowed);
        copy.map_or(0, |copy| copy.own_bytes(self.database()) + member.backlog.bytes())
    }

    /// Frees the memory that a member holds because it is behind. Its lag, if it has one, goes on.
    #[cold]
    pub fn stop_trailing(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        let (zxid, shows_old_tree) =
            (self.view(index).zxid, self.the_ensemble().settings.read_only_mode);
        let member = &mut self.members[index.0];
        if member.role.has_leader() && member.is_isolated() {
            member.backlog.discard();
            member.backlog.has_overflowed = true;
        } else if member.role.has_leader() {
            self.apply_backlog(index, effects);
            self.copy_leader(index);
            self.drop_needless_copy(index);
        } else if shows_old_tree {
            member.clients.disconnect_all("its member was too far behind", effects);
            self.copy_leader(index);
        } else {
            // Nobody will read its tree, but its zxid counts in an election.
            let mut copy = DatabaseCopy::of(&self.leader.database);
            copy.database.zxid = zxid;
            member.copy = Some(copy);
        }
        self.leader.database.acls.sweep();
    }
}

//! The leader keeps openraft's members in line with its settings, or with the last reconfig.
//!
//! It goes by the state and not by events, so the next leader finishes what this one began.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use openraft::ChangeMembers;
use tokio::time::{sleep, timeout};

use crate::member::Member;
use crate::net::{Dialer, is_wildcard};
use crate::types::{Address, MemberId, Voters};

/// Lets the followers learn that the change is committed, and answer the client that asked for it.
const STEP_DOWN_DELAY: Duration = Duration::from_millis(100);
/// A member that asks for a leader does so several times in this time.
const UNLISTED_PATIENCE: Duration = Duration::from_secs(10);

/// Returns once the leader has no vote.
pub(super) async fn keep_membership(member: &Member, follows: impl Fn(MemberId) -> bool) {
    let mut applied = member.applied.clone();
    while applied.borrow_and_update().voters.contains(member.id()) {
        let has_changed = match next_change(member, &follows) {
            Some(change) => member.raft.change_membership(change, true).await.is_ok(),
            None => false,
        };
        if !has_changed {
            _ = timeout(member.settings.ping_interval(), applied.changed()).await;
        }
    }
    sleep(STEP_DOWN_DELAY).await;
}

fn next_change(
    member: &Member,
    follows: impl Fn(MemberId) -> bool,
) -> Option<ChangeMembers<MemberId, Address>> {
    let (present, (wanted, _)) = (member.raft_membership(), member.host.membership());
    let mut unlisted = member.unlisted.lock();
    unlisted.retain(|_, (_, when)| when.elapsed() < UNLISTED_PATIENCE);
    let mut nodes: BTreeMap<_, _> = unlisted.iter().map(|(id, it)| (*id, it.0.clone())).collect();
    for (id, spec) in &wanted.servers {
        let (id, address) = (MemberId::from(*id), Dialer::address_of(&spec.peer_addresses[0]));
        let node = match present.get_node(&id) {
            _ if !wanted.is_from_reconfig() => Address::new(),
            node if is_wildcard(&address) => node.cloned().unwrap_or_default(),
            // Each member may have a way of its own to one that has not moved.
            Some(node)
                if node.is_empty()
                    && member.dialer.configured_address(id).is_none_or(|it| it == address) =>
            {
                Address::new()
            }
            _ => address,
        };
        nodes.insert(id, node);
    }

    let new = nodes.iter().filter(|(id, node)| present.get_node(id) != Some(node));
    let new: BTreeMap<_, _> = new.map(|(id, node)| (*id, node.clone())).collect();
    if !new.is_empty() {
        return Some(ChangeMembers::SetNodes(new));
    }
    let voters: BTreeSet<_> = wanted.voters().map(MemberId::from).collect();
    let wanted_voters = Voters(vec![voters.clone()]);
    if *present.get_joint_config() != wanted_voters.0 {
        return wanted_voters
            .is_quorum(&follows)
            .then_some(ChangeMembers::ReplaceAllVoters(voters));
    }
    // As in Apache, one that has been removed serves on until it stops.
    let gone = present.nodes().map(|(id, _)| *id);
    let gone: BTreeSet<_> = gone.filter(|id| !nodes.contains_key(id) && !follows(*id)).collect();
    (!gone.is_empty()).then_some(ChangeMembers::RemoveNodes(gone))
}

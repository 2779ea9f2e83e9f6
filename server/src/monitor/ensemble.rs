//! What a member of an ensemble tells of its role and its peers.

use zoolet_state::{PeerAddress, Role};

use super::about::has_prometheus_form;
use crate::engine::{EnsembleReport, Report};

pub(super) const NOT_SERVING: &str = "This ZooKeeper instance is not currently serving requests";

/// `None` while the member does not serve.
pub(super) fn mode(role: Role) -> Option<&'static str> {
    Some(match role {
        Role::Standalone => "standalone",
        Role::Leader => "leader",
        Role::Follower => "follower",
        Role::Observer => "observer",
        Role::ReadOnly => "read-only",
        _ => return None,
    })
}

/// The figures of `mntr` that are words.
pub(super) fn states(report: Report<'_>) -> Vec<(&'static str, &'static str)> {
    let role = report.role();
    let peer_state = match role {
        Role::Standalone => None,
        Role::Leader => Some("leading - broadcast"),
        Role::Follower => Some("following - broadcast"),
        Role::Observer => Some("observing - broadcast"),
        _ => Some("looking - election"),
    };
    let server_state = ("server_state", mode(role).unwrap_or_default());
    [server_state].into_iter().chain(peer_state.map(|state| ("peer_state", state))).collect()
}

/// Each with its name and its help text.
pub(super) fn gauges(report: Report<'_>) -> Vec<(&'static str, &'static str, i64)> {
    let Some(ensemble) = report.ensemble().filter(|it| it.role.has_leader()) else {
        return Vec::new();
    };
    let EnsembleReport { membership, learners, proposal_bytes: [last, min, max], .. } = &ensemble;
    let count = |wanted: &dyn Fn(u8, Role) -> bool| {
        learners.iter().filter(|(id, role)| wanted(*id, *role)).count() as i64
    };
    let mut gauges = vec![("quorum_size", "Members that vote", membership.voter_count() as i64)];
    match (ensemble.role, ensemble.leader_id) {
        (Role::Observer, Some(id)) => {
            gauges.push(("observer_master_id", "Whom it follows", id.into()))
        }
        #[rustfmt::skip]
        (Role::Leader, _) => gauges.extend([
            ("learners", "Members that follow or observe", learners.len() as i64),
            ("synced_followers", "Members that follow", count(&|_, role| role == Role::Follower)),
            ("synced_non_voting_followers", "Followers that a reconfig has removed", count(&|id, role| role == Role::Follower && !membership.is_voter(id))),
            ("synced_observers", "Members that observe", count(&|_, role| role == Role::Observer)),
            ("pending_syncs", "Zero, as no sync waits at the leader alone", 0),
            ("leader_uptime", "Time since the election, in ms", ensemble.leader_uptime_ms),
            ("last_proposal_size", "Bytes in the latest transaction", *last),
            ("min_proposal_size", "Bytes in the epoch's smallest transaction", *min),
            ("max_proposal_size", "Bytes in the epoch's largest transaction", *max),
        ]),
        // The default provider leaves out a gauge that has no value.
        _ if has_prometheus_form(report) => {
            gauges.push(("synced_observers", "Members that observe", 0))
        }
        _ => {}
    }
    gauges
}

/// What `conf` adds for a member.
pub(super) fn conf(report: Report<'_>) -> String {
    let Some(EnsembleReport { role, membership, spec, .. }) = report.ensemble() else {
        return String::new();
    };
    let (init_limit, sync_limit) = report.config().ensemble.limits();
    let PeerAddress { election_port, quorum_port, .. } = spec.peer_addresses[0];
    let settings = format!(
        "initLimit={init_limit}\nsyncLimit={sync_limit}\nelectionAlg=3\n\
         electionPort={election_port}\nquorumPort={quorum_port}\npeerType={}\n",
        u8::from(role == Role::Observer),
    );
    match role {
        Role::ReadOnly => settings,
        _ => format!("{settings}membership: \n{membership}"),
    }
}

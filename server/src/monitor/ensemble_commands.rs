//! The AdminServer's commands about an ensemble. Each also has an answer for a server that is in none.

use serde_json::{Value, json};
use zoolet_state::{PeerAddress, PeerType, Role, ServerSpec, bracketed};

use crate::engine::{EnsembleReport, Report};

pub(super) fn leader(report: Report<'_>) -> Value {
    let Some(EnsembleReport { role, membership, leader_id: Some(id), .. }) = report.ensemble()
    else {
        return json!({"error": "server is not initialized"});
    };
    let host = membership.servers.get(&id).map_or("", |spec| &spec.peer_addresses[0].host);
    json!({"is_leader": role == Role::Leader, "leader_id": id, "leader_ip": host})
}

pub(super) fn observers(report: Report<'_>) -> Value {
    let learners = report.ensemble().into_iter().flat_map(|ensemble| ensemble.learners);
    // The packets between members are not counted.
    let observers = learners.filter(|(_, role)| *role == Role::Observer).map(|(id, _)| {
        json!({
            "sid": id, "remote_socket_address": "", "established": 0, "last_zxid": 0, "requests": 0,
            "packets_received": 0, "packets_sent": 0, "queued_packets": 0, "queued_packets_size": 0,
        })
    });
    let observers: Vec<_> = observers.collect();
    json!({"synced_observers": observers.len(), "observers": observers})
}

pub(super) fn voting_view(report: Report<'_>) -> Value {
    let servers = with_leader(report).into_iter().flat_map(|ensemble| ensemble.membership.servers);
    let voters = servers.filter(|(_, spec)| spec.peer_type == PeerType::Participant);
    let voters = voters.map(|(id, spec)| {
        let described = json!({
            "server_addresses": addresses(&spec, |peer| peer.quorum_port),
            "election_addresses": addresses(&spec, |peer| peer.election_port),
            "client_address": spec.client.as_ref().map(ToString::to_string),
            "learner_type": "participant",
        });
        (id.to_string(), described)
    });
    json!({"current_config": Value::from_iter(voters)})
}

pub(super) fn zab_state(report: Report<'_>) -> Value {
    let Some(EnsembleReport { id, role, membership, spec, .. }) = with_leader(report) else {
        return json!({"voting": false, "zabstate": ""});
    };
    let zxid = report.figures().zxid;
    json!({
        "myid": id,
        "is_leader": role == Role::Leader,
        "voting": membership.is_voter(id),
        "zabstate": "broadcast",
        "last_zxid": zxid.to_string(),
        "zab_epoch": zxid.0 >> 32,
        "zab_counter": zxid.0 as u32,
        "client_address": spec.client.as_ref().map(ToString::to_string),
        "quorum_address": address_set(&spec, |peer| peer.quorum_port),
        "election_address": address_set(&spec, |peer| peer.election_port),
    })
}

fn with_leader(report: Report<'_>) -> Option<EnsembleReport> {
    report.ensemble().filter(|ensemble| ensemble.role.has_leader())
}

fn addresses(spec: &ServerSpec, port: fn(&PeerAddress) -> u16) -> Vec<String> {
    spec.peer_addresses
        .iter()
        .map(|peer| format!("{}:{}", bracketed(&peer.host), port(peer)))
        .collect()
}

/// Apache shows every getter of the object that holds the addresses.
fn address_set(spec: &ServerSpec, port: fn(&PeerAddress) -> u16) -> Value {
    let (all, peers) = (addresses(spec, port), &spec.peer_addresses);
    let ports: Vec<_> = peers.iter().map(port).collect();
    json!({
        "all_addresses": all,
        "all_reachable_addresses": all,
        "all_reachable_addresses_or_all": all,
        "all_host_strings": peers.iter().map(|peer| &peer.host).collect::<Vec<_>>(),
        "all_ports": ports,
        "wildcard_addresses": ports.iter().map(|port| format!("0.0.0.0:{port}")).collect::<Vec<_>>(),
        "empty": false,
        "one": all[0],
        "reachable_address": all[0],
        "reachable_or_one": all[0],
    })
}

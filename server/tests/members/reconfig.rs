//! Changing who the real members are.

use zoolet::Role;
use zoolet_protocol::Request;
use zoolet_test_support::Client;
use zoolet_test_support::requests::create;

use crate::support::{Ensemble, SUPER_DIGEST, until};

fn reconfigurable() -> Ensemble {
    Ensemble::formed(&format!(
        "reconfigEnabled=true\nstandaloneEnabled=false\n\
         DigestAuthenticationProvider.superDigest={SUPER_DIGEST}"
    ))
}

fn reconfig(client: &mut Client, joining: &str, leaving: &str) {
    let [joining, leaving] = [joining, leaving].map(|it| (!it.is_empty()).then_some(it.into()));
    // The leader counts a member from a moment after that one serves.
    let request = Request::Reconfig { joining, leaving, members: None, config_id: -1 };
    match until("the new members are in touch", || {
        Some(client.outcome(&request)).filter(|it| *it != zoolet::ErrorCode::NEW_CONFIG_NO_QUORUM)
    }) {
        zoolet::ErrorCode::OK => {}
        error => panic!("{error:?}"),
    }
}

#[test]
fn the_members_after_a_reconfig_are_a_quorum_at_once_and_after_a_restart() {
    let mut ensemble = reconfigurable();
    ensemble.listed.push(4);
    ensemble.start([4]);
    let mut admin = ensemble.connect_as_root(4);
    admin.ok(&create("/kept", b""));
    reconfig(&mut admin, &ensemble.line(4), "1,2");

    // Member 3 is no majority of 1, 2 and 3, which are all that its settings list.
    ensemble.stop([1, 2, 3, 4]);
    ensemble.launch([4]);
    ensemble.listed.pop();
    ensemble.start([3]);
    let mut client = ensemble.connect(3);
    client.ok(&create("/kept/after", b""));
    let config = String::from_utf8(client.node("/zookeeper/config").unwrap().0).unwrap();
    let servers: Vec<_> = config.lines().filter_map(|line| line.split_once('=')).collect();
    assert_eq!(Vec::from_iter(servers.iter().map(|it| it.0)), ["server.3", "server.4", "version"]);
}

#[test]
fn a_leader_that_is_removed_answers_and_then_follows() {
    let ensemble = reconfigurable();
    let leader = ensemble.leader();
    reconfig(&mut ensemble.connect_as_root(leader), "", &leader.to_string());
    until("it follows", || (ensemble.role(leader) == Role::Follower).then_some(()));
    assert_ne!(ensemble.leader(), leader);
    ensemble.connect(leader).ok(&create("/through-it", b""));
}

#[test]
fn a_rolling_restart_with_more_lines_adds_voters() {
    let mut ensemble = Ensemble::formed("");
    ensemble.connect(1).ok(&create("/kept", b""));
    ensemble.listed = vec![1, 2, 3, 4, 5];
    for id in [1, 2, 3] {
        ensemble.stop([id]);
        ensemble.start([id]);
    }
    ensemble.start([4, 5]);
    // The leader has changed the voters by the time that it takes a write from each.
    for id in [4, 5] {
        ensemble.connect(id).ok(&create(&format!("/kept/{id}"), b""));
    }

    ensemble.stop([1, 2]);
    ensemble.leader();
    assert_eq!(ensemble.connect(5).children("/kept"), ["4", "5"]);
}

//! Changing who the real members are.

use std::fs;

use zoolet::Role;
use zoolet_protocol::Request;
use zoolet_test_support::Client;
use zoolet_test_support::requests::create;

use crate::process::Process;
use crate::support::{Ensemble, SUPER_DIGEST, until};

fn settings() -> String {
    format!(
        "reconfigEnabled=true\nstandaloneEnabled=false\n\
         DigestAuthenticationProvider.superDigest={SUPER_DIGEST}"
    )
}

fn reconfigurable() -> Ensemble {
    Ensemble::formed(&settings())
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

#[test]
fn a_line_that_could_not_be_read_back_is_refused() {
    let ensemble = reconfigurable();
    let joining = Some("server.4=127.0.0.1:1:2:observer;local\nhost:3".into());
    let request = Request::Reconfig { joining, leaving: None, members: None, config_id: -1 };
    assert_eq!(ensemble.connect_as_root(1).outcome(&request), zoolet::ErrorCode::BAD_ARGUMENTS);
}

#[test]
fn one_member_grows_to_three_and_a_wiped_one_finds_those_that_it_does_not_list() {
    let mut ensemble = Ensemble::new(1, &settings());
    ensemble.start([1]);
    let mut admin = ensemble.connect_as_root(1);
    admin.ok(&create("/kept", b""));
    for id in [2, 3] {
        ensemble.listed.push(id);
        ensemble.start([id]);
        reconfig(&mut admin, &ensemble.line(id), "");
    }

    ensemble.stop([2]);
    ensemble.wipe(2);
    ensemble.listed = vec![1, 2];
    ensemble.start([2]);
    ensemble.stop([1]);
    assert!(ensemble.connect(2).node("/kept").is_some());
}

#[test]
fn a_member_that_was_moved_while_it_was_down_learns_where_to_listen() {
    let mut ensemble = reconfigurable();
    ensemble.stop([1]);
    let (old, new) = (ensemble.quorum_port(1), ensemble.quorum_port(7));
    let line = format!("server.1=127.0.0.1:{new}:{};127.0.0.1:{}", new + 1, old + 2);
    reconfig(&mut ensemble.connect_as_root(ensemble.leader()), &line, "");

    ensemble.start([1]);
    ensemble.connect(1).ok(&create("/through-it", b""));
}

#[test]
fn a_stranger_hears_that_it_has_no_access_before_it_hears_of_a_limit() {
    let ensemble = reconfigurable();
    let joining = Some("server.999=127.0.0.1:1:2:observer;3".into());
    let request = Request::Reconfig { joining, leaving: None, members: None, config_id: -1 };
    assert_eq!(ensemble.connect(1).outcome(&request), zoolet::ErrorCode::NO_AUTH);
    assert_eq!(ensemble.connect_as_root(1).outcome(&request), zoolet::ErrorCode::BAD_ARGUMENTS);
}

#[test]
fn the_first_member_forms_no_second_ensemble_when_it_has_lost_its_data() {
    let mut ensemble = Ensemble::new(1, &settings());
    ensemble.start([1]);
    let mut admin = ensemble.connect_as_root(1);
    admin.ok(&create("/kept", b""));
    for id in [2, 3] {
        ensemble.listed.push(id);
        ensemble.start([id]);
        reconfig(&mut admin, &ensemble.line(id), "");
    }
    let saved = ensemble.directory(1).join("zoolet-reconfig");
    until("it is saved", || fs::read_to_string(&saved).ok().filter(|it| it.contains("server.3")));

    ensemble.stop([1]);
    ensemble.wipe(1);
    ensemble.listed = vec![1];
    ensemble.start([1]);
    assert!(ensemble.connect(1).node("/kept").is_some());
}

#[test]
fn a_wiped_member_finds_the_voters_that_its_settings_call_observers() {
    let mut ensemble = Ensemble::new(4, &settings());
    ensemble.observers = vec![3, 4];
    ensemble.start([1, 2, 3, 4]);
    let mut admin = ensemble.connect_as_root(2);
    admin.ok(&create("/kept", b""));
    let observers = std::mem::take(&mut ensemble.observers);
    reconfig(&mut admin, &[3, 4].map(|id| ensemble.line(id)).join(","), "");
    for id in [3, 4] {
        until("it votes", || (ensemble.role(id) == Role::Follower).then_some(()));
    }

    let saved = ensemble.directory(1).join("zoolet-reconfig");
    until("it is saved", || saved.exists().then_some(()));
    ensemble.observers = observers;

    // It learns of them from member 2.
    ensemble.stop([1]);
    ensemble.wipe(1);
    fs::remove_file(&saved).unwrap();
    ensemble.start([1]);
    assert!(ensemble.connect(1).node("/kept").is_some());

    // Once that has left, only its own file names them.
    reconfig(&mut ensemble.connect_as_root(ensemble.leader()), "", "2");
    until("it is saved", || fs::read_to_string(&saved).ok().filter(|it| !it.contains("server.2")));
    ensemble.stop([1, 2]);
    ensemble.wipe(1);
    ensemble.start([1]);
    assert!(ensemble.connect(1).node("/kept").is_some());
}

#[test]
fn a_stale_answer_does_not_make_a_wiped_member_forget_the_saved_voters() {
    let mut ensemble = Ensemble::new(5, &settings());
    ensemble.observers = vec![4, 5];
    ensemble.start([1, 2, 3, 4, 5]);
    ensemble.stop([2]);
    let mut admin = ensemble.connect_as_root(ensemble.leader());
    admin.ok(&create("/kept", b""));
    let observers = std::mem::take(&mut ensemble.observers);
    reconfig(&mut admin, &[4, 5].map(|id| ensemble.line(id)).join(","), "2,3");
    ensemble.observers = observers;
    let saved = ensemble.directory(1).join("zoolet-reconfig");
    until("it is saved", || saved.exists().then_some(()));
    ensemble.stop([1, 3, 4, 5]);
    ensemble.wipe(1);

    ensemble.launch([2]);
    let wiped = Process::start(&ensemble, 1);
    wiped.wait_for_log("it must hear from more of the others");
    ensemble.stop([2]);
    ensemble.launch([4, 5]);
    assert!(wiped.connect().node("/kept").is_some());
}

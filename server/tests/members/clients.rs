//! What clients see of real members.

use zoolet::{ErrorCode, Role};
use zoolet_protocol::{
    Acl, ConnectRequest, CreateMode, EventType, OpCode, Perms, Request, Response,
};
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use crate::support::{Ensemble, sync, until};

#[test]
fn a_read_among_pipelined_writes_sees_just_those_before_it() {
    let ensemble = Ensemble::formed("");
    let mut client = ensemble.connect(1);
    client.ok(&create("/n", b""));
    for value in 0..200_u8 {
        client.send(&set_data("/n", &[value])).unwrap();
        if value % 7 == 0 {
            client.send(&get_data("/n", false)).unwrap();
        }
    }
    for value in 0..200_u8 {
        let written = client.reply().unwrap();
        let Ok(Response::Stat { stat }) = written.response(OpCode::SET_DATA) else { panic!() };
        assert_eq!(stat.version, i32::from(value) + 1);
        if value % 7 == 0 {
            let read = client.reply().unwrap();
            let Ok(Response::Data { data, .. }) = read.response(OpCode::GET_DATA) else { panic!() };
            assert_eq!(data.as_deref(), Some([value].as_slice()));
        }
    }
}

#[test]
fn a_session_outlives_its_leader_with_its_ephemerals() {
    let mut ensemble = Ensemble::formed("");
    let leader = ensemble.leader();
    let mut client = ensemble.connect(leader);
    client.ok(&create_as("/e", b"", CreateMode::EPHEMERAL));
    let before = client.node("/e").unwrap().1.czxid;

    ensemble.stop([leader]);
    let other = leader % 3 + 1;
    let mut moved = until("it resumes", || client.resume(ensemble.member(other).address()).ok());
    assert_eq!(moved.session, client.session);
    assert!(moved.node("/e").is_some());
    moved.ok(&create("/next", b""));
    assert_eq!(moved.node("/next").unwrap().1.czxid.0 >> 32, (before.0 >> 32) + 1);
}

#[test]
fn the_leader_expires_a_followers_session_only_once_it_is_silent() {
    let ensemble = Ensemble::formed("");
    let follower = ensemble.leader() % 3 + 1;
    let open = || {
        let request = ConnectRequest { timeout_ms: 2000, ..ConnectRequest::default() };
        Client::connect_with(ensemble.member(follower).address(), &request).unwrap()
    };
    let (mut reading, mut silent) = (open(), open());
    reading.ok(&create_as("/reading", b"", CreateMode::EPHEMERAL));
    silent.ok(&create_as("/silent", b"", CreateMode::EPHEMERAL));

    // Only the follower hears these reads.
    until("the silent session expires", || reading.node("/silent").is_none().then_some(()));
    assert!(silent.is_closed());
    sync(&mut reading);
    assert!(reading.node("/reading").is_some());
}

#[test]
fn every_member_judges_a_write_by_its_senders_identities() {
    let ensemble = Ensemble::formed("");
    let mut owner = ensemble.connect_as_root(1);
    let acl = Some(vec![Acl::new(Perms::ALL, "auth", "")]);
    let (path, mode) = (Some("/own".into()), CreateMode::PERSISTENT);
    owner.ok(&Request::Create { path, data: None, acl, mode });
    assert_eq!(ensemble.connect(2).outcome(&set_data("/own", b"other")), ErrorCode::NO_AUTH);
    owner.ok(&set_data("/own", b"mine"));

    for id in 1..=3 {
        let (data, stat) = ensemble.connect_as_root(id).node("/own").unwrap();
        assert_eq!((&*data, stat.version), (b"mine".as_slice(), 1));
    }
}

#[test]
fn members_whose_settings_differ_go_by_the_leaders() {
    let mut ensemble = Ensemble::new(3, "extendedTypesEnabled=true");
    ensemble.start([3, 2]);
    ensemble.settings = "zoolet.maxTreeBytes=1".into();
    ensemble.start([1]);

    let mut client = ensemble.connect(1);
    let (acl, mode) = (Some(vec![Acl::new(Perms::ALL, "world", "anyone")]), CreateMode::TTL);
    client.ok(&Request::CreateTtl {
        path: Some("/t".into()),
        data: None,
        acl,
        mode,
        ttl_ms: 600_000,
    });
    assert_eq!(ensemble.connect(2).node("/t"), client.node("/t"));
}

#[test]
fn the_leader_has_every_member_reap_a_container() {
    let ensemble = Ensemble::new(3, "");
    let servers = [3, 2, 1].map(|id| {
        let config = zoolet::Config::from_file(ensemble.write_settings(id)).unwrap();
        let config = config.java_property("znode.container.checkIntervalMs", "20").unwrap();
        zoolet::Server::with_config(config).unwrap()
    });
    let mut client = until("it serves", || Client::connect(servers[2].address()).ok());
    let Request::Create { path, data, acl, mode } = create_as("/c", b"", CreateMode::CONTAINER)
    else {
        unreachable!()
    };
    client.ok(&Request::CreateContainer { path, data, acl, mode });
    client.ok(&create("/c/child", b""));
    client.ok(&exists("/c", true));
    client.ok(&delete("/c/child"));

    assert_eq!(client.next_event(), (EventType::NODE_DELETED, "/c".into()));
    for server in &servers {
        server.wait_for_no_node("/c", PATIENCE).unwrap();
    }
}

#[test]
fn writes_past_the_limit_on_proposals_wait_and_are_not_lost() {
    let ensemble = Ensemble::formed("");
    let (mut client, large) = (ensemble.connect(1), vec![7; 1_000_000]);
    client.ok(&create("/n", b""));
    for _ in 0..12 {
        client.send(&set_data("/n", &large)).unwrap();
    }
    for _ in 0..12 {
        assert_eq!(client.reply().unwrap().header.error, ErrorCode::OK);
    }
    assert_eq!(ensemble.connect(2).node("/n").unwrap().1.version, 12);
}

#[test]
fn a_member_without_a_quorum_drops_its_clients() {
    let mut ensemble = Ensemble::formed("");
    let mut client = ensemble.connect(3);
    ensemble.stop([1, 2]);
    assert!(client.is_closed());
    assert_eq!(ensemble.role(3), Role::Looking);
    assert!(Client::connect(ensemble.member(3).address()).is_err());

    ensemble.start([1]);
    assert_eq!(client.resume(ensemble.member(1).address()).unwrap().session, client.session);
}

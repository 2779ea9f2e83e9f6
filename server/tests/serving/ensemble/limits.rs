//! What waits behind members that trail is bounded. tests/load/stress measures the memory.

use std::time::Duration;

use zoolet::{Config, Lag, Role, Server};
use zoolet_protocol::{Acl, ConnectRequest, ErrorCode, Perms, Request};
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use super::{address, client, data, three};

const MEGABYTE: usize = 1_000_000;

fn behind(server: &Server) -> Vec<u64> {
    server.members().iter().map(|member| member.behind).collect()
}

/// Creates `count` nodes of a megabyte.
fn plant(writer: &mut Client, count: usize) -> Vec<String> {
    let paths: Vec<_> = (0..count).map(|index| format!("/{index}")).collect();
    paths.iter().for_each(|path| drop(writer.ok(&create(path, &vec![0; MEGABYTE]))));
    paths
}

fn large_sync() -> Request<'static> {
    Request::Sync { path: Some("/".repeat(MEGABYTE).into()) }
}

#[test]
fn past_the_limit_a_lagging_member_catches_up_and_an_isolated_one_notices() {
    let server = three();
    let mut writer = client(&server, 3);
    server.lag_member(1, Lag::until_caught_up()).unwrap();
    server.isolate_member(2).unwrap();
    plant(&mut writer, 60);
    assert_eq!(behind(&server), [60, 60, 0]);

    (0..80).for_each(|_| drop(writer.ok(&set_data("/", &vec![0; MEGABYTE]))));
    server.advance_clock(Duration::from_millis(1)).unwrap();
    let members = server.members();
    assert!((1..20).contains(&members[0].behind), "{members:?}");
    assert_eq!(members[1].role, Role::Looking);
}

#[test]
fn acls_count_towards_the_limit() {
    let server = Server::with_config(Config::default().ensemble(16)).unwrap();
    let mut writer = client(&server, 16);
    (1..16).for_each(|id| server.lag_member(id, Lag::until_caught_up()).unwrap());
    let id = format!("user:{}", "x".repeat(MEGABYTE));
    let acl = Some(vec![Acl::OPEN, Acl::new(Perms::READ, "digest", &id)]);
    let request = Request::SetAcl { path: Some("/".into()), acl, version: -1 };
    (0..10).for_each(|_| drop(writer.ok(&request)));

    assert!(behind(&server).iter().sum::<u64>() < 135, "{:?}", behind(&server));
}

#[test]
fn what_only_an_old_copy_still_holds_counts_towards_the_limit() {
    let config = Config::default().ensemble(9).set("readonlymode.enabled", "true").unwrap();
    let server = Server::with_config(config).unwrap();
    let mut writer = client(&server, 9);
    let paths = plant(&mut writer, 40);
    (1..=4).for_each(|id| server.isolate_member(id).unwrap());
    server.advance_clock(Duration::from_secs(11)).unwrap();
    let handshake = ConnectRequest { read_only: Some(true), ..ConnectRequest::default() };
    let reader = |id| Client::connect_with(address(&server, id), &handshake).unwrap();
    let (mut first, mut last) = (reader(1), reader(4));

    paths.iter().for_each(|path| drop(writer.ok(&delete(path))));
    assert!(first.node("/0").is_some());
    assert!(last.is_closed());
    assert!(reader(4).node("/0").is_none());
}

#[test]
fn large_replies_that_wait_hold_back_their_connection() {
    let server = three();
    let mut waiting = client(&server, 1);
    server.lag_member(1, Lag::until_caught_up()).unwrap();
    for request in [create("/first", b""), large_sync(), create("/last", b"")] {
        waiting.send(&request).unwrap();
    }
    assert!(server.wait_for_node("/last", Duration::from_millis(200)).is_err());

    server.catch_up_member(1).unwrap();
    (0..3).for_each(|_| assert_eq!(waiting.reply().unwrap().header.error, ErrorCode::OK));
}

#[test]
fn replies_that_wait_on_many_connections_count_towards_the_limit() {
    let server = three();
    let mut clients: Vec<_> = (0..140).map(|_| client(&server, 1)).collect();
    server.lag_member(1, Lag::until_caught_up()).unwrap();
    server.create_node("/missed", "").unwrap();
    clients.iter_mut().for_each(|client| drop(client.send(&large_sync())));

    assert_eq!(clients[0].reply().unwrap().header.error, ErrorCode::OK);
}

#[test]
fn requests_that_wait_behind_a_lag_leave_room_for_those_of_other_members() {
    let config = Config::default().ensemble(3).set("zoolet.maxPartialFrameBytes", "100000");
    let server = Server::with_config(config.unwrap()).unwrap();
    let (mut waiting, mut other) = (client(&server, 1), client(&server, 2));
    server.lag_member(1, Lag::until_caught_up()).unwrap();
    waiting.send(&create("/first", b"")).unwrap();
    server.wait_for_node("/first", PATIENCE).unwrap();
    let long_path = "/".repeat(200_000);
    waiting.send(&exists(&long_path, false)).unwrap();
    // Each turn of the server reads some more of it.
    (0..100).for_each(|_| drop(other.ok(&Request::Ping)));

    other.ok(&create("/large", &vec![0; 90_000]));
    assert_eq!(waiting.reply().unwrap().header.error, ErrorCode::OK);
}

#[test]
fn a_member_that_always_trails_keeps_its_lag_when_its_copy_is_renewed() {
    let hour = Duration::from_secs(3600);
    let server = Server::with_config(Config::default().ensemble(3).lag(Lag::by(hour * 2))).unwrap();
    let (mut writer, mut reader) = (client(&server, 3), client(&server, 1));
    writer.ok(&create("/x", b"0"));
    for round in 1..=80 {
        server.advance_clock(hour).unwrap();
        let (large, number) = (vec![0; MEGABYTE], round.to_string());
        writer.ok(&multi([set_data("/", &large), set_data("/x", number.as_bytes())]));
        if round >= 2 {
            assert_eq!(data(&mut reader, "/x"), (round - 2).to_string());
        }
    }
}

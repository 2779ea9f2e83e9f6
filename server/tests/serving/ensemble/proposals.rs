//! Writes that a leader takes while it has no quorum.

use std::time::Duration;

use zoolet::{Config, Election, JournalFilter, Server};
use zoolet_protocol::{CreateMode, ErrorCode, Request};
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use super::{address, client, three};

const SYNC_LIMIT: Duration = Duration::from_secs(10);

/// Returns when the leader has taken the write.
fn propose(server: &Server, writer: &mut Client, request: &Request<'_>) {
    writer.send(request).unwrap();
    let filter = JournalFilter::default().path(request.path().unwrap());
    server.wait_for_journal(&filter, PATIENCE).unwrap();
}

fn isolate(server: &Server, ids: &[u8]) {
    ids.iter().for_each(|id| server.isolate_member(*id).unwrap());
}

#[test]
fn the_winner_of_the_election_decides_whether_the_write_is_there() {
    let slow = Election::default().taking(SYNC_LIMIT);
    for (election, is_there) in [(slow.clone(), true), (slow.winner(1), false)] {
        let server = three();
        let mut writer = client(&server, 3);
        isolate(&server, &[1, 2]);
        propose(&server, &mut writer, &create("/x", b""));
        server.advance_clock(SYNC_LIMIT).unwrap();
        assert!(writer.is_closed());

        server.plan_election(election).unwrap();
        server.rejoin_member(1).unwrap();
        server.rejoin_member(2).unwrap();
        assert!(server.node("/x").is_err());
        server.advance_clock(SYNC_LIMIT).unwrap();

        assert_eq!(client(&server, 2).node("/x").is_some(), is_there);
        let done = server.journal(&JournalFilter::default().op("create").result("Ok")).unwrap();
        assert_eq!(done.len(), usize::from(is_there));
        server.elect_member(3).unwrap();
        assert_eq!(server.node("/x").is_ok(), is_there);
    }
}

#[test]
fn a_follower_that_has_logged_the_write_keeps_it_too() {
    let server = Server::with_config(Config::default().ensemble(5)).unwrap();
    let mut writer = client(&server, 1);
    isolate(&server, &[2, 3, 4]);
    propose(&server, &mut writer, &create("/x", b""));
    server.stop_member(5).unwrap();
    server.rejoin_member(3).unwrap();
    server.rejoin_member(4).unwrap();

    assert!(client(&server, 4).node("/x").is_some());
}

#[test]
fn a_read_on_the_next_connection_waits_for_the_write() {
    let server = three();
    let mut writer = client(&server, 3);
    isolate(&server, &[1, 2]);
    propose(&server, &mut writer, &create("/x", b""));
    let mut resumed = writer.resume(address(&server, 3)).unwrap();
    let xid = resumed.send(&exists("/x", false)).unwrap();
    server.rejoin_member(1).unwrap();

    let header = resumed.reply().unwrap().header;
    assert_eq!((header.xid, header.error), (xid, ErrorCode::OK));
}

#[test]
fn the_write_of_a_local_session_brings_its_upgrade_with_it() {
    let config = Config::default().ensemble(3).set("localSessionsEnabled", "true").unwrap();
    let config = config.set("localSessionsUpgradingEnabled", "true").unwrap();
    let server = Server::with_config(config).unwrap();
    let mut writer = client(&server, 3);
    isolate(&server, &[1, 2]);
    propose(&server, &mut writer, &create_as("/e", b"", CreateMode::EPHEMERAL));
    server.advance_clock(SYNC_LIMIT).unwrap();
    server.rejoin_member(1).unwrap();

    assert_eq!(server.expire_owner("/e").unwrap(), writer.session);
    assert!(server.node("/e").is_err());
}

#[test]
fn a_leader_without_a_quorum_takes_only_so_much() {
    let server = three();
    let mut writers: Vec<_> = (0..36).map(|_| client(&server, 3)).collect();
    isolate(&server, &[1, 2]);
    for (index, writer) in writers.iter_mut().enumerate().take(34) {
        propose(&server, writer, &create(&format!("/{index}"), &vec![0; 1_000_000]));
    }
    writers[34].send(&create("/waits", b"")).unwrap();
    writers[35].ok(&Request::Ping);
    server.advance_clock(SYNC_LIMIT).unwrap();
    server.rejoin_member(1).unwrap();

    assert!(server.node("/33").is_ok() && server.node("/waits").is_err());
}

#[test]
fn a_sync_through_another_member_waits_for_the_sessions_write() {
    let server = Server::with_config(Config::default().ensemble(5)).unwrap();
    let (mut writer, mut bystander) = (client(&server, 5), client(&server, 1));
    isolate(&server, &[2, 3, 4]);
    propose(&server, &mut writer, &create("/x", b""));
    server.disconnect(writer.session).unwrap();
    let mut moved = writer.resume(address(&server, 1)).unwrap();
    moved.send(&Request::Sync { path: Some("/".into()) }).unwrap();
    // After two round trips, the server has read the sync.
    (0..2).for_each(|_| drop(bystander.ok(&Request::Ping)));

    server.rejoin_member(2).unwrap();
    assert_eq!(moved.reply().unwrap().header.zxid, server.node("/x").unwrap().stat.czxid);
}

//! Fault rules that meet an election or a lost quorum.

use zoolet::{Config, Fault, JournalFilter, Lag, Server};
use zoolet_protocol::Request;
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use super::{address, client, data, three};

fn hang_up(server: &Server, client: Client) {
    drop(client);
    server.wait_for_journal(&JournalFilter::default().op("disconnect"), PATIENCE).unwrap();
}

#[test]
fn a_write_left_on_another_member_does_not_replace_a_later_one() {
    let server = three();
    let mut old = client(&server, 1);
    old.ok(&create("/x", b""));
    server.add_fault(Fault::hold().op("setData").times(1)).unwrap();
    old.send(&set_data("/x", b"old")).unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();

    let mut new = old.resume(address(&server, 2)).unwrap();
    new.ok(&set_data("/x", b"new"));
    hang_up(&server, old);
    server.release(held.id).unwrap();

    assert_eq!(data(&mut new, "/x"), "new");
    let writes = server.journal(&JournalFilter::default().op("setData")).unwrap();
    assert_eq!(writes.last().unwrap().result, "SessionMoved");
}

#[test]
fn a_reconfig_is_applied_after_its_client_has_given_up() {
    let config = Config::default().ensemble(3).set("reconfigEnabled", "true").unwrap();
    let server = Server::with_config(config.set("skipACL", "yes").unwrap()).unwrap();
    let mut admin = client(&server, 2);
    server.add_fault(Fault::hold().op("reconfig")).unwrap();
    let leaving = Some("1".into());
    admin
        .send(&Request::Reconfig { joining: None, leaving, members: None, config_id: -1 })
        .unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();
    hang_up(&server, admin);

    server.release(held.id).unwrap();

    let members = data(&mut client(&server, 2), "/zookeeper/config");
    assert!(members.starts_with("server.2="), "{members}");
}

#[test]
fn an_election_that_a_handshake_sets_off_drops_that_client_too() {
    let server = three();
    let mut watcher = client(&server, 1);
    watcher.outcome(&exists("/a", true));
    server.lag_member(1, Lag::until_caught_up().until_needed()).unwrap();
    server.create_node("/a", "").unwrap();
    server.add_fault(Fault::elect().op("event").times(1)).unwrap();

    let newcomer = Client::connect(address(&server, 1));
    assert!(newcomer.and_then(|mut it| it.call(&create("/b", b""))).is_err());
    client(&server, 1).ok(&create("/b", b""));
}

#[test]
fn a_write_that_is_only_proposed_has_no_reply_to_release() {
    let server = three();
    let mut writer = client(&server, 3);
    [1, 2].into_iter().for_each(|id| server.isolate_member(id).unwrap());
    server.add_fault(Fault::hold().after_applying()).unwrap();
    writer.send(&create("/a", b"")).unwrap();
    server.release(server.wait_for_held(None, PATIENCE).unwrap().id).unwrap();
    assert_eq!(server.journal(&JournalFilter::default().op("reply")).unwrap(), []);
}

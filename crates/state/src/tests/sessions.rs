//! The life of a session. The timeout is 10 s and a tick 2 s, so a silent one ends at 12 s.

use zoolet_protocol::{ConnectRequest, Request, WatchMode};

use super::world::*;

#[test]
fn the_timeout_is_negotiated_to_between_2_and_20_ticks() {
    let mut world = World::new();
    for (asked, granted) in [(-1, 4000), (3999, 4000), (4001, 4001), (i32::MAX, 40_000)] {
        let request = ConnectRequest { timeout_ms: asked, ..Default::default() };
        let client = world.handshake(&request).unwrap();
        assert_eq!(world.state.session(client.session).unwrap().timeout_ms, granted);
    }
}

#[test]
fn a_session_expires_within_a_tick_after_its_timeout() {
    for offset_ms in [0, 1, 1999] {
        let mut world = World::new();
        world.pass(offset_ms);
        let client = world.connect();
        world.pass(10_000);
        assert!(world.is_live(client));
        world.pass(2000);
        assert_eq!(world.outputs.expired, [client.session]);
        assert_eq!(world.heard(client), ["closed"]);
        assert!(world.resume(client).is_none());
        assert_eq!(world.state.next_deadline_ms(world.now), None);
    }
}

#[test]
fn a_ping_keeps_a_session_alive_and_auth_does_not() {
    let mut world = World::new();
    let (pinging, logging_in) = (world.connect(), world.connect());
    world.pass(9000);
    world.ok(pinging, [Request::Ping]);
    world.ok(logging_in, [log_in("u:p")]);
    world.pass(9000);
    assert_eq!(world.outputs.expired, [logging_in.session]);
}

#[test]
fn expiry_deletes_the_ephemerals_under_one_zxid_and_tells_only_the_others() {
    let mut world = World::new();
    let (owner, watcher) = (world.connect(), world.connect());
    world.ok(owner, [ephemeral("/a"), ephemeral("/b"), create("/c", b""), exists("/a", true)]);
    world.pass(9000);
    world.ok(watcher, [add_watch("/", WatchMode::RECURSIVE)]);
    let before = world.state.zxid();
    world.pass(3000);
    assert_eq!(world.events(watcher), ["NodeDeleted /a", "NodeDeleted /b"]);
    assert_eq!(world.events(owner), ["closed"]);
    assert_eq!(world.state.zxid().0, before.0 + 1);
    assert!(world.has("/c"));
}

#[test]
fn expiry_spares_a_node_that_another_session_has_made_again() {
    let mut world = World::new();
    let (first, second) = (world.connect(), world.connect());
    world.ok(first, [ephemeral("/lock")]);
    world.pass(9000);
    world.ok(second, [delete("/lock"), ephemeral("/lock")]);
    world.pass(3000);
    assert!(!world.is_live(first));
    assert_eq!(world.stat("/lock").ephemeral_owner, second.session);
}

#[test]
fn a_closing_client_hears_its_events_then_the_reply_then_the_close() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [ephemeral("/a"), exists("/a", true)]);
    world.heard(client);
    world.ok(client, [Request::CloseSession]);
    assert_eq!(world.heard(client), ["NodeDeleted /a", "reply", "closed"]);
    assert_eq!(world.state.next_deadline_ms(world.now), None);
}

#[test]
fn a_session_outlives_its_connection_and_a_resume_restarts_its_timeout() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [ephemeral("/a"), exists("/a", true)]);
    world.state.detach(client.member, client.session);
    world.pass(10_000);
    let client = world.resume(client).unwrap();
    assert_eq!(world.state.member(client.member).watches().count_of(client.session), 0);
    world.pass(10_000);
    assert!(world.has("/a"));
    world.pass(2000);
    assert!(!world.has("/a"));
}

#[test]
fn a_wrong_password_costs_the_connection_and_does_not_prolong_the_session() {
    let mut world = World::new();
    let client = world.connect();
    world.pass(9000);
    let guess = ConnectRequest { session: client.session, ..Default::default() };
    assert!(world.handshake(&guess).is_none());
    assert_eq!(world.heard(client), ["closed"]);
    assert!(world.is_live(client));
    world.pass(3000);
    assert!(!world.is_live(client));
}

#[test]
fn a_leap_of_the_clock_expires_only_detached_sessions() {
    let mut world = World::new();
    let (connected, detached) = (world.connect(), world.connect());
    world.state.detach(detached.member, detached.session);
    world.leap(9999);
    assert!(world.is_live(detached));
    world.leap(1);
    assert!(!world.is_live(detached));
    world.leap(3_600_000);
    world.pass(10_000);
    assert!(world.is_live(connected));
}

#[test]
fn after_a_pause_of_expiry_each_session_has_a_full_timeout() {
    let mut world = World::new();
    let client = world.connect();
    world.state.detach(client.member, client.session);
    world.state.pause_expiry(true, world.now);
    world.pass(60_000);
    world.leap(60_000);
    world.state.pause_expiry(false, world.now);
    world.pass(10_000);
    assert!(world.is_live(client));
    world.pass(2000);
    assert!(!world.is_live(client));
}

//! Holding and delaying requests, replies, events and handshakes.

use std::time::Duration;

use zoolet::{ControlError, ErrorCode, Fault, HeldKind, JournalFilter, Server};
use zoolet_protocol::{CreateMode, EventType, Request, WatchMode};
use zoolet_test_support::PATIENCE;
use zoolet_test_support::requests::*;

use crate::{connect, knock, start, story};

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn a_held_request_lets_another_client_go_first_and_keeps_its_own_order() {
    let (server, mut slow) = start();
    let rule = server.add_fault(Fault::hold().op("create").times(1)).unwrap();
    slow.send(&create("/a", b"slow")).unwrap();
    slow.send(&create("/behind", b"")).unwrap();
    let held = server.wait_for_held(Some(rule.id), PATIENCE).unwrap();
    assert_eq!((held.kind, held.session, &*held.op), (HeldKind::Request, slow.session, "create"));
    assert_eq!((held.path.as_deref(), held.delayed), (Some("/a"), false));
    let mut quick = connect(&server);
    quick.ok(&create("/a", b"quick"));
    assert_eq!(quick.node("/behind"), None);

    server.release(held.id).unwrap();
    let errors = [(); 2].map(|()| slow.reply().unwrap().header.error);
    assert_eq!(errors, [ErrorCode::NODE_EXISTS, ErrorCode::OK]);
    assert!(matches!(server.release(held.id), Err(ControlError::NotFound(_))));
}

#[test]
fn a_held_reply_is_applied_and_all_behind_it_waits() {
    let (server, mut client) = start();
    client.ok(&Request::AddWatch { path: Some("/b".into()), mode: WatchMode::PERSISTENT });
    server.add_fault(Fault::hold().after_applying().op("create")).unwrap();
    let xid = client.send(&create("/a", b"")).unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();
    assert_eq!(held.kind, HeldKind::Reply);
    assert!(server.node("/a").is_ok());
    server.create_node("/b", "").unwrap();
    let events = || story(&server, JournalFilter::default().op("event"));
    assert_eq!(events(), [""; 0]);

    server.release(held.id).unwrap();
    assert_eq!(events(), ["event /b NodeCreated"]);
    assert_eq!(client.receive().unwrap().header.xid, xid);
    assert_eq!(client.next_event(), (EventType::NODE_CREATED, "/b".into()));
}

#[test]
fn held_events_leave_in_their_order_whatever_the_order_of_release() {
    let (server, mut client) = start();
    client.ok(&Request::AddWatch { path: Some("/".into()), mode: WatchMode::RECURSIVE });
    server.add_fault(Fault::hold().op("event").path("/held-*")).unwrap();
    for path in ["/held-1", "/free", "/held-2"] {
        server.create_node(path, "").unwrap();
    }
    let [first, second] = &server.held()[..] else { panic!("two are held") };
    assert_eq!((first.kind, &*first.op), (HeldKind::Event, "NodeCreated"));
    let sent = || story(&server, JournalFilter::default().result("NodeCreated")).len();
    server.release(second.id).unwrap();
    assert_eq!(sent(), 0);
    server.release(first.id).unwrap();
    assert_eq!(sent(), 3);
    assert_eq!([(); 3].map(|()| client.next_event().1), ["/held-1", "/free", "/held-2"]);
}

#[test]
fn dropping_a_held_item_closes_its_connection() {
    for (fault, is_applied) in [(Fault::hold(), false), (Fault::hold().after_applying(), true)] {
        let (server, mut client) = start();
        server.add_fault(fault.op("create")).unwrap();
        client.send(&create("/a", b"")).unwrap();
        server.drop_held(server.wait_for_held(None, PATIENCE).unwrap().id).unwrap();
        assert!(client.is_closed());
        assert_eq!((server.node("/a").is_ok(), server.held()), (is_applied, vec![]));
    }
}

#[test]
fn a_held_reply_to_a_close_still_arrives() {
    let (server, mut client) = start();
    server.add_fault(Fault::hold().after_applying().op("closeSession")).unwrap();
    let xid = client.send(&Request::CloseSession).unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();
    assert_eq!(server.sessions(), []);
    server.release(held.id).unwrap();
    assert_eq!(client.reply().unwrap().header.xid, xid);
    assert!(client.is_closed());
}

#[test]
fn a_handshake_can_be_held_before_or_after_the_session_is_made() {
    for (fault, sessions) in [(Fault::hold(), 1), (Fault::hold().after_applying(), 2)] {
        let (server, _first) = start();
        server.add_fault(fault.op("connect")).unwrap();
        let mut client = knock(server.address(), None);
        let held = server.wait_for_held(None, PATIENCE).unwrap();
        assert_eq!((&*held.op, server.sessions().len()), ("connect", sessions));
        server.release(held.id).unwrap();
        client.read_frame().unwrap();
        client.ok(&Request::Ping);
    }
}

#[test]
fn a_delayed_write_is_applied_after_its_client_has_given_up() {
    let (server, mut client) = start();
    server.add_fault(Fault::delay(Duration::from_secs(30))).unwrap();
    client.send(&create_as("/n-", b"", CreateMode::PERSISTENT_SEQUENTIAL)).unwrap();
    assert!(server.wait_for_held(None, PATIENCE).unwrap().delayed);
    drop(client);
    server.wait_for_journal(&JournalFilter::default().op("disconnect"), PATIENCE).unwrap();
    // The delay ends before the session does.
    server.advance_clock(HOUR).unwrap();
    let creates = story(&server, JournalFilter::default().op("create"));
    assert_eq!(creates, ["create /n- delay", "create /n-0000000000 Ok"]);
}

#[test]
fn a_write_that_outlives_its_session_is_not_applied() {
    let (server, mut client) = start();
    server.add_fault(Fault::hold()).unwrap();
    client.send(&create("/late", b"")).unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();
    server.expire(client.session).unwrap();
    server.release(held.id).unwrap();
    assert!(server.node("/late").is_err());
}

#[test]
fn a_session_keeps_its_order_across_connections() {
    for fault in [Fault::delay(HOUR), Fault::hold()] {
        let (server, mut client) = start();
        server.add_fault(fault.op("create").times(1)).unwrap();
        client.send(&create("/first", b"")).unwrap();
        let held = server.wait_for_held(None, PATIENCE).unwrap();
        let mut again = client.resume(server.address()).unwrap();
        again.send(&exists("/first", false)).unwrap();
        if !held.delayed {
            server.release(held.id).unwrap();
        }
        assert_eq!(again.reply().unwrap().header.error, ErrorCode::OK);
    }
}

#[test]
fn clearing_the_rules_releases_what_they_hold() {
    let (server, mut client) = start();
    server.add_fault(Fault::delay(HOUR)).unwrap();
    client.send(&create("/a", b"")).unwrap();
    server.wait_for_held(None, PATIENCE).unwrap();
    server.clear_faults();
    assert!(server.node("/a").is_ok());
    assert_eq!(client.reply().unwrap().header.error, ErrorCode::OK);
}

#[test]
fn latency_includes_a_delay() {
    for fault in [
        Fault::delay(Duration::from_millis(30)),
        Fault::delay(Duration::from_millis(30)).after_applying(),
    ] {
        let (server, mut client) = start();
        server.add_fault(fault).unwrap();
        client.ok(&exists("/", false));
        // A reply is counted after it is written, so only the one to a later request proves it.
        client.ok(&Request::Ping);
        assert!(server.stats().latency_us >= 29_000);
    }
}

#[test]
fn an_event_can_be_delayed() {
    let (server, mut client) = start();
    client.outcome(&exists("/a", true));
    server.add_fault(Fault::delay(HOUR).op("event")).unwrap();
    server.create_node("/a", "").unwrap();
    assert!(server.held()[0].delayed);
    server.advance_clock(HOUR).unwrap();
    assert_eq!(client.next_event(), (EventType::NODE_CREATED, "/a".into()));
}

#[test]
fn an_event_that_is_lost_behind_a_held_reply_is_not_journalled() {
    let (server, mut client) = start();
    server.add_fault(Fault::hold().after_applying()).unwrap();
    client.send(&exists("/a", true)).unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();
    server.create_node("/a", "").unwrap();
    server.drop_held(held.id).unwrap();
    assert!(client.is_closed());
    assert_eq!(story(&server, JournalFilter::default().op("event")), [""; 0]);
}

#[test]
fn a_held_request_is_lost_with_the_server() {
    let outage = |server: &Server| server.begin_outage(None);
    for go_down in [|server: &Server| server.restart(), outage] {
        let (server, mut client) = start();
        server.add_fault(Fault::hold()).unwrap();
        client.send(&create("/a", b"")).unwrap();
        server.wait_for_held(None, PATIENCE).unwrap();
        go_down(&server);
        server.clear_faults();
        assert!(server.node("/a").is_err());
    }
}

#[test]
fn a_released_reply_is_journalled_as_it_was_answered() {
    let (server, mut client) = start();
    server.add_fault(Fault::hold().after_applying()).unwrap();
    for request in
        [create("/no/parent", b""), create_as("/n-", b"", CreateMode::EPHEMERAL_SEQUENTIAL)]
    {
        client.send(&request).unwrap();
        server.release(server.wait_for_held(None, PATIENCE).unwrap().id).unwrap();
    }
    let replies = story(&server, JournalFilter::default().op("reply"));
    assert_eq!(replies, ["reply /no/parent NoNode", "reply /n-0000000000 Ok"]);
}

#[test]
fn nothing_passes_a_hold_that_has_no_room() {
    let (server, mut watcher) = start();
    let mut writer = connect(&server);
    watcher.ok(&Request::AddWatch { path: Some("/".into()), mode: WatchMode::RECURSIVE });
    server.add_fault(Fault::hold().op("event")).unwrap();
    server.add_fault(Fault::hold().path("/late")).unwrap();
    let paths: Vec<_> = (0..10_000).map(|index| format!("/{index}")).collect();
    writer.ok(&multi(paths.iter().map(|path| create(path, b""))));

    assert!(writer.call(&create("/late", b"")).is_err());
    assert!(server.node("/late").is_err());
    server.create_node("/one-more", "").unwrap();
    assert!(watcher.is_closed());
    assert_eq!(
        server.notices(),
        [
            r#"fault rule 1 had no room to hold 1 of its matches: {"op":"event","action":"hold"}"#,
            r#"fault rule 2 had no room to hold 1 of its matches: {"path":"/late","action":"hold"}"#,
        ]
    );
}

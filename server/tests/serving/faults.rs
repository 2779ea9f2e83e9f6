use std::time::Duration;

use zoolet::{ErrorCode, Fault};
use zoolet_protocol::{Acl, CreateMode, OpCode, OpResult, Request, Response};
use zoolet_test_support::requests::*;

use crate::{connect, start};

const REFUSED: ErrorCode = ErrorCode::NO_AUTH;

/// Which of `requests` a fresh rule refuses.
fn refused(fault: Fault, requests: &[Request<'_>]) -> Vec<bool> {
    let (server, mut client) = start();
    server.add_fault(fault).unwrap();
    requests.iter().map(|request| client.outcome(request) == REFUSED).collect()
}

fn refusal() -> Fault {
    Fault::error(REFUSED)
}

#[test]
fn create_covers_all_its_opcodes() {
    let (path, acl) = (Some("/a".into()), Some(vec![Acl::OPEN]));
    let container = Request::CreateContainer { path, data: None, acl, mode: CreateMode::CONTAINER };
    let requests = [create("/a", b""), container, exists("/a", false)];
    assert_eq!(refused(refusal().op("create"), &requests), [true, true, false]);
    assert_eq!(refused(refusal().op("createContainer"), &requests), [false, true, false]);
}

#[test]
fn one_star_stays_within_a_name_and_two_span_names() {
    let requests =
        ["/locks", "/locks/a", "/locks/a/b", "/locks/.é"].map(|path| exists(path, false));
    assert_eq!(refused(refusal().path("/locks/*"), &requests), [false, true, false, true]);
    assert_eq!(refused(refusal().path("/locks/**"), &requests), [false, true, true, true]);
}

#[test]
fn pings_match_only_when_named() {
    assert_eq!(refused(refusal(), &[Request::Ping, exists("/", false)]), [false, true]);
    assert_eq!(refused(refusal().op("ping"), &[Request::Ping, exists("/", false)]), [true, false]);
}

#[test]
fn skip_and_times_count_matching_requests() {
    let requests = [(); 5].map(|()| exists("/", false));
    assert_eq!(refused(refusal().skip(1).times(2), &requests), [false, true, true, false, false]);
}

#[test]
fn a_seed_fixes_the_choices() {
    let requests = [(); 64].map(|()| exists("/", false));
    let run = |seed| refused(refusal().probability(0.5, seed), &requests);
    assert!(run(1) == run(1) && run(1) != run(2));
    assert!((16..48).contains(&run(1).iter().filter(|fired| **fired).count()));
}

#[test]
fn a_rule_for_one_session_spares_the_others() {
    let (server, mut victim) = start();
    server.add_fault(refusal().session(victim.session)).unwrap();
    connect(&server).ok(&exists("/", false));
    assert_eq!(victim.outcome(&exists("/", false)), REFUSED);
}

#[test]
fn an_error_inside_a_multi_blames_the_operation_and_applies_nothing() {
    let (server, mut client) = start();
    server.add_fault(refusal().op("create").path("/b")).unwrap();
    let reply = client.ok(&multi(["/a", "/b", "/c"].map(|path| create(path, b""))));
    let Ok(Response::Multi { results }) = reply.response(OpCode::MULTI) else { panic!() };
    assert_eq!(
        results.0,
        [ErrorCode::OK, REFUSED, ErrorCode::RUNTIME_INCONSISTENCY].map(OpResult::Failed)
    );
    assert_eq!(client.node("/a"), None);
}

#[test]
fn a_drop_keeps_earlier_replies_and_loses_later_requests() {
    for (fault, is_applied) in [(Fault::drop_request(), false), (Fault::drop_reply(), true)] {
        let (server, mut client) = start();
        server.add_fault(fault.op("create").path("/hit")).unwrap();
        for path in ["/before", "/hit", "/after"] {
            client.send(&create(path, b"")).unwrap();
        }
        assert_eq!(client.receive().unwrap().header.xid, 1);
        assert!(client.is_closed());
        let mut again = client.resume(server.address()).unwrap();
        assert_eq!((again.node("/hit").is_some(), again.node("/after")), (is_applied, None));
    }
}

#[test]
fn a_delay_holds_up_its_connection_alone_and_keeps_the_order() {
    let (server, mut client) = start();
    let mut other = connect(&server);
    server.add_fault(Fault::delay(Duration::from_secs(3600)).op("create")).unwrap();
    client.send(&create("/slow", b"")).unwrap();
    client.send(&exists("/slow", false)).unwrap();
    server.wait_for_held(None, zoolet_test_support::PATIENCE).unwrap();
    assert_eq!(other.node("/slow"), None);

    server.advance_clock(Duration::from_secs(3600)).unwrap();
    for xid in [1, 2] {
        let header = client.receive().unwrap().header;
        assert_eq!((header.xid, header.error), (xid, ErrorCode::OK));
    }
    assert_eq!(server.faults()[0].fired, 1);
}

#[test]
fn a_delay_ends_by_the_real_clock_too() {
    let (server, mut client) = start();
    server.add_fault(Fault::delay(Duration::from_millis(5))).unwrap();
    client.ok(&create("/a", b""));
    assert_eq!(server.faults()[0].fired, 1);
}

#[test]
fn rules_can_be_removed() {
    let (server, mut client) = start();
    let ids = ["/a", "/b"].map(|path| server.add_fault(refusal().path(path)).unwrap().id);
    server.remove_fault(ids[0]).unwrap();
    client.ok(&create("/a", b""));
    assert_eq!(client.outcome(&create("/b", b"")), REFUSED);
    assert_eq!(server.remove_fault(ids[0]).unwrap_err().to_string(), "there is no fault rule 1");
    server.clear_faults();
    client.ok(&create("/b", b""));
}

#[test]
fn a_bad_rule_is_refused_by_its_field_and_changes_nothing() {
    let (server, _client) = start();
    let parsed = |json| serde_json::from_str::<Fault>(json).unwrap();
    for (fault, field) in [
        (refusal().op("craete"), "op"),
        (refusal().path("locks/*"), "path"),
        (refusal().path("/locks/[a"), "path"),
        (refusal().times(0), "times"),
        (refusal().probability(1.5, 0), "probability"),
        (refusal().probability(f64::NAN, 0), "probability"),
        (Fault::error(ErrorCode::OK), "error"),
        (parsed(r#"{"action": "error"}"#), "error"),
        (parsed(r#"{"action": "error", "error": "Nope"}"#), "error"),
        (parsed(r#"{"action": "delay"}"#), "delayMs"),
        (parsed(r#"{"action": "drop-reply", "delayMs": 5}"#), "delayMs"),
        (parsed(r#"{"action": "drop-reply", "error": "NoAuth"}"#), "error"),
        (parsed(r#"{"action": "drop-reply", "seed": 1}"#), "seed"),
        (refusal().op("connect"), "op"),
        (refusal().after_applying(), "when"),
        (Fault::hold().op("event").after_applying(), "when"),
        (Fault::hold().op("connect").path("/a"), "path"),
        (Fault::hold().endpoint("nowhere"), "endpoint"),
        (Fault::hold().nth_session(0), "nthSession"),
    ] {
        let message = server.add_fault(fault).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{field}: ")), "{message}");
    }
    assert_eq!(server.faults(), []);
}

#[test]
fn braces_in_a_glob_stand_for_themselves() {
    let requests = ["/a", "/{a,b}"].map(|path| exists(path, false));
    assert_eq!(refused(refusal().path("/{a,b}"), &requests), [false, true]);
    assert_eq!(refused(refusal().path(r"/\{a,b\}"), &requests), [false, true]);
}

#[test]
fn a_delayed_client_that_goes_away_is_missed() {
    let (server, mut client) = start();
    server.add_fault(Fault::delay(Duration::from_secs(3600))).unwrap();
    client.send(&create("/never", b"")).unwrap();
    client.socket().shutdown(std::net::Shutdown::Write).unwrap();
    assert!(client.is_closed());
    assert_eq!(server.sessions()[0].address, None);
}

#[test]
fn a_write_that_fails_does_not_use_up_a_rule_that_loses_its_reply() {
    for fault in [Fault::drop_reply(), Fault::expire().after_applying()] {
        let (server, mut client) = start();
        server.add_fault(fault.op("create").path("/locks/*").times(1)).unwrap();
        assert_eq!(client.outcome(&create("/locks/a", b"")), ErrorCode::NO_NODE);
        client.ok(&multi([create("/locks/a", b"")]));
        client.ok(&create("/locks", b""));
        assert!(client.call(&create("/locks/a", b"")).is_err());
        assert!(server.node("/locks/a").is_ok());
        assert_eq!(server.faults()[0].fired, 1);
    }
}

#[test]
fn a_read_loses_its_reply_whatever_it_is() {
    let (server, mut client) = start();
    server.add_fault(Fault::drop_reply().op("exists")).unwrap();
    assert!(client.call(&exists("/missing", false)).is_err());
}

#[test]
fn notices_tell_of_rules_that_never_fired_and_of_a_server_that_nobody_used() {
    let server = zoolet::Server::start().unwrap();
    assert_eq!(server.notices(), ["no client ever connected"]);
    let mut client = connect(&server);
    let removed = server.add_fault(Fault::drop_request().op("sync")).unwrap();
    server.add_fault(Fault::drop_reply().op("delete")).unwrap();
    server.add_fault(refusal().op("create")).unwrap();
    server.add_fault(refusal().op("exists").skip(1)).unwrap();
    for request in [delete("/a"), create("/a", b""), exists("/a", false)] {
        client.outcome(&request);
    }
    server.remove_fault(removed.id).unwrap();
    let notices = server.notices();
    let sentences: Vec<_> = notices.iter().filter_map(|it| it.split(": {").next()).collect();
    assert_eq!(
        sentences,
        [
            "fault rule 1 never fired, since nothing matched it",
            "fault rule 2 never fired, since each write that it matched failed",
            "fault rule 4 never fired, and let all 1 of its matches through",
        ]
    );
    server.reset().unwrap();
    assert_eq!(server.notices(), [""; 0]);
}

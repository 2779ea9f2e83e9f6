//! An error never rests on an ambiguous tie of a new session to an expired one.

use std::net::Ipv4Addr;

use zoolet_protocol::CreateMode;
use zoolet_trace::Fate;

use crate::script::{Script, TIMEOUT_MS};

/// A service is told of its expiry. Then a like client opens a session, and only follows a queue.
fn lose_a_node(script: &mut Script) {
    let service = script.open();
    script.register(service, "/producers/a");
    let next = script.renew(service);
    script.work(next, "/queue");
}

fn renew_another(script: &mut Script) {
    let other = script.open();
    script.renew(other);
}

#[test]
fn the_only_client_to_expire_is_known_again() {
    let mut script = Script::new();
    lose_a_node(&mut script);
    assert_eq!(script.findings(), ["error lost-ephemeral"]);
}

/// From the recipes' chaos tests. The producer had finished, so it exited on its expiry, and the
/// test's own observer came next. Each refusal is followed by one new session, as in the bug.
#[test]
fn a_stranger_may_come_where_an_expired_client_has_exited() {
    let mut script = Script::new();
    let (consumer, producer) = (script.open(), script.open());
    script.create(producer, "/producers/p-0", CreateMode::EPHEMERAL_SEQUENTIAL, Fate::Sent);
    let consumer = script.renew(consumer);
    script.work(consumer, "/queue");
    script.wait(30);
    script.expire(producer);
    script.wait(30);
    let observer = script.open();
    script.work(observer, "/queue");
    assert_eq!(script.findings(), ["warning lost-ephemeral"]);
}

#[test]
fn a_later_expiry_makes_a_tie_ambiguous_too() {
    let mut script = Script::new();
    lose_a_node(&mut script);
    let other = script.open();
    script.cut_off(other);
    assert_eq!(script.findings(), ["warning lost-ephemeral"]);
}

#[test]
fn an_expiry_at_another_time_on_another_host_or_in_another_test_does_not() {
    let partings: [fn(&mut Script); 3] =
        [|it| it.wait(3001), |it| it.host = Ipv4Addr::new(192, 0, 2, 1), Script::clear];
    for part in partings {
        let mut script = Script::new();
        renew_another(&mut script);
        part(&mut script);
        lose_a_node(&mut script);
        assert_eq!(script.findings(), ["error lost-ephemeral"]);
    }
}

#[test]
fn an_ambiguous_tie_does_not_excuse_what_comes_after_it() {
    let mut script = Script::new();
    renew_another(&mut script);
    let service = script.open();
    let service = script.renew(service);
    script.register(service, "/services/a");
    script.wait(3001);
    let service = script.renew(service);
    let service = script.renew(service);
    script.work(service, "/");
    assert_eq!(script.findings(), ["error lost-ephemeral"]);
}

#[test]
fn clients_that_are_mixed_up_restore_each_others_nodes() {
    let mut script = Script::new();
    let (a, b) = (script.open(), script.open());
    script.register(a, "/a/first");
    script.register(b, "/b/first");
    script.expire(a);
    script.expire(b);
    for path in ["/a/second", "/b/second"] {
        let next = script.open();
        script.register(next, path);
        script.work(next, "/");
    }
    assert_eq!(script.findings(), [""; 0]);
}

#[test]
fn a_client_that_gave_its_session_up_is_known_by_work_that_is_its_own() {
    for (others_work, level) in [("/other", "error"), ("/work", "warning")] {
        let mut script = Script::new();
        let (other, service) = (script.open(), script.open());
        script.register(service, "/services/a");
        script.list(service, "/work");
        script.list(other, others_work);
        script.cut_off(other);
        script.cut_off(service);
        script.wait(TIMEOUT_MS);
        let next = script.open();
        script.work(next, "/work");
        assert_eq!(script.findings(), [format!("{level} lost-ephemeral")]);
    }
}

#[test]
fn the_other_errors_that_span_sessions_need_a_certain_tie_too() {
    for (pause_ms, level) in [(3001, "error"), (0, "warning")] {
        let mut script = Script::new();
        let (old, new) = (script.open(), script.open());
        script.register(old, "/leader");
        script.set(old, "/state");
        script.create(old, "/jobs/job-0", CreateMode::PERSISTENT_SEQUENTIAL, Fate::Lost);
        renew_another(&mut script);
        script.wait(pause_ms);
        let old = script.renew(old);
        script.register(new, "/leader");
        script.set(new, "/state");
        script.set(old, "/state");
        script.create(old, "/jobs/job-1", CreateMode::PERSISTENT_SEQUENTIAL, Fate::Sent);
        let expected = ["deposed-writer", "duplicate-create"].map(|it| format!("{level} {it}"));
        assert_eq!(script.findings(), expected);
    }
}

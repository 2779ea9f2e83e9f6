//! A limit that may hide an error is no pass, and one that hides nothing is not reported.

use zoolet_protocol::SessionId;

use crate::script::Script;

/// A leader writes and expires, and the next one writes after `meanwhile`. Gives the findings, first
/// as they are then, and again when the old leader has written too.
fn depose(meanwhile: impl Fn(&mut Script)) -> [Vec<String>; 2] {
    let mut script = Script::new();
    let (old, new) = (script.open(), script.open());
    script.enter(old);
    script.set(old, "/state");
    let old = script.renew(old);
    meanwhile(&mut script);
    script.enter(new);
    script.set(new, "/state");
    let before = script.findings();
    script.set(old, "/state");
    [before, script.findings()]
}

fn take_turn(script: &mut Script, session: SessionId, path: &str) {
    let entry = script.enter(session);
    script.set(session, path);
    script.delete(session, &entry);
}

fn register_many(script: &mut Script, session: SessionId) {
    (0..100).for_each(|number| script.register(session, &format!("/services/{number}")));
}

#[test]
fn many_writers_of_a_path() {
    for (writers, finding) in [(14, "error deposed-writer"), (15, "warning unchecked")] {
        let findings = depose(|script| {
            for _ in 0..writers {
                let session = script.open();
                take_turn(script, session, "/state");
            }
        });
        assert_eq!(findings, [vec![], vec![finding]]);
    }
}

#[test]
fn many_locks_in_turn() {
    let findings = depose(|script| {
        let session = script.open();
        (0..7000).for_each(|_| take_turn(script, session, "/other"));
    });
    assert_eq!(findings, [vec![], vec!["warning unchecked"]]);
}

#[test]
fn many_paths_under_a_lock() {
    let findings = depose(|script| {
        let session = script.open();
        let entry = script.enter(session);
        (0..7000).for_each(|number| script.set(session, &format!("/other/{number}")));
        script.delete(session, &entry);
    });
    assert_eq!(findings, [vec![], vec!["warning unchecked"]]);
}

#[test]
fn many_newer_nodes_hide_a_lock_of_one_node_but_no_entry() {
    for (is_queue, finding) in [(true, "error deposed-writer"), (false, "warning unchecked")] {
        let mut script = Script::new();
        let lock = |script: &mut Script, session| match is_queue {
            true => drop(script.enter(session)),
            false => script.register(session, "/leader"),
        };
        let (old, new) = (script.open(), script.open());
        lock(&mut script, old);
        register_many(&mut script, old);
        script.set(old, "/state");
        let old = script.renew(old);
        lock(&mut script, new);
        script.set(new, "/state");
        script.set(old, "/state");
        assert_eq!(script.findings(), [finding]);
    }
}

#[test]
fn many_registrations_hide_nothing_of_a_queue() {
    let mut script = Script::new();
    let service = script.open();
    register_many(&mut script, service);
    script.enter(service);
    let service = script.renew(service);
    register_many(&mut script, service);
    (0..2).for_each(|_| script.set(service, "/state"));
    assert_eq!(script.findings(), [""; 0]);
}

#[test]
fn a_service_with_many_nodes_that_nobody_takes_over_is_fully_checked() {
    let mut script = Script::new();
    let service = script.open();
    register_many(&mut script, service);
    script.set(service, "/state");
    let service = script.renew(service);
    script.set(service, "/state");
    register_many(&mut script, service);
    script.work(service, "/");
    assert_eq!(script.findings(), [""; 0]);
}

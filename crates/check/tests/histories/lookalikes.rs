//! Correct programs that send nearly what a bug does, and the evidence that tells them apart.

use zoolet_protocol::CreateMode;
use zoolet_trace::Fate;

use crate::script::Script;

#[test]
fn a_client_that_ends_its_writes_may_have_lost_a_lock_and_no_registration() {
    for (later, level) in [("/job", "error"), ("/other", "warning")] {
        let mut script = Script::new();
        let client = script.open();
        script.register(client, "/node");
        script.set(client, "/job");
        let client = script.renew(client);
        script.set(client, later);
        script.work(client, "/");
        assert_eq!(script.findings(), [format!("{level} lost-ephemeral")]);
    }
}

#[test]
fn the_next_in_a_queue_need_not_look_again_unless_that_is_its_habit() {
    for (has_looked_before, level) in [(true, "error"), (false, "warning")] {
        let mut script = Script::new();
        let (holder, next, last) = (script.open(), script.open(), script.open());
        let hand_over = |script: &mut Script| {
            let (held, entry) = (script.enter(holder), script.enter(next));
            script.watch(next, &held);
            script.delete(holder, &held);
            script.tell_deleted(next, &held);
            entry
        };
        if has_looked_before {
            let entry = hand_over(&mut script);
            script.list(next, "/lock");
            script.delete(next, &entry);
        }
        let entry = hand_over(&mut script);
        script.enter(last);
        script.watch(last, &entry);
        script.wait(1000);
        assert_eq!(script.findings(), [format!("{level} orphan-entry")]);
    }
}

#[test]
fn a_write_that_has_gone_on_after_a_release_may_need_no_lock() {
    for (has_gone_on, level) in [(false, "error"), (true, "warning")] {
        let mut script = Script::new();
        let (old, new) = (script.open(), script.open());
        let entry = script.enter(old);
        script.set(old, "/status");
        script.delete(old, &entry);
        if has_gone_on {
            script.set(old, "/status");
        }
        script.enter(old);
        script.set(old, "/status");
        let old = script.renew(old);
        script.enter(new);
        script.set(new, "/status");
        script.set(old, "/status");
        assert_eq!(script.findings(), [format!("{level} deposed-writer")]);
    }
}

/// As Curator's `LeaderLatch`, when it expires between its create and its listing.
#[test]
fn a_node_in_a_queue_may_be_no_registration_though_it_was_never_listed() {
    for (is_queue, level) in [(false, "error"), (true, "warning")] {
        let mut script = Script::new();
        let (first, client) = (script.open(), script.open());
        if is_queue {
            script.enter(first);
        }
        script.create(client, "/lock/entry-99", CreateMode::EPHEMERAL_SEQUENTIAL, Fate::Sent);
        let client = script.renew(client);
        script.work(client, "/");
        assert_eq!(script.findings(), [format!("{level} lost-ephemeral")]);
    }
}

/// As Curator's `PersistentNode`, which can make two nodes and watches each.
#[test]
fn a_client_that_watches_its_own_node_too_is_no_waiter() {
    for (watches_own, expected) in [(false, vec!["error orphan-entry"]), (true, vec![])] {
        let mut script = Script::new();
        let client = script.open();
        for path in ["/nodes/a-0", "/nodes/a-1"] {
            script.create(client, path, CreateMode::EPHEMERAL_SEQUENTIAL, Fate::Sent);
        }
        script.watch(client, "/nodes/a-0");
        if watches_own {
            script.watch(client, "/nodes/a-1");
        }
        script.reconnect(client);
        script.wait(1000);
        assert_eq!(script.findings(), expected);
    }
}

#[test]
fn a_waiter_may_watch_its_own_entry_too() {
    let mut script = Script::new();
    let (holder, waiter) = (script.open(), script.open());
    script.create(holder, "/lock/entry-0", CreateMode::EPHEMERAL_SEQUENTIAL, Fate::Lost);
    script.reconnect(holder);
    let own = script.enter(waiter);
    script.watch(waiter, "/lock/entry-0");
    script.watch(waiter, &own);
    script.wait(3000);
    assert_eq!(script.findings(), ["error orphan-entry"]);
}

#[test]
fn a_member_of_a_group_may_watch_every_node_and_wait_for_none() {
    for (is_own_first, lists_once) in [(false, false), (true, false), (false, true)] {
        let mut script = Script::new();
        let (first, quiet, follower) = (script.open(), script.open(), script.open());
        let gone = script.enter(first);
        script.create(quiet, "/lock/entry-50", CreateMode::EPHEMERAL_SEQUENTIAL, Fate::Sent);
        if lists_once {
            script.list(quiet, "/lock");
        }
        script.delete(first, &gone);
        let mut nodes = ["/lock/entry-50".to_owned(), script.enter(follower)];
        nodes.rotate_left(is_own_first.into());
        nodes.iter().for_each(|node| script.watch(follower, node));
        script.reconnect(quiet);
        script.wait(3000);
        assert_eq!(script.findings(), ["warning orphan-entry"]);
    }
}

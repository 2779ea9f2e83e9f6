//! A test for each promise in the ZooKeeper Programmer's Guide, under the guide's name for it.
//! Reliability is in `recovery`, and the life of a session in `sessions`.

use zoolet_protocol::{
    Acl, ConnectRequest, ErrorCode, Perms, Request, WatchMode, WatcherType, Zxid,
};

use super::world::*;

#[test]
fn sequential_consistency_updates_apply_in_the_order_sent() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/a", b"0"), set_data("/a", b"1"), set_data("/a", b"2")]);
    assert_eq!((world.text("/a"), world.stat("/a").version), ("2", 2));
    assert_eq!(world.outputs.recorded, [1, 2, 3, 4].map(Zxid));
}

#[test]
fn atomicity_an_update_succeeds_or_fails_as_a_whole() {
    let mut world = World::new();
    let client = world.connect();
    let failing = multi([create("/a", b""), delete("/missing")]);
    assert_eq!(world.outcome(client, &failing), ErrorCode::NO_NODE);
    assert!(!world.has("/a"));
    world.ok(client, [multi([create("/a", b""), create("/b", b"")])]);
    assert_eq!(world.stat("/a").czxid, world.stat("/b").czxid);
}

#[test]
fn single_system_image_a_client_never_sees_an_older_view() {
    let mut world = World::new();
    world.connect();
    let having_seen = |zxid| ConnectRequest { last_zxid_seen: Zxid(zxid), ..Default::default() };
    assert!(world.handshake(&having_seen(2)).is_none());
    assert!(world.handshake(&having_seen(1)).is_some());
}

#[test]
fn timeliness_every_client_sees_a_write_at_once() {
    let mut world = World::new();
    let (writer, reader) = (world.connect(), world.connect());
    let written = world.call(writer, &create("/a", b"")).header;
    let read = world.call(reader, &exists("/a", false)).header;
    assert_eq!((read.error, read.zxid), (ErrorCode::OK, written.zxid));
}

#[test]
fn sequence_nodes_have_unique_rising_names() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/q", b""), sequential("/q/n-"), delete("/q/n-0000000000")]);
    world.ok(client, [sequential("/q/n-")]);
    assert_eq!(world.children(client, "/q"), ["n-0000000001"]);
}

#[test]
fn ephemeral_nodes_may_not_have_children() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [ephemeral("/e")]);
    assert_eq!(world.outcome(client, &create("/e/a", b"")), ErrorCode::NO_CHILDREN_FOR_EPHEMERALS);
}

#[test]
fn acls_are_not_recursive() {
    let mut world = World::new();
    let client = world.connect();
    let closed = vec![Acl::new(Perms(0), "world", "anyone")];
    world.ok(client, [create("/a", b""), create("/a/b", b""), set_acl("/a", closed)]);
    assert_eq!(world.outcome(client, &get_data("/a", false)), ErrorCode::NO_AUTH);
    assert_eq!(world.outcome(client, &get_data("/a/b", false)), ErrorCode::OK);
}

#[test]
fn a_watch_is_a_one_time_trigger() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/a", b""), get_data("/a", true)]);
    world.ok(client, [set_data("/a", b"1"), set_data("/a", b"2")]);
    assert_eq!(world.events(client), ["NodeDataChanged /a"]);
    assert_eq!(world.state.member(client.member).watches().count_of(client.session), 0);
}

#[test]
fn a_watch_is_on_the_data_or_on_the_children() {
    let mut world = World::new();
    let (data, children) = (world.connect(), world.connect());
    world.ok(data, [create("/a", b""), get_data("/a", true)]);
    world.ok(children, [get_children("/a", true), set_data("/a", b"1")]);
    world.ok(data, [get_data("/a", true), create("/a/b", b"")]);
    assert_eq!(world.events(data), ["NodeDataChanged /a"]);
    assert_eq!(world.events(children), ["NodeChildrenChanged /a"]);
}

#[test]
fn watches_are_ordered_with_respect_to_replies() {
    let mut world = World::new();
    let client = world.connect();
    world.call(client, &exists("/a", true));
    world.ok(client, [create("/a", b"")]);
    assert_eq!(world.heard(client), ["reply", "NodeCreated /a", "reply"]);
}

#[test]
fn a_client_sees_the_watch_event_before_the_new_data() {
    let mut world = World::new();
    let (watcher, writer) = (world.connect(), world.connect());
    world.call(watcher, &exists("/a", true));
    world.ok(writer, [create("/a", b"")]);
    world.ok(watcher, [get_data("/a", false)]);
    assert_eq!(world.heard(watcher), ["reply", "NodeCreated /a", "reply"]);
}

#[test]
fn the_order_of_watch_events_is_the_order_of_the_updates() {
    let mut world = World::new();
    let (watcher, first, second) = (world.connect(), world.connect(), world.connect());
    world.ok(watcher, [get_children("/", true), add_watch("/", WatchMode::RECURSIVE)]);
    world.ok(first, [create("/b", b"")]);
    world.ok(second, [multi([create("/a", b""), set_data("/b", b"1")])]);
    world.ok(first, [delete("/a")]);
    assert_eq!(
        world.events(watcher),
        [
            "NodeCreated /b",
            "NodeChildrenChanged /",
            "NodeCreated /a",
            "NodeDataChanged /b",
            "NodeDeleted /a"
        ]
    );
}

#[test]
fn a_watcher_is_told_only_once_for_a_given_notification() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [create("/a", b""), exists("/a", true), get_data("/a", true)]);
    world.ok(client, [get_children("/a", true), add_watch("/a", WatchMode::PERSISTENT)]);
    world.ok(client, [add_watch("/", WatchMode::RECURSIVE), delete("/a")]);
    assert_eq!(world.events(client), ["NodeDeleted /a"]);
}

#[test]
fn persistent_watches_are_not_removed_when_triggered() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [add_watch("/a", WatchMode::PERSISTENT)]);
    world.ok(client, [create("/a", b""), delete("/a"), create("/a", b""), create("/a/b", b"")]);
    assert_eq!(
        world.events(client),
        ["NodeCreated /a", "NodeDeleted /a", "NodeCreated /a", "NodeChildrenChanged /a"]
    );
}

#[test]
fn a_removed_watch_does_not_fire() {
    let mut world = World::new();
    let client = world.connect();
    world.ok(client, [get_children("/", true), add_watch("/", WatchMode::RECURSIVE)]);
    let remove = Request::RemoveWatches { path: Some("/".into()), kind: WatcherType::ANY };
    world.ok(client, [remove, create("/a", b"")]);
    assert_eq!(world.events(client), NOTHING);
}

/// The guide names the one exception too: a node that came and went in the meantime.
#[test]
fn on_reconnecting_watches_are_registered_again_and_triggered_if_needed() {
    let mut world = World::new();
    let (watcher, writer) = (world.connect(), world.connect());
    world.ok(watcher, [create("/changed", b""), create("/same", b""), get_data("/changed", true)]);
    let since = world.state.zxid();
    world.state.detach(watcher.member, watcher.session);
    world.ok(writer, [set_data("/changed", b"1"), create("/brief", b""), delete("/brief")]);
    assert_eq!(world.events(watcher), NOTHING);

    let watcher = world.resume(watcher).unwrap();
    let list = |paths: &[&'static str]| Some(paths.iter().map(|&path| Some(path.into())).collect());
    let (data, exist, child) = (list(&["/changed", "/same"]), list(&["/brief"]), list(&[]));
    world.ok(watcher, [Request::SetWatches { since, data, exist, child }]);
    world.ok(writer, [delete("/same")]);
    assert_eq!(world.heard(watcher), ["NodeDataChanged /changed", "reply", "NodeDeleted /same"]);
}

//! Containers and TTL nodes, with a round of the reaper every second.

use zoolet_protocol::{Acl, Perms};

use super::world::*;
use crate::Settings;

fn world(container_unused_ms_max: i64) -> (World, Client) {
    let settings =
        Settings { reap_interval_ms: 1000, container_unused_ms_max, ..Settings::default() };
    let mut world = World::with(settings);
    let client = world.connect();
    (world, client)
}

#[test]
fn a_container_goes_in_the_round_after_its_last_child() {
    let (mut world, client) = world(0);
    world.ok(client, [container("/c"), create("/c/a", b""), exists("/c", true)]);
    world.pass(2000);
    world.ok(client, [delete("/c/a")]);
    world.pass(999);
    assert!(world.has("/c"));
    world.pass(1);
    assert_eq!(world.events(client), ["NodeDeleted /c"]);
}

#[test]
fn an_unused_container_stays_unless_a_limit_is_set() {
    for (unused_ms_max, stays) in [(0, true), (3000, false)] {
        let (mut world, client) = world(unused_ms_max);
        world.ok(client, [container("/c")]);
        world.pass(2999);
        assert!(world.has("/c"));
        world.pass(60_000);
        assert_eq!(world.has("/c"), stays);
    }
}

#[test]
fn nested_containers_go_one_level_a_round_or_all_in_a_leap() {
    let (mut world, client) = world(0);
    world.ok(client, ["/a", "/a/b", "/a/b/c", "/a/b/c/d"].map(container));
    world.ok(client, [delete("/a/b/c/d")]);
    world.pass(1000);
    assert!(world.has("/a/b") && !world.has("/a/b/c"));
    world.leap(1);
    assert!(!world.has("/a"));
}

#[test]
fn set_data_restarts_a_ttl_and_a_child_only_holds_the_node() {
    let (mut world, client) = world(0);
    world.ok(client, [with_ttl("/set", 3000), with_ttl("/parent", 3000), with_ttl("/idle", 3000)]);
    world.pass(2000);
    world.ok(client, [set_data("/set", b""), create("/parent/a", b"")]);
    world.pass(1000);
    assert_eq!(["/set", "/parent", "/idle"].map(|path| world.has(path)), [true, true, false]);
    world.ok(client, [delete("/parent/a")]);
    world.pass(1000);
    assert_eq!(["/set", "/parent"].map(|path| world.has(path)), [true, false]);
    world.pass(1000);
    assert!(!world.has("/set"));
}

#[test]
fn the_reaper_passes_over_acls_and_uses_a_zxid_for_each_node() {
    let (mut world, client) = world(0);
    let read_only = vec![Acl::new(Perms::READ, "world", "anyone")];
    world.ok(client, [with_ttl("/a", 1), with_ttl("/b", 1), set_acl("/", read_only)]);
    let before = world.state.zxid();
    world.pass(1000);
    assert_eq!(world.children(client, "/"), ["zookeeper"]);
    assert_eq!(world.state.zxid().0, before.0 + 2);
}

#[test]
fn a_plain_node_in_the_place_of_a_ttl_node_stays_and_the_server_sleeps() {
    let (mut world, client) = world(0);
    world.ok(client, [with_ttl("/a", 1), delete("/a"), create("/a", b"")]);
    world.pass(60_000);
    assert!(world.has("/a"));
    assert_eq!(world.state.next_deadline_ms(world.now), None);
}

use zoolet_protocol::{ErrorCode, Request};

use super::world::*;
use crate::Settings;

const STATS: &str = "/zookeeper/quota/a/zookeeper_stats";

/// `/a` holds three bytes, and is under a quota.
fn world(enforce_quota: bool, limits: &str) -> (World, Client) {
    let mut world = World::with(Settings { enforce_quota, ..Settings::default() });
    let client = world.connect();
    world.ok(client, [create("/a", b"123"), create("/zookeeper/quota/a", b"")]);
    world.ok(client, [create("/zookeeper/quota/a/zookeeper_limits", limits.as_bytes())]);
    world.ok(client, [create(STATS, b"")]);
    (world, client)
}

#[test]
fn usage_follows_writes_and_expiry_with_no_version_and_no_event() {
    let (mut world, client) = world(false, "count=1,bytes=1");
    let owner = world.connect();
    assert_eq!(world.text(STATS), "count=1,bytes=3");
    world.ok(owner, [ephemeral("/a/e"), set_data("/a/e", b"45"), create("/ab", b"elsewhere")]);
    assert_eq!(world.text(STATS), "count=2,bytes=5");
    world.pass(9000);
    world.ok(client, [get_data(STATS, true)]);
    world.pass(3000);
    assert_eq!((world.text(STATS), world.stat(STATS).version), ("count=1,bytes=3", 0));
    assert_eq!(world.events(client), NOTHING);
}

#[test]
fn only_an_enforced_hard_limit_refuses() {
    let hard = "count=-1,bytes=-1=;byteHardLimit=3;countHardLimit=1";
    for (enforce, limits, outcome) in [
        (true, hard, ErrorCode::QUOTA_EXCEEDED),
        (false, hard, ErrorCode::OK),
        (true, "count=1,bytes=3", ErrorCode::OK),
    ] {
        let (mut world, client) = world(enforce, limits);
        assert_eq!(world.outcome(client, &set_data("/a", b"abc")), ErrorCode::OK);
        assert_eq!(world.outcome(client, &set_data("/a", b"1234")), outcome);
        assert_eq!(world.outcome(client, &create("/a/b", b"")), outcome);
    }
}

/// Each of these stops Apache, so no transcript can hold them.
#[test]
fn quota_nodes_that_make_no_sense_are_left_alone() {
    let (mut world, client) = world(false, "count=1,bytes=1");
    world.ok(client, [set_data(STATS, b"nonsense"), create("/a/b", b"")]);
    assert_eq!(world.text(STATS), "nonsense");
    let null = Request::SetData { path: Some(STATS.into()), data: None, version: -1 };
    world.ok(client, [null, delete("/a/b")]);
    let root_limits = "/zookeeper/quota/zookeeper_limits";
    world.ok(client, [create(root_limits, b""), create("/b", b""), delete(root_limits)]);
}

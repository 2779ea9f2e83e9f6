//! zoolet's own limits. Each refuses cleanly, and gives way again once there is room.

use zoolet_protocol::{Acl, ConnectRequest, ErrorCode, Operations, Perms, Request, WatchMode};

use super::world::*;
use crate::{Settings, Tree};

#[test]
fn at_the_limit_on_sessions_only_a_resume_gets_in() {
    let mut world = World::with(Settings { sessions_max: 1, ..Settings::default() });
    let client = world.connect();
    assert!(world.handshake(&ConnectRequest::default()).is_none());
    let client = world.resume(client).unwrap();
    world.ok(client, [Request::CloseSession]);
    assert!(world.handshake(&ConnectRequest::default()).is_some());
}

#[test]
fn a_full_tree_refuses_growth_and_allows_the_rest() {
    let tree_bytes_max = Tree::initial().bytes() + 1000;
    let mut world = World::with(Settings { tree_bytes_max, ..Settings::default() });
    let client = world.connect();
    world.ok(client, [create("/a", &[0; 1000])]);
    for growth in [create("/b", b""), set_data("/a", &[0; 1001]), multi([create("/b", b"")])] {
        assert_eq!(world.outcome(client, &growth), ErrorCode::QUOTA_EXCEEDED);
    }
    world.ok(client, [set_data("/a", &[1; 1000]), set_data("/a", b""), create("/b", b"")]);
    world.ok(client, [delete("/a"), delete("/b")]);
    assert_eq!(world.state.tree().bytes(), Tree::initial().bytes());
    assert_eq!(world.state.tree().approximate_data_size(), 44);
}

#[test]
fn a_connection_with_too_many_watches_gets_no_more_until_one_fires() {
    let mut world = World::with(Settings { watch_bytes_max: 1, ..Settings::default() });
    let (client, other) = (world.connect(), world.connect());
    world.ok(client, [create("/a", b""), get_data("/a", true)]);
    for request in [get_data("/", true), add_watch("/", WatchMode::PERSISTENT)] {
        assert_eq!(world.outcome(client, &request), ErrorCode::QUOTA_EXCEEDED);
    }
    world.ok(other, [get_data("/", true)]);
    world.ok(client, [get_data("/", false), set_data("/a", b""), get_data("/", true)]);
}

#[test]
fn the_reply_to_a_multi_read_is_bounded() {
    let mut world = World::with(Settings { multi_read_bytes_max: 100, ..Settings::default() });
    let client = world.connect();
    let reads =
        |count| Request::MultiRead { operations: Operations(vec![get_data("/a", false); count]) };
    world.ok(client, [create("/a", &[0; 50]), reads(2)]);
    assert_eq!(world.outcome(client, &reads(3)), ErrorCode::QUOTA_EXCEEDED);
}

#[test]
fn logins_are_bounded_in_number_and_size() {
    let mut world = World::new();
    let (many, long) = (world.connect(), world.connect());
    for user in 1..1024 {
        world.ok(many, [log_in(&format!("{user}:p"))]);
    }
    assert_eq!(world.outcome(many, &log_in("one-more:p")), ErrorCode::AUTH_FAILED);
    assert_eq!(world.outcome(long, &log_in(&"u".repeat(5000))), ErrorCode::AUTH_FAILED);
}

#[test]
fn the_auth_scheme_cannot_blow_a_small_request_up() {
    let mut world = World::new();
    let client = world.connect();
    let entries = |count| (0..count).map(|perms| Acl::new(Perms(!perms), "auth", "")).collect();
    world.ok(client, [log_in(&"u".repeat(4000)), create("/a", b""), set_acl("/a", entries(200))]);
    assert_eq!(world.outcome(client, &set_acl("/a", entries(300))), ErrorCode::INVALID_ACL);
}

#[test]
fn a_deep_tree_needs_no_deep_stack() {
    let test = || {
        let mut world = World::new();
        let client = world.connect();
        let deepest = "/a".repeat(400);
        world.ok(client, (1..=400).map(|depth| create(&deepest[..depth * 2], b"")));
        assert_eq!(dump(&world.state.snapshot().tree).len(), 404);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap();
}

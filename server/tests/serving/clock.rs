use std::time::Duration;

use zoolet_protocol::{Acl, CreateMode, Request};
use zoolet_test_support::requests::*;

use crate::{connect, start, start_with};

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn advancing_ends_detached_sessions_and_spares_connected_ones() {
    let (server, mut connected) = start();
    let mut detached = connect(&server);
    detached.ok(&create_as("/mine", b"", CreateMode::EPHEMERAL));
    server.disconnect(detached.session).unwrap();
    server.advance_clock(Duration::from_secs(1)).unwrap();
    assert!(connected.node("/mine").is_some());
    server.advance_clock(HOUR).unwrap();
    assert_eq!(connected.node("/mine"), None);
}

#[test]
fn advancing_reaps_ttl_nodes_and_nested_containers() {
    let (server, mut client) = start();
    let (data, acl) = (None, Some(vec![Acl::OPEN]));
    for path in ["/outer", "/outer/inner"] {
        let (path, data, acl) = (Some(path.into()), data.clone(), acl.clone());
        client.ok(&Request::CreateContainer { path, data, acl, mode: CreateMode::CONTAINER });
    }
    let path = Some("/outer/inner/ttl".into());
    client.ok(&Request::CreateTtl { path, data, acl, mode: CreateMode::TTL, ttl_ms: 7_000_000 });
    server.advance_clock(HOUR).unwrap();
    assert!(client.node("/outer/inner/ttl").is_some());
    server.advance_clock(HOUR).unwrap();
    assert_eq!(client.node("/outer"), None);
}

#[test]
fn new_nodes_are_stamped_by_the_moved_clock() {
    let (server, mut client) = start();
    client.ok(&create("/before", b""));
    server.advance_clock(HOUR).unwrap();
    client.ok(&create("/after", b""));
    let [before, after] = ["/before", "/after"].map(|path| client.node(path).unwrap().1.ctime);
    assert!(after - before >= 3_600_000);
}

#[test]
fn paused_expiry_outlasts_any_wait_and_resuming_grants_a_full_timeout() {
    let (server, client) = start();
    server.disconnect(client.session).unwrap();
    server.pause_expiry();
    server.advance_clock(HOUR).unwrap();
    server.resume_expiry();
    server.advance_clock(Duration::from_secs(1)).unwrap();
    assert_eq!(server.sessions().len(), 1);
    server.advance_clock(HOUR).unwrap();
    assert_eq!(server.sessions(), []);
}

#[test]
fn the_clock_has_an_end() {
    let (server, mut client) = start();
    let refusal = server.advance_clock(Duration::MAX).unwrap_err();
    assert_eq!(refusal.to_string(), "ms: the clock can be at most 1000 years ahead");
    client.ok(&Request::Ping);
}

#[test]
fn advancing_by_nothing_reaps_nothing() {
    let (server, mut client) = start();
    let (path, acl) = (Some("/c".into()), Some(vec![Acl::OPEN]));
    client.ok(&Request::CreateContainer { path, data: None, acl, mode: CreateMode::CONTAINER });
    client.ok(&multi([create("/c/a", b""), delete("/c/a")]));
    server.advance_clock(Duration::ZERO).unwrap();
    assert!(client.node("/c").is_some());
}

#[test]
fn the_clock_does_not_go_back_across_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let config = zoolet::Config::default().set("extendedTypesEnabled", "true").unwrap();
    let open = || start_with(config.clone().data_dir(directory.path()));
    let (server, mut client) = open();
    server.advance_clock(30 * 24 * HOUR).unwrap();
    let (path, acl) = (Some("/ttl".into()), Some(vec![Acl::OPEN]));
    client.ok(&create("/a", b""));
    client.ok(&Request::CreateTtl { path, data: None, acl, mode: CreateMode::TTL, ttl_ms: 3000 });
    server.stop().unwrap();

    let (server, mut client) = open();
    client.ok(&set_data("/a", b"later"));
    let stat = client.node("/a").unwrap().1;
    assert!(stat.mtime >= stat.ctime, "{stat:?}");
    server.advance_clock(Duration::from_secs(3)).unwrap();
    assert_eq!(client.node("/ttl"), None);
}

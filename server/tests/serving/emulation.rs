//! What emulation adds to the answers, which the transcripts in tests/apache/parity hold.

use zoolet::{Config, ErrorCode, Fault, JournalFilter, Release, Server};
use zoolet_protocol::{Acl, CreateMode, Perms, Request, WatchMode, WatcherType};
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use crate::{connect, start, start_with};

fn emulating(release: Release) -> Config {
    Config::default().emulate(release)
}

fn add_watch(path: &str, mode: WatchMode) -> Request<'_> {
    Request::AddWatch { path: Some(path.into()), mode }
}

fn create_with<'a>(path: &'a str, acl: Acl<'a>) -> Request<'a> {
    let (path, acl) = (Some(path.into()), Some(vec![acl]));
    Request::Create { path, data: None, acl, mode: CreateMode::PERSISTENT }
}

fn create2(path: &str) -> Request<'_> {
    let (path, acl) = (Some(path.into()), Some(vec![Acl::OPEN]));
    Request::Create2 { path, data: None, acl, mode: CreateMode::PERSISTENT }
}

#[test]
fn a_release_is_named_by_its_line_or_its_last_version() {
    for release in Release::ALL {
        assert_eq!(release.to_string().parse(), Ok(*release));
        assert_eq!(format!(" {}\r\n", release.version()).parse(), Ok(*release));
        let version = emulating(*release).reported_version();
        assert!(version.starts_with(&format!("{}-zoolet-", release.version())), "{version}");
    }
    for text in ["", "3", "3.3", "3.10", "3.5.7", "3.50"] {
        let refusal = text.parse::<Release>().unwrap_err().to_string();
        assert!(refusal.contains("from 3.4 to 3.9"), "{refusal}");
    }
}

#[test]
fn the_oldest_release_is_the_first_that_serves_the_request() {
    let by_type = Request::RemoveWatches { path: Some("/a".into()), kind: WatcherType::RECURSIVE };
    for (request, first) in [
        (multi([create("/a", b""), delete("/a")]), Release::V3_4),
        (create_with("/a", Acl::new(Perms::ALL, "ip", "10.0.0.1")), Release::V3_4),
        (create_with("/a", Acl::new(Perms::ALL, "ip", "10.0.0.0/8")), Release::V3_5),
        (create2("/a"), Release::V3_5),
        (multi([create("/a", b""), create_as("/b", b"", CreateMode::CONTAINER)]), Release::V3_5),
        (get_data("/zookeeper/config", false), Release::V3_5),
        (add_watch("/a", WatchMode::PERSISTENT), Release::V3_6),
        (Request::GetEphemerals { prefix: None }, Release::V3_6),
        (Request::WhoAmI, Release::V3_7),
        (create_with("/a", Acl::new(Perms::ALL, "ip", "::1")), Release::V3_9),
        (by_type, Release::V3_9),
    ] {
        for &release in Release::ALL {
            let (server, mut client) = start_with(emulating(release));
            client.call(&request).unwrap();
            let op = request.op().to_string();
            let entry = server.journal(&JournalFilter::default().op(&op)).unwrap().remove(0);
            let is_served = matches!(&*entry.result, "Ok" | "NoWatcher");
            assert_eq!(is_served, release >= first, "{entry:?} on {release}");
            assert_eq!(entry.needs, (!is_served).then_some(first), "{entry:?} on {release}");
            assert_eq!(server.oldest_release().release, first, "{request:?}");
        }
    }
}

#[test]
fn the_oldest_release_names_its_request_and_lasts_until_a_reset() {
    let config = Config::default().set("zoolet.maxJournalEntries", "0").unwrap();
    let (server, mut client) = start_with(config);
    client.ok(&add_watch("/first", WatchMode::RECURSIVE));
    client.ok(&add_watch("/second", WatchMode::RECURSIVE));
    client.ok(&create2("/older"));
    let oldest = server.oldest_release();
    assert_eq!(oldest.release, Release::V3_6);
    assert_eq!((oldest.op.unwrap(), oldest.path.unwrap()), ("addWatch".into(), "/first".into()));
    server.reset().unwrap();
    let oldest = server.oldest_release();
    assert_eq!((oldest.release, oldest.op), (Release::V3_4, None));
}

#[test]
fn a_fault_gives_no_request_to_a_release_that_lacks_it() {
    let (server, mut client) = start_with(emulating(Release::V3_4));
    server.add_fault(Fault::error(ErrorCode::NODE_EXISTS).times(1)).unwrap();
    assert_eq!(client.outcome(&create2("/a")), ErrorCode::UNIMPLEMENTED);
    assert!(client.is_closed());
    assert_eq!(connect(&server).node("/a"), None);
}

#[test]
fn a_recursive_watch_gives_away_no_hidden_name() {
    let (server, mut watcher) = start_with(emulating(Release::V3_6));
    let (mut writer, write_only) = (connect(&server), Acl::new(Perms::WRITE, "world", "anyone"));
    watcher.ok(&add_watch("/", WatchMode::RECURSIVE));
    writer.ok(&create_with("/hidden", write_only));
    writer.ok(&create("/open", b""));
    assert_eq!(watcher.next_event().1, "/open");
}

#[test]
fn the_config_node_follows_the_release_in_one_data_directory() {
    let home = tempfile::tempdir().unwrap();
    let kept = ["/by-3.9", "/by-3.4", "/by-3.5"];
    for (run, release) in [Release::V3_9, Release::V3_4, Release::V3_5].into_iter().enumerate() {
        let config = emulating(release).data_dir(home.path());
        let config = config.set("zoolet.snapshotAtStartAndStop", "true").unwrap();
        let (_server, mut client) = start_with(config);
        client.ok(&create(kept[run], b""));
        assert!(kept[..=run].iter().all(|path| client.node(path).is_some()));
        assert_eq!(client.node("/zookeeper/config").is_some(), release != Release::V3_4);
    }
}

#[test]
fn a_reset_brings_no_config_node_to_3_4_and_nobody_can_create_one() {
    let server = Server::with_config(emulating(Release::V3_4)).unwrap();
    server.reset().unwrap();
    let mut client = connect(&server);
    assert_eq!(client.children("/zookeeper"), ["quota"]);
    assert_eq!(client.outcome(&create("/zookeeper/config", b"")), ErrorCode::BAD_ARGUMENTS);
    assert_eq!(start().1.children("/zookeeper"), ["config", "quota"]);
}

#[test]
fn every_member_of_an_ensemble_answers_as_the_release() {
    for (release, has_config) in [(Release::V3_4, false), (Release::V3_5, true)] {
        let server = Server::with_config(emulating(release).ensemble(3)).unwrap();
        server.elect_member(2).unwrap();
        server.reset().unwrap();
        for member in server.members() {
            let mut client = Client::connect(member.address).unwrap();
            assert_eq!(client.node("/zookeeper/config").is_some(), has_config);
            client.ok(&create(&format!("/by-{}", member.id), b""));
            let refused = add_watch("/", WatchMode::RECURSIVE);
            assert_eq!(client.outcome(&refused), ErrorCode::UNIMPLEMENTED);
        }
    }
}

#[test]
fn a_held_write_that_the_release_lacks_is_not_applied_after_its_client_has_gone() {
    let (server, mut client) = start_with(emulating(Release::V3_4));
    server.add_fault(Fault::hold().times(1)).unwrap();
    client.send(&create2("/a")).unwrap();
    let held = server.wait_for_held(None, PATIENCE).unwrap();
    server.disconnect(client.session).unwrap();
    server.release(held.id).unwrap();
    assert_eq!(connect(&server).node("/a"), None);
}

//! What clients may keep in the server.

use zoolet_protocol::{Acl, ErrorCode, Operations, Perms, Request, WatchMode};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, delete, exists, get_data, multi, set_data};

use crate::{connect, serve};

#[test]
fn a_session_past_the_limit_is_refused_while_others_resume() {
    let server = serve(&[("zoolet.maxSessions", 1)]);
    let first = connect(&server);
    assert!(Client::connect(server.address()).is_err());
    first.resume(server.address()).unwrap().ok(&Request::CloseSession);
    connect(&server).ok(&Request::Ping);
}

#[test]
fn a_full_tree_refuses_to_grow_and_may_still_shrink() {
    let server = serve(&[("zoolet.maxTreeBytes", 10_000)]);
    let mut client = connect(&server);
    client.ok(&create("/small", b""));
    client.ok(&create("/large", &[0; 10_000]));
    assert_eq!(client.outcome(&create("/more", b"")), ErrorCode::QUOTA_EXCEEDED);
    assert_eq!(client.outcome(&set_data("/small", b"more")), ErrorCode::QUOTA_EXCEEDED);
    client.ok(&multi([create("/more", b"")]));
    assert!(client.node("/more").is_none());
    client.ok(&delete("/small"));
    client.ok(&set_data("/large", b""));
    client.ok(&create("/more", b""));
}

#[test]
fn one_connection_s_watches_are_refused_until_some_have_fired() {
    let server = serve(&[("zoolet.maxWatchBytes", 1000)]);
    let (mut watcher, mut other) = (connect(&server), connect(&server));
    let long = format!("/{}", "a".repeat(1000));
    assert_eq!(watcher.outcome(&exists(&long, true)), ErrorCode::NO_NODE);
    let none = || Some(Vec::new());
    for request in [
        exists("/", true),
        Request::AddWatch { path: Some("/".into()), mode: WatchMode::PERSISTENT },
        Request::SetWatches {
            since: Default::default(),
            data: Some(vec![Some("/".into())]),
            exist: none(),
            child: none(),
        },
    ] {
        assert_eq!(watcher.outcome(&request), ErrorCode::QUOTA_EXCEEDED, "{request:?}");
    }
    watcher.ok(&exists("/", false));
    other.ok(&exists("/", true));
    other.ok(&create(&long, b""));
    watcher.ok(&exists("/", true));
}

#[test]
fn a_multi_read_with_too_large_a_reply_is_refused() {
    let server = serve(&[("zoolet.maxMultiReadBytes", 1000)]);
    let mut client = connect(&server);
    client.ok(&create("/a", &[0; 500]));
    let read =
        |count| Request::MultiRead { operations: Operations(vec![get_data("/a", false); count]) };
    client.ok(&read(2));
    assert_eq!(client.outcome(&read(3)), ErrorCode::QUOTA_EXCEEDED);
}

#[test]
fn too_many_logins_or_too_long_a_name_fail() {
    let server = serve(&[]);
    let log_in = |client: &mut Client, user: String| {
        let credential = Some(format!("{user}:password").into_bytes().into());
        client.outcome(&Request::Auth { kind: 0, scheme: Some("digest".into()), credential })
    };
    let mut client = connect(&server);
    let failure = (1..2000).find(|user| log_in(&mut client, user.to_string()) != ErrorCode::OK);
    // Its address is one of the 1,024.
    assert_eq!(failure, Some(1024));
    assert!(client.is_closed());

    let mut client = connect(&server);
    assert_eq!(log_in(&mut client, "a".repeat(4000)), ErrorCode::OK);
    assert_eq!(log_in(&mut client, "a".repeat(4096)), ErrorCode::AUTH_FAILED);
}

#[test]
fn an_acl_that_expands_too_far_is_invalid() {
    let server = serve(&[]);
    let mut client = connect(&server);
    let credential = Some(format!("{}:password", "a".repeat(4000)).into_bytes().into());
    client.ok(&Request::Auth { kind: 0, scheme: Some("digest".into()), credential });
    let set_acl = |entries| {
        let acl = (0..entries).map(|bits| Acl::new(Perms(bits), "auth", "")).collect();
        Request::SetAcl { path: Some("/".into()), acl: Some(acl), version: -1 }
    };
    assert_eq!(client.outcome(&set_acl(270)), ErrorCode::INVALID_ACL);
    client.ok(&set_acl(250));
}

#[test]
fn acls_fill_the_tree_too_until_their_nodes_go() {
    let server = serve(&[("zoolet.maxTreeBytes", 10_000)]);
    let mut client = connect(&server);
    let id = format!("{}:hash", "u".repeat(10_000));
    let set_acl = |path: &'static str| {
        let acl = Some(vec![Acl::OPEN, Acl::new(Perms::ALL, "digest", &id)]);
        Request::SetAcl { path: Some(path.into()), acl, version: -1 }
    };
    client.ok(&create("/a", b""));
    client.ok(&set_acl("/a"));
    assert_eq!(client.outcome(&set_acl("/")), ErrorCode::QUOTA_EXCEEDED);
    assert_eq!(client.outcome(&create("/b", b"")), ErrorCode::QUOTA_EXCEEDED);
    client.ok(&delete("/a"));
    client.ok(&create("/b", b""));
}

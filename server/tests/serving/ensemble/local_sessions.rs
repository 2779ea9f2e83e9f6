//! The controls reach a session that only its member knows.

use std::time::Duration;

use zoolet::{Config, Server};
use zoolet_protocol::SessionId;
use zoolet_test_support::Client;

use super::{address, client};

fn start() -> Server {
    let config = Config::default().ensemble(3).set("localSessionsEnabled", "true").unwrap();
    Server::with_config(config.set("zoolet.maxSessions", "2").unwrap()).unwrap()
}

fn is_alive(server: &Server, client: &Client) -> bool {
    client.resume(address(server, 1)).unwrap().session != SessionId(0)
}

#[test]
fn a_local_session_is_listed_and_can_be_disconnected_and_expired() {
    let server = start();
    let mut local = client(&server, 1);
    let listed: Vec<_> = server.sessions().iter().map(|it| (it.id, it.member)).collect();
    assert_eq!(listed, [(local.session, Some(1))]);

    server.disconnect(local.session).unwrap();
    assert!(local.is_closed() && is_alive(&server, &local));
    server.expire(local.session).unwrap();
    assert!(!is_alive(&server, &local) && server.sessions().is_empty());
}

#[test]
fn a_local_session_outlasts_a_pause_of_expiry_but_no_reset() {
    let server = start();
    let local = client(&server, 1);
    server.pause_expiry();
    server.disconnect(local.session).unwrap();
    server.advance_clock(Duration::from_secs(3600)).unwrap();
    server.resume_expiry();
    server.advance_clock(Duration::from_secs(1)).unwrap();
    assert!(is_alive(&server, &local));

    server.reset().unwrap();
    assert!(!is_alive(&server, &local));
}

#[test]
fn local_sessions_count_towards_the_limit() {
    let server = start();
    let _both = [client(&server, 1), client(&server, 2)];
    assert!(Client::connect(address(&server, 3)).is_err());
}

use std::io::Write;
use std::net::{Shutdown, TcpListener, TcpStream};

use zoolet::{Config, Server};
use zoolet_protocol::{
    ConnectRequest, CreateMode, ErrorCode, EventType, Request, RequestHeader, WatchMode, frame,
};
use zoolet_test_support::Client;
use zoolet_test_support::requests::*;

use crate::{connect, start, start_with};

fn frames<'a>(requests: impl IntoIterator<Item = Request<'a>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (xid, request) in (1..).zip(requests) {
        frame::put(&mut bytes, &(RequestHeader { xid, op: request.op() }, &request));
    }
    bytes
}

#[test]
fn dropping_the_server_closes_its_connections_and_its_port() {
    let (server, mut client) = start();
    let address = server.address();
    drop(server);
    assert!(client.is_closed());
    let again = Server::with_config(Config::default().listen(address)).unwrap();
    assert_eq!(again.address(), address);
}

#[test]
fn a_taken_port_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let error = Server::with_config(Config::default().listen(address)).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("cannot listen on {address}: the port is taken")),
        "{error}"
    );
}

#[tokio::test]
async fn it_starts_and_stops_inside_another_runtime() {
    let (server, mut client) = start();
    client.ok(&Request::Ping);
    server.stop().unwrap();
}

#[test]
fn a_long_pipeline_is_answered_in_order() {
    let (_server, mut client) = start();
    client.ok(&create("/a", &[7; 500]));
    let count = 20_000;
    let mut socket = client.socket().try_clone().unwrap();
    let bytes = frames((0..count).map(|_| get_data("/a", false)));
    let writer = std::thread::spawn(move || socket.write_all(&bytes));
    for xid in 1..=count {
        assert_eq!(client.receive().unwrap().header.xid, xid);
    }
    writer.join().unwrap().unwrap();
}

#[test]
fn frames_may_arrive_a_byte_at_a_time() {
    let (server, mut bystander) = start();
    let mut client = Client::open(server.address()).unwrap();
    let mut bytes = Vec::new();
    frame::put(&mut bytes, &ConnectRequest { timeout_ms: 30_000, ..ConnectRequest::default() });
    bytes.extend(frames([create("/a", b"x")]));
    for byte in bytes {
        client.socket().write_all(&[byte]).unwrap();
        // A round trip beside it gives the server a turn to read that byte alone.
        bystander.ok(&Request::Ping);
    }
    client.read_frame().unwrap();
    assert_eq!(client.receive().unwrap().header.error, ErrorCode::OK);
}

#[test]
fn the_largest_frame_is_served_and_one_byte_more_is_not() {
    let (_server, mut client) = start();
    client.ok(&create("/a", b""));
    let overhead = frames([set_data("/a", b"")]).len() - frame::PREFIX_BYTES;
    let data = vec![1; frame::DEFAULT_MAX_BYTES - overhead];
    client.ok(&set_data("/a", &data));
    assert_eq!(client.node("/a").unwrap().0, data);
    client.socket().write_all(&(frame::DEFAULT_MAX_BYTES as i32 + 1).to_be_bytes()).unwrap();
    assert!(client.is_closed());
}

#[test]
fn a_bad_frame_costs_only_its_connection_and_not_the_replies_before_it() {
    let (server, mut bystander) = start();
    for bad in [&[0, 0, 0, 0][..], &[0xff; 4], &[0, 0, 0, 2, 1, 1]] {
        let mut client = connect(&server);
        client.socket().write_all(&[&frames([exists("/", false)]), bad].concat()).unwrap();
        assert_eq!(client.receive().unwrap().header.xid, 1);
        assert!(client.is_closed());
        assert_eq!(client.resume(server.address()).unwrap().session, client.session);
    }
    bystander.ok(&Request::Ping);
}

#[test]
fn a_client_that_closes_its_half_still_gets_its_replies() {
    let (_server, mut client) = start();
    client.socket().write_all(&frames([create("/a", b""), exists("/a", false)])).unwrap();
    client.socket().shutdown(Shutdown::Write).unwrap();
    assert_eq!([1, 2].map(|_| client.receive().unwrap().header.xid), [1, 2]);
    assert!(client.is_closed());
}

#[test]
fn requests_behind_a_close_have_no_effect() {
    let (server, mut client) = start();
    client.socket().write_all(&frames([Request::CloseSession, create("/late", b"")])).unwrap();
    assert_eq!(client.receive().unwrap().header.xid, 1);
    assert!(client.is_closed());
    assert_eq!(connect(&server).node("/late"), None);
}

#[test]
fn a_resume_closes_the_older_connection_and_outlives_it() {
    let (server, mut old) = start();
    let mut new = old.resume(server.address()).unwrap();
    assert!(old.is_closed());
    drop(old);
    new.ok(&get_children("/", true));
    connect(&server).ok(&create("/a", b""));
    assert_eq!(new.next_event(), (EventType::NODE_CHILDREN_CHANGED, "/".into()));
}

#[test]
fn a_silent_session_expires_by_the_real_clock() {
    let config = Config::default().set("tickTime", "20").unwrap();
    let (server, mut watcher) = start_with(config.set("maxSessionTimeout", "60000").unwrap());
    let hello = ConnectRequest { timeout_ms: 1, ..ConnectRequest::default() };
    let mut bytes = Vec::new();
    frame::put(&mut bytes, &hello);
    bytes.extend(frames([create_as("/mine", b"", CreateMode::EPHEMERAL)]));
    watcher.ok(&Request::AddWatch { path: Some("/mine".into()), mode: WatchMode::PERSISTENT });
    let mut silent = TcpStream::connect(server.address()).unwrap();
    silent.write_all(&bytes).unwrap();
    let kinds = [(); 2].map(|()| watcher.next_event().0);
    assert_eq!(kinds, [EventType::NODE_CREATED, EventType::NODE_DELETED]);
}

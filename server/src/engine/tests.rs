use std::io::Write;
use std::net::TcpStream;
use std::thread;

use zoolet_protocol::{Request, RequestHeader, frame};
use zoolet_test_support::requests::*;
use zoolet_test_support::{Client, PATIENCE};

use crate::{Config, JournalFilter, Server};

#[test]
fn a_wait_sees_what_the_next_request_undoes() {
    let config = Config::default().set("zoolet.maxJournalEntries", "1").unwrap();
    let server = Server::with_config(config).unwrap();
    let client = Client::connect(server.address()).unwrap();
    let mut batch = Vec::new();
    for (xid, request) in (1..).zip([create("/a", b"x"), get_data("/a", true), delete("/a")]) {
        frame::put(&mut batch, &(RequestHeader { xid, op: request.op() }, request));
    }
    let creates = JournalFilter::default().op("create");
    thread::scope(|scope| {
        scope.spawn(|| {
            assert_eq!(server.wait_for_node("/a", PATIENCE).unwrap().stat.data_length, 1)
        });
        scope.spawn(|| assert_eq!(server.wait_for_watch("/a", PATIENCE).unwrap().path, "/a"));
        scope.spawn(|| {
            assert_eq!(server.wait_for_journal(&creates, PATIENCE).unwrap().result, "Ok")
        });
        while server.engine.lock().waiters < 3 {
            thread::yield_now();
        }
        client.socket().write_all(&batch).unwrap();
    });
}

#[test]
fn a_panic_under_the_lock_stops_the_server_and_says_so() {
    let server = Server::start().unwrap();
    let (address, controls) = (server.address(), (*server).clone());
    let mut client = Client::connect(address).unwrap();
    let broken_invariant = thread::spawn(move || {
        let _core = controls.engine.lock();
        panic!("this test breaks an invariant on purpose");
    });
    assert!(broken_invariant.join().is_err());
    assert!(client.call(&Request::Ping).is_err());
    assert_eq!(server.stop().unwrap_err().to_string(), "the server has panicked, and has stopped");
    assert!(TcpStream::connect(address).is_err());
}

//! Neither a control nor a crowd of callers may take away the means to undo it.

use std::io::{ErrorKind, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Instant;

use zoolet::{Config, Server};
use zoolet_protocol::{ConnectRequest, Request};
use zoolet_test_support::{Client, PATIENCE, Zoolet};

use crate::support::*;

const LONG_WAIT: &str =
    "GET /api/wait/node?path=/never&timeoutMs=600000 HTTP/1.1\r\nHost: localhost\r\n\r\n";

fn ctl(address: SocketAddr, arguments: &str) -> String {
    printed(zoolet(&format!("ctl {arguments}")).env("ZOOKEEPER_CONNECT", address.to_string()))
}

fn refuses_tcp(address: SocketAddr) -> bool {
    TcpStream::connect(address).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
}

#[test]
fn each_control_is_undone_through_the_port_that_it_took_down() {
    for (flags, fault, remedy) in [
        ("", "begin-outage", "end-outage"),
        ("", "begin-outage --time 1h", "advance-clock 1h"),
        ("", "refuse-endpoint 0", "start-endpoint 0"),
        ("", "stop-endpoint 0", "start-endpoint 0"),
        ("--ensemble 3", "stop-member 1", "start-member 1"),
    ] {
        let server = Zoolet::spawn(zoolet(flags).env("ZOOLET_LISTEN", "0"));
        let mut client = Client::connect(server.address).unwrap();
        ctl(server.address, fault);
        assert!(client.is_closed() && client.resume(server.address).is_err(), "{fault}");
        fails(&mut zoolet(&format!("status {}", server.address)), "");
        ctl(server.address, remedy);
        assert_eq!(client.resume(server.address).unwrap().session, client.session, "{fault}");
        ctl(server.address, fault);
        ctl(server.address, "reset");
        Client::connect(server.address).unwrap().ok(&Request::Ping);
    }
}

#[test]
fn a_silent_port_answers_the_controls_and_no_client() {
    let server = Server::start().unwrap();
    done(&server, "POST /api/endpoints/0/silence", "");
    let mut client = Client::open(server.address()).unwrap();
    client.send_frame(&ConnectRequest { timeout_ms: 40_000, ..Default::default() }).unwrap();
    assert_eq!(get(&server, "/api/endpoints/0")["state"], "silent");
    assert!(server.sessions().is_empty());
    done(&server, "POST /api/endpoints/0/start", "");
    connect(&server).ok(&Request::Ping);
}

#[test]
fn a_port_that_is_down_serves_the_inspector_and_fails_health_checks() {
    for fault in ["outage/begin", "endpoints/0/silence"] {
        let server = Server::start().unwrap();
        done(&server, &format!("POST /api/{fault}"), "");
        let status = |path| call(&server, &format!("GET {path}"), "").status;
        assert_eq!(["/", "/commands/ruok", "/metrics"].map(status), [200, 503, 503]);
    }
}

#[test]
fn only_the_first_port_and_the_one_that_was_used_stay_open() {
    let server = Server::with_config(Config::default().ensemble(3)).unwrap();
    let ports = [0, 1, 2].map(|index| server.members()[index].address);
    ctl(ports[2], "members");
    ctl(ports[1], "begin-outage");
    assert_eq!(ports.map(refuses_tcp), [false, false, true]);
    ctl(ports[0], "end-outage");
}

#[test]
fn waits_give_up_their_places_when_their_callers_hang_up() {
    let server = Server::start().unwrap();
    let new_wait = || call(&server, "GET /api/wait/held?timeoutMs=1", "").status;
    let mut callers = Vec::new();
    while new_wait() != 409 {
        assert!(callers.len() < 400, "waits have no limit");
        let mut caller = socket(&server);
        caller.write_all(LONG_WAIT.as_bytes()).unwrap();
        callers.push(caller);
    }
    drop(callers);
    let started = Instant::now();
    while new_wait() != 408 {
        assert!(started.elapsed() < PATIENCE, "the places are still taken");
    }
}

#[test]
fn a_caller_that_closes_only_its_own_side_is_answered() {
    let server = Server::start().unwrap();
    for (request, expected) in [
        ("PUT /api/checkpoints/a HTTP/1.1\r\nHost: localhost\r\n\r\n", "204"),
        (&LONG_WAIT.replace("/never", "/"), "200"),
        (LONG_WAIT, "the caller has closed its connection"),
    ] {
        let mut caller = socket(&server);
        caller.write_all(request.as_bytes()).and(caller.shutdown(Shutdown::Write)).unwrap();
        let answer = std::io::read_to_string(caller).unwrap();
        assert!(answer.contains(expected), "{answer}");
    }
}

#[test]
fn clients_and_the_control_port_do_not_take_each_others_places() {
    for key in ["maxCnxns", "maxClientCnxns"] {
        let config = Config::default().set(key, "1").unwrap().control_listen(ANY_PORT);
        let server = Server::with_config(config).unwrap();
        let mut waiting = socket(&server);
        waiting.write_all(LONG_WAIT.as_bytes()).unwrap();
        get(&server, "/api/stats");
        let _client = connect(&server);
        assert_eq!(get(&server, "/api/stats")["sessions"], 1);
    }
}

//! The four-letter words, the AdminServer's commands and the metrics.

mod apache;
mod commands;
mod prometheus;
mod words;

use std::io::Write;
use std::net::{Shutdown, SocketAddr, TcpStream};

use serde_json::Value;
use zoolet::{Config, Server};
use zoolet_protocol::{CreateMode, Request, WatchMode};
use zoolet_test_support::requests::{
    create, create_as, delete, exists, get_children, get_data, set_data,
};
use zoolet_test_support::{Client, PATIENCE, ask, try_ask};

const WORDS: [&str; 16] = [
    "conf", "cons", "dirs", "dump", "envi", "gtmk", "hash", "isro", "mntr", "ruok", "srvr", "stat",
    "wchc", "wchp", "wchs", "crst",
];

/// `settings` are `key=value` words.
fn start(config: Config, settings: &str) -> Server {
    let mut pairs = settings.split_whitespace().map(|word| word.split_once('=').unwrap());
    let config = pairs.try_fold(config, |config, (key, value)| config.set(key, value)).unwrap();
    Server::with_config(config).unwrap()
}

/// As with a zoo.cfg, but on a free port of loopback.
fn deployed() -> Config {
    let config = Config::apache_defaults().set("admin.enableServer", "false").unwrap();
    config.listen("127.0.0.1:0".parse().unwrap())
}

/// One session with an ephemeral and a watch of every kind, after nine frames each way.
fn busy_client(address: SocketAddr) -> Client {
    let mut client = Client::connect(address).unwrap();
    client.ok(&create("/a", b"xy"));
    client.ok(&create_as("/e", b"", CreateMode::EPHEMERAL));
    client.ok(&get_data("/a", true));
    client.ok(&get_children("/", true));
    client.ok(&Request::AddWatch { path: Some("/a".into()), mode: WatchMode::PERSISTENT });
    client.ok(&Request::AddWatch { path: Some("/r".into()), mode: WatchMode::RECURSIVE });
    client.ok(&Request::Ping);
    client.ok(&exists("/e", false));
    client
}

const EVENT_SUMS: [&str; 4] = [
    "sum_node_created_watch_count",
    "sum_node_deleted_watch_count",
    "sum_node_changed_watch_count",
    "sum_node_children_watch_count",
];

/// A session that has been sent one event of the first type in `EVENT_SUMS`, two of the second,
/// and so on.
fn client_with_events(address: SocketAddr) -> Client {
    let mut client = Client::connect(address).unwrap();
    client.ok(&create("/w", b""));
    client.call(&exists("/w/a", true)).unwrap();
    for path in ["/w/a", "/w/b"] {
        client.ok(&get_children("/w", true));
        client.ok(&create(path, b""));
        client.ok(&get_children("/w", true));
        client.ok(&exists(path, true));
        client.ok(&delete(path));
    }
    for _ in 0..3 {
        client.ok(&get_data("/w", true));
        client.ok(&set_data("/w", b""));
    }
    client
}

/// Returns once the server has closed both connections.
fn drop_one_and_close_one(address: SocketAddr) {
    let [dropped, mut closed] = [address; 2].map(|address| Client::connect(address).unwrap());
    closed.ok(&Request::CloseSession);
    for client in [dropped, closed] {
        _ = client.socket().shutdown(Shutdown::Write);
        assert_eq!(std::io::read_to_string(client.socket()).unwrap(), "");
    }
}

/// The status and the body.
fn get(address: SocketAddr, path: &str) -> (u16, String) {
    let response = ask(address, format!("GET {path} HTTP/1.0\r\n\r\n"));
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
}

fn command(address: SocketAddr, name: &str) -> Value {
    serde_json::from_str(&get(address, &format!("/commands/{name}")).1).unwrap()
}

/// One line of `mntr`.
#[track_caller]
fn figure(address: SocketAddr, name: &str) -> f64 {
    let (mntr, key) = (ask(address, "mntr"), format!("zk_{name}\t"));
    mntr.lines().find_map(|line| line.strip_prefix(&key)).expect(name).parse().unwrap()
}

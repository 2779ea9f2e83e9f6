//! The four-letter words, the AdminServer's commands and the metrics.

mod apache;
mod commands;
mod words;

use std::io::Write;
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;
use zoolet::{Config, Server};
use zoolet_protocol::{CreateMode, Request, WatchMode};
use zoolet_test_support::requests::{create, create_as, exists, get_children, get_data};
use zoolet_test_support::{Client, PATIENCE};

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

fn ask(address: SocketAddr, question: impl AsRef<[u8]>) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(question.as_ref()).unwrap();
    std::io::read_to_string(stream).unwrap()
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

//! What a test can do to a simulated ensemble.
//! tests/apache/parity/scenarios has what Apache's clients see.

mod elections;
mod holds;
mod lag;
mod limits;
mod local_sessions;
mod proposals;
mod restarts;

use std::net::SocketAddr;

use zoolet::{Config, Role, Server};
use zoolet_test_support::Client;

/// Member 3 leads.
fn three() -> Server {
    Server::with_config(Config::default().ensemble(3)).unwrap()
}

fn address(server: &Server, id: u8) -> SocketAddr {
    server.members().into_iter().find(|member| member.id == id).unwrap().address
}

fn client(server: &Server, id: u8) -> Client {
    Client::connect(address(server, id)).unwrap()
}

fn roles(server: &Server) -> Vec<Role> {
    server.members().iter().map(|member| member.role).collect()
}

fn data(client: &mut Client, path: &str) -> String {
    String::from_utf8(client.node(path).unwrap().0).unwrap()
}

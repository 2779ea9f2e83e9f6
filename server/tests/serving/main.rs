//! The server through real sockets: connections, and each of the controls.

mod clock;
mod connections;
mod endpoints;
mod faults;
mod journal;
mod reset;
mod sessions;

use zoolet::{Config, Server};
use zoolet_test_support::Client;

fn start() -> (Server, Client) {
    start_with(Config::default())
}

fn start_with(config: Config) -> (Server, Client) {
    let server = Server::with_config(config).unwrap();
    let client = connect(&server);
    (server, client)
}

fn connect(server: &Server) -> Client {
    Client::connect(server.address()).unwrap()
}

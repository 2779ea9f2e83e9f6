//! Each limit of `docs/limits.md`, and what happens past it.

mod connections;
mod controls;
#[cfg(target_os = "linux")]
mod descriptors;
mod frames;
mod state;

use zoolet::{Config, Server};
use zoolet_test_support::Client;

fn serve(keys: &[(&str, usize)]) -> Server {
    let set =
        |config: Config, (key, value): &(_, usize)| config.set(key, value.to_string()).unwrap();
    Server::with_config(keys.iter().fold(Config::default(), set)).unwrap()
}

fn connect(server: &Server) -> Client {
    Client::connect(server.address()).unwrap()
}

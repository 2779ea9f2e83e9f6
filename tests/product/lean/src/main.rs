//! The library without its default features serves, and names the feature that a setting needs.

use std::error::Error;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};

use zoolet::{Config, Server};

fn main() -> Result<(), Box<dyn Error>> {
    let server = Server::start()?;
    let mut stream = TcpStream::connect(server.address())?;
    stream.write_all(b"srvr")?;
    let answer = io::read_to_string(stream)?;
    assert!(answer.contains("Mode: standalone"), "{answer}");
    server.node("/zookeeper")?;
    server.stop()?;

    assert_needs("http", Config::default().control_listen((Ipv4Addr::LOCALHOST, 0).into()));
    assert_needs("http", Config::default().set("admin.serverPort", "0")?);
    let secure = Config::default().set("secureClientPort", "0")?;
    assert_needs("tls", secure.set("ssl.keyStore.location", "server.pem")?);
    Ok(())
}

fn assert_needs(feature: &str, config: Config) {
    let error = Server::with_config(config).expect_err("the server started").to_string();
    assert!(error.contains(&format!("feature `{feature}`")), "{error}");
}

//! Stands in for `tls.rs` in a build without TLS. Neither type has a value.

use std::io;
use std::net::TcpStream;

use zoolet_security::TlsConfig;

#[derive(Clone)]
pub(super) enum Connector {}

#[derive(Clone)]
pub(super) enum Tls {}

impl Connector {
    pub fn new(_: &TlsConfig, _: bool) -> io::Result<Self> {
        Err(io::Error::other("zookeeper.client.secure needs zoolet's `tls` feature"))
    }

    pub fn handshake(&self, _: &str, _: &mut TcpStream) -> io::Result<Tls> {
        match *self {}
    }
}

impl Tls {
    pub fn encrypt(&self, _: &[u8]) -> io::Result<Vec<u8>> {
        match *self {}
    }

    pub fn decrypt(&self, _: &[u8]) -> io::Result<Vec<u8>> {
        match *self {}
    }
}

//! TLS for a connection that one thread reads while another writes.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use parking_lot::Mutex;
use zoolet_security::TlsConfig;
use zoolet_security::tls::client_config;
use zoolet_security::tls::rustls::pki_types::ServerName;
use zoolet_security::tls::rustls::{ClientConfig, ClientConnection};

#[derive(Clone)]
pub(super) struct Connector(Arc<ClientConfig>);

/// After the handshake it touches no socket, so nobody waits for the network with the lock held.
#[derive(Clone)]
pub(super) struct Tls(Arc<Mutex<ClientConnection>>);

impl Connector {
    pub fn new(config: &TlsConfig, checks_host: bool) -> io::Result<Self> {
        Ok(Self(client_config(config, checks_host).map_err(io::Error::other)?.into()))
    }

    pub fn handshake(&self, host: &str, socket: &mut TcpStream) -> io::Result<Tls> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let mut tls = ClientConnection::new(self.0.clone(), name).map_err(io::Error::other)?;
        tls.set_buffer_limit(None);
        tls.complete_io(socket)
            .map_err(|error| io::Error::other(format!("the TLS handshake failed: {error}")))?;
        Ok(Tls(Arc::new(Mutex::new(tls))))
    }
}

impl Tls {
    pub fn encrypt(&self, plain: &[u8]) -> io::Result<Vec<u8>> {
        let (mut tls, mut records) = (self.0.lock(), Vec::new());
        tls.writer().write_all(plain)?;
        while tls.wants_write() {
            tls.write_tls(&mut records)?;
        }
        Ok(records)
    }

    pub fn decrypt(&self, mut records: &[u8]) -> io::Result<Vec<u8>> {
        let (mut tls, mut plain) = (self.0.lock(), Vec::new());
        while !records.is_empty() && tls.read_tls(&mut records)? > 0 {
            let state = tls.process_new_packets().map_err(io::Error::other)?;
            tls.reader().take(state.plaintext_bytes_to_read() as u64).read_to_end(&mut plain)?;
        }
        Ok(plain)
    }
}

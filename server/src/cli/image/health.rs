//! `zkServer.sh status`: asks the server that a configuration describes.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio_rustls::rustls::{self, ClientConfig, ClientConnection, RootCertStore};
use zoolet::Config;

use crate::cli::status::{probe, srvr};

const TIMEOUT: Duration = Duration::from_secs(5);

pub fn check(config: &Config) -> Result<()> {
    let plain = config.client_address();
    let mut address = plain.or(config.secure_client_address()).context("no client port is set")?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let answer =
        probe(address.to_string(), TIMEOUT, if plain.is_some() { srvr } else { tls_hello })?;
    Ok(io::stdout().write_all(answer.as_bytes())?)
}

/// We have no certificate to log in with, so getting to see the server's has to be proof enough.
fn tls_hello(mut stream: TcpStream) -> Result<String> {
    #[allow(deprecated, reason = "ring is the one provider that is built in")]
    let trusting_nobody = ClientConfig::builder()
        .with_root_certificates(RootCertStore::empty())
        .with_no_client_auth();
    let mut connection = ClientConnection::new(trusting_nobody.into(), "localhost".try_into()?)?;
    if let Err(error) = connection.complete_io(&mut stream) {
        let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
        if !matches!(cause, Some(rustls::Error::InvalidCertificate(_))) {
            return Err(error.into());
        }
    }
    Ok("The secure port answers.\nMode: standalone\n".into())
}

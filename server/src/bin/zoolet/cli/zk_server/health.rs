//! `zkServer.sh status`: asks the server that a configuration describes.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio_rustls::rustls::{self, ClientConfig, ClientConnection, RootCertStore};
use zoolet::Config;

use crate::cli::status::{mode, probe, srvr};

const TIMEOUT: Duration = Duration::from_secs(5);

pub fn check(config: &Config) -> Result<()> {
    let plain = config.client_address();
    let mut address = plain.or(config.secure_client_address()).context("no client port is set")?;
    let mut host = address.ip().to_string();
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
        host = "localhost".into();
    }
    let (port, secure) = (address.port(), plain.is_none());
    let answer = probe(address.to_string(), TIMEOUT, if secure { tls_hello } else { srvr });
    let verdict = answer.as_deref().ok().and_then(mode);
    let verdict = verdict.unwrap_or("Error contacting service. It is probably not running.");
    let report = format!(
        "Client port found: {port}. Client address: {host}. Client SSL: {secure}.\n{verdict}\n"
    );
    io::stdout().write_all(report.as_bytes())?;
    answer.map(drop)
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
    Ok("Mode: standalone".into())
}

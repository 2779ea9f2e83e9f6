//! `zkServer.sh status`: asks the server that a configuration describes.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio_rustls::rustls::{self, ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use zoolet::Config;
use zoolet_security::TlsConfig;

use crate::cli::status::{is_without_quorum, mode, probe, srvr};

const TIMEOUT: Duration = Duration::from_secs(5);

/// With `alive`, a server that runs will do, whether or not it takes clients.
pub fn check(config: &Config, alive: bool) -> Result<()> {
    let plain = config.client_address();
    let mut address = plain.or(config.secure_client_address()).context("no client port is set")?;
    let mut host = address.ip().to_string();
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
        host = "localhost".into();
    }
    let (port, secure) = (address.port(), plain.is_none());
    let health = match secure {
        false => probe(address.to_string(), TIMEOUT, |stream| Health::of(&srvr(stream)?)),
        true => ask_by_tls(config, &address.to_string()),
    };
    let verdict = match health {
        Ok(Health::Serving(mode)) => Ok(mode),
        Ok(Health::NotShownToServe(reason)) if alive => {
            Ok(format!("The server runs, but {reason}"))
        }
        Ok(Health::NotShownToServe(reason)) => Err(anyhow!("the server runs, but {reason}")),
        Err(error) => Err(error),
    };
    let line =
        verdict.as_deref().unwrap_or("Error contacting service. It is probably not running.");
    let report = format!(
        "Client port found: {port}. Client address: {host}. Client SSL: {secure}.\n{line}\n"
    );
    io::stdout().write_all(report.as_bytes())?;
    verdict.map(drop)
}

enum Health {
    /// With the line that gives its mode.
    Serving(String),
    NotShownToServe(String),
}

impl Health {
    fn of(answer: &str) -> Result<Self> {
        if is_without_quorum(answer) {
            return Ok(Self::NotShownToServe("has no quorum, and so takes no clients".into()));
        }
        Ok(Self::Serving(mode(answer)?.into()))
    }
}

/// Logs in with the server's own certificate. If it refuses that, getting to see its certificate
/// shows that it runs, and a standalone server that runs also serves.
fn ask_by_tls(config: &Config, address: &str) -> Result<Health> {
    let own = config.tls_settings();
    let tls = TlsConfig { trust_store: own.key_store.clone(), ..own.clone() };
    let asked = probe(address.into(), TIMEOUT, move |stream| {
        let client = zoolet_security::tls::client_config(&tls, false)?;
        let connection = ClientConnection::new(client.into(), "localhost".try_into()?)?;
        Health::of(&srvr(StreamOwned::new(connection, stream))?)
    });
    asked.or_else(|error| {
        probe(address.into(), TIMEOUT, tls_hello)?;
        Ok(match config.is_standalone() {
            true => Health::Serving("Mode: standalone".into()),
            false => Health::NotShownToServe(format!(
                "a client with the key in ssl.keyStore cannot ask for its role: {}",
                error.root_cause()
            )),
        })
    })
}

fn tls_hello(mut stream: TcpStream) -> Result<()> {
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
    Ok(())
}

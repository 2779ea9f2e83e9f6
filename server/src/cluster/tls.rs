//! TLS between members, from `sslQuorum`, `portUnification` and `ssl.quorum.*`.

use std::net::IpAddr;
use std::sync::Arc;
use std::{fmt, io};

use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::{TlsAcceptor, TlsConnector};
use zoolet_cluster::{Handshake, Stream, Tls};
use zoolet_security::tls::{host_names, is_for_host};

use crate::config::QuorumConfig;
use crate::error::Cause;
use crate::net::secure::Acceptor;

/// How many of a certificate's names are looked up.
const LOOKUPS_MAX: usize = 32;

pub(super) fn open(config: &QuorumConfig) -> Result<Arc<dyn Tls>, Cause> {
    let acceptor = Acceptor::open(&config.tls, config.is_secure)?;
    Ok(Arc::new(QuorumTls { acceptor, config: config.clone() }))
}

struct QuorumTls {
    acceptor: Acceptor,
    config: QuorumConfig,
}

impl fmt::Debug for QuorumTls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.config.fmt(f)
    }
}

impl Tls for QuorumTls {
    fn is_dialled(&self) -> bool {
        self.config.is_secure
    }

    fn is_required(&self) -> bool {
        !self.config.unifies_ports
    }

    fn connect<'a>(&'a self, stream: TcpStream, host: &'a str) -> Handshake<'a> {
        Box::pin(async move {
            let peer = stream.peer_addr()?.ip().to_canonical();
            let settings = self.acceptor.stores().await?.for_dialling();
            let connector = TlsConnector::from(settings.expect("it is dialled"));
            let name = ServerName::try_from(host.to_owned()).unwrap_or(peer.into());
            let is_by_address = matches!(name, ServerName::IpAddress(_));
            let stream = connector.connect(name, stream).await?;
            let chain = stream.get_ref().1.peer_certificates().unwrap_or_default();
            let leaf = chain.first().ok_or_else(|| io::Error::other("it shows no certificate"))?;
            let is_its_own = !self.config.checks_hosts
                || is_for_host(leaf, host)
                || is_for_host(leaf, &peer.to_string())
                || (is_by_address && self.has_name_of(leaf, peer, Vec::new()).await);
            match is_its_own {
                true => Ok(Box::new(stream) as Box<dyn Stream>),
                false => Err(wrong_host(host, "hostnameVerification")),
            }
        })
    }

    fn accept(&self, stream: TcpStream, hosts: Vec<String>) -> Handshake<'_> {
        Box::pin(async move {
            let peer = stream.peer_addr()?.ip().to_canonical();
            let settings = self.acceptor.stores().await?.in_force();
            let stream = TlsAcceptor::from(settings).accept(stream).await?;
            // It has one unless `ssl.quorum.clientAuth` does without.
            if let Some([leaf, ..]) = stream.get_ref().1.peer_certificates()
                && self.config.checks_hosts
                && self.config.checks_client_hosts
                && !is_for_host(leaf, &peer.to_string())
                && !self.has_name_of(leaf, peer, hosts).await
            {
                return Err(wrong_host(&peer.to_string(), "clientHostnameVerification"));
            }
            Ok(Box::new(stream) as Box<dyn Stream>)
        })
    }
}

impl QuorumTls {
    /// Whether the certificate is for a name that resolves to `peer`. Apache asks for the name of
    /// the address instead. `hosts` are names that a wildcard may cover.
    async fn has_name_of(
        &self,
        leaf: &CertificateDer<'_>,
        peer: IpAddr,
        hosts: Vec<String>,
    ) -> bool {
        if !self.config.looks_up_names {
            return false;
        }
        let mut names = [hosts, host_names(leaf)].concat();
        names.retain(|name| is_for_host(leaf, name));
        for name in names.into_iter().take(LOOKUPS_MAX) {
            let mut found = lookup_host((name, 0)).await.into_iter().flatten();
            if found.any(|address| address.ip().to_canonical() == peer) {
                return true;
            }
        }
        false
    }
}

fn wrong_host(host: &str, key: &str) -> io::Error {
    io::Error::other(format!("its certificate is not for {host} (ssl.quorum.{key})"))
}

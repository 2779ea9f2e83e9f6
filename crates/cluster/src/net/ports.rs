//! The quorum port and the election port. Both serve the same protocol, but members dial only the
//! first. Apache's members dial the second first, which lets the log say that one has.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener as StdListener};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use zoolet_state::{PeerAddress, bracketed};

use crate::settings::Settings;

const RETRY_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub struct Ports {
    pub(crate) address: PeerAddress,
    /// Each with its listener, if that could be bound so far.
    ports: Vec<((String, u16), Option<StdListener>)>,
}

impl Ports {
    /// Fails only if a port is taken or forbidden. The member's own name may not resolve yet.
    pub fn bind(settings: &Settings) -> io::Result<Self> {
        let mut ports = Self::unbound(settings, settings.addresses[&settings.id].clone());
        for ((host, port), listener) in &mut ports.ports {
            match StdListener::bind((&**host, *port)) {
                Ok(bound) => *listener = Some(bound),
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::AddrInUse | ErrorKind::PermissionDenied
                    ) =>
                {
                    let (host, id) = (bracketed(host), settings.id);
                    let reason = format!("cannot listen on {host}:{port} for server.{id}: {error}");
                    return Err(io::Error::new(error.kind(), reason));
                }
                Err(_) => {}
            }
        }
        Ok(ports)
    }

    pub(crate) fn unbound(settings: &Settings, address: PeerAddress) -> Self {
        let host = match settings.listens_on_all_addresses {
            true if address.host.contains(':') => "::",
            true => "0.0.0.0",
            false => &address.host,
        };
        let mut numbers = vec![address.quorum_port, address.election_port];
        numbers.dedup();
        let ports = numbers.into_iter().map(|port| ((host.to_owned(), port), None)).collect();
        Self { address, ports }
    }

    /// Never returns.
    pub(crate) async fn serve(self, welcome: impl Fn(TcpStream, SocketAddr)) {
        let welcome = &welcome;
        let ports = self.ports.into_iter().map(|(address, bound)| async move {
            let listener = listen(address, bound).await;
            loop {
                match listener.accept().await {
                    Ok((stream, peer)) => welcome(stream, peer),
                    // Such as for want of file descriptors.
                    Err(_) => sleep(RETRY_INTERVAL).await,
                }
            }
        });
        join_all(ports).await;
    }
}

async fn listen((host, port): (String, u16), mut bound: Option<StdListener>) -> TcpListener {
    let mut has_warned = false;
    loop {
        let attempt = match bound.take() {
            Some(bound) => bound.set_nonblocking(true).and_then(|()| TcpListener::from_std(bound)),
            None => TcpListener::bind((&*host, port)).await,
        };
        match attempt {
            Ok(listener) => return listener,
            Err(error) if !std::mem::replace(&mut has_warned, true) => {
                let host = bracketed(&host);
                tracing::warn!("cannot listen on {host}:{port} yet, and will keep trying: {error}");
            }
            Err(_) => {}
        }
        sleep(RETRY_INTERVAL).await;
    }
}

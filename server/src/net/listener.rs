//! Binding a port, and accepting its connections.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};

use crate::engine::{Engine, Seat};

/// Room for thousands of clients that reconnect at once.
const DEFAULT_BACKLOG: i32 = 4096;
/// Out of file descriptors, accepting fails at once, and only waiting can help.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// `[::]` takes IPv4 clients too, and stands for `0.0.0.0` on a host without IPv6.
pub(crate) fn bind(address: SocketAddr, backlog: Option<i32>) -> io::Result<TcpListener> {
    let is_dual = address.ip() == Ipv6Addr::UNSPECIFIED;
    let socket = match Socket::new(Domain::for_address(address), Type::STREAM, None) {
        Err(_) if is_dual => return bind((Ipv4Addr::UNSPECIFIED, address.port()).into(), backlog),
        socket => socket?,
    };
    if is_dual {
        socket.set_only_v6(false)?;
    }
    // On Windows this would let two servers share a port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(backlog.unwrap_or(DEFAULT_BACKLOG))?;
    TcpListener::from_std(socket.into())
}

/// Gives each connection within the limits a task of its own. It never returns.
pub(crate) async fn accept<F: Future<Output: Send> + Send + 'static>(
    listener: TcpListener,
    engine: Arc<Engine>,
    endpoint: Option<usize>,
    serve: impl Fn(TcpStream, Seat) -> F,
) {
    let mut is_failing = false;
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                is_failing = false;
                let peer = SocketAddr::new(peer.ip().to_canonical(), peer.port());
                if let Some(seat) = Seat::take(&engine, peer, endpoint)
                    && stream.set_nodelay(true).is_ok()
                {
                    tokio::spawn(serve(stream, seat));
                }
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::warn!("cannot accept connections for now: {error}");
                }
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

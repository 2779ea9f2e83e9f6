//! A TCP port that can stop listening for a time, and stay reserved meanwhile.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};

use crate::platform;

/// Room for thousands of clients that reconnect at once.
const DEFAULT_BACKLOG: i32 = 4096;

/// Any thread may change its state, and clients see the change when the call returns.
#[derive(Debug)]
pub(crate) struct Port {
    /// As bound, so never with port 0.
    pub address: SocketAddr,
    backlog: i32,
    /// With the waker of the task that accepts.
    state: Mutex<(PortState, Option<Waker>)>,
}

#[derive(Debug)]
enum PortState {
    /// The runtime does not know of the socket yet.
    Listening(Socket),
    Accepting(TcpListener),
    /// Bound, if the system allows, but not listening.
    Refusing(Option<Socket>),
    Closed,
}

impl Port {
    /// `[::]` takes IPv4 clients too, and stands for `0.0.0.0` on a host without IPv6.
    pub fn listen(address: SocketAddr, backlog: Option<i32>) -> io::Result<Self> {
        let (socket, backlog) = (bind(address)?, backlog.unwrap_or(DEFAULT_BACKLOG));
        socket.listen(backlog)?;
        let address = socket.local_addr()?.as_socket().expect("it is an IP socket");
        Ok(Self { address, backlog, state: Mutex::new((PortState::Listening(socket), None)) })
    }

    /// `None` once the port is closed for good.
    pub fn poll_accept(
        &self,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<(TcpStream, SocketAddr)>>> {
        let (state, waker) = &mut *self.state.lock();
        *waker = Some(context.waker().clone());
        if let PortState::Listening(_) = state
            && let PortState::Listening(socket) = std::mem::replace(state, PortState::Closed)
        {
            *state = PortState::Accepting(TcpListener::from_std(socket.into())?);
        }
        match state {
            PortState::Accepting(listener) => listener.poll_accept(context).map(Some),
            PortState::Closed => Poll::Ready(None),
            PortState::Listening(_) | PortState::Refusing(_) => Poll::Pending,
        }
    }

    pub(super) fn refuse(&self) {
        let (state, _) = &mut *self.state.lock();
        if matches!(state, PortState::Listening(_) | PortState::Accepting(_)) {
            // The listener must be closed before its port can be bound again.
            *state = PortState::Refusing(None);
            let reserved = platform::BOUND_PORT_REFUSES.then(|| bind(self.address).ok()).flatten();
            // Without this, another server that reuses addresses could listen here.
            reserved.iter().for_each(|socket| _ = socket.set_reuse_address(false));
            *state = PortState::Refusing(reserved);
        }
    }

    pub(super) fn resume(&self) -> io::Result<()> {
        let (state, waker) = &mut *self.state.lock();
        if let PortState::Refusing(reserved) = state {
            let socket = reserved.take().map_or_else(|| bind(self.address), Ok)?;
            socket.set_reuse_address(platform::REUSES_ADDRESSES)?;
            socket.listen(self.backlog)?;
            *state = PortState::Listening(socket);
            waker.take().into_iter().for_each(Waker::wake);
        }
        Ok(())
    }

    pub(super) fn close(&self) {
        let (state, waker) = &mut *self.state.lock();
        *state = PortState::Closed;
        waker.take().into_iter().for_each(Waker::wake);
    }
}

fn bind(address: SocketAddr) -> io::Result<Socket> {
    let is_dual = address.ip() == Ipv6Addr::UNSPECIFIED;
    let socket = match Socket::new(Domain::for_address(address), Type::STREAM, None) {
        Err(_) if is_dual => return bind((Ipv4Addr::UNSPECIFIED, address.port()).into()),
        socket => socket?,
    };
    if is_dual {
        socket.set_only_v6(false)?;
    }
    socket.set_nonblocking(true)?;
    platform::bind(&socket, address)?;
    Ok(socket)
}

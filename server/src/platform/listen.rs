//! Binding a port that no other server has.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Duration;

use socket2::Socket;

use super::REUSES_ADDRESSES;

/// macOS and Windows let one listener have a port on one address while another has it on all. The
/// first then takes the local clients of the second.
const SHARES_PORTS: bool = cfg!(not(target_os = "linux"));
/// The system answers for a listener at once. Windows is slow to report that there is none.
const PROBE_TIMEOUT: Duration = Duration::from_millis(50);

/// Binds a socket that is to listen. The connections of a server that has stopped are no obstacle.
pub(crate) fn bind(socket: &Socket, address: SocketAddr) -> io::Result<()> {
    if SHARES_PORTS && is_served(address) {
        return Err(io::ErrorKind::AddrInUse.into());
    }
    // With the option, macOS may pick such a shared port as a free one.
    socket.set_reuse_address(REUSES_ADDRESSES && address.port() != 0)?;
    socket.bind(&address.into())?;
    socket.set_reuse_address(REUSES_ADDRESSES)
}

/// Whether a local client of `address` reaches a server.
fn is_served(address: SocketAddr) -> bool {
    let hosts: &[IpAddr] = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => &[Ipv4Addr::LOCALHOST.into()],
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => {
            &[Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        }
        host => &[host],
    };
    // An address of another machine cannot be bound, and is not for us to try.
    let is_local = |host: &&IpAddr| std::net::UdpSocket::bind((**host, 0)).is_ok();
    let answers = |&host: &IpAddr| {
        TcpStream::connect_timeout(&(host, address.port()).into(), PROBE_TIMEOUT).is_ok()
    };
    address.port() != 0 && hosts.iter().filter(is_local).any(answers)
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use socket2::{Domain, Type};

    use super::*;

    #[test]
    fn a_port_that_is_served_on_another_address_is_taken() {
        let (all, loopback) = (Ipv4Addr::UNSPECIFIED, Ipv4Addr::LOCALHOST);
        for (theirs, ours) in [(all, loopback), (loopback, all)] {
            let other = TcpListener::bind((theirs, 0)).unwrap();
            let address = (ours, other.local_addr().unwrap().port()).into();
            assert!(is_served(address));
            let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
            assert_eq!(bind(&socket, address).unwrap_err().kind(), io::ErrorKind::AddrInUse);
        }
    }

    #[test]
    fn a_port_without_a_listener_is_not_served() {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        bind(&socket, (Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        assert!(!is_served(socket.local_addr().unwrap().as_socket().unwrap()));
    }
}

//! All that differs between operating systems. `unix` and `windows` offer the same items.
//!
//! What only the command line needs is in the binary's own `platform` module. That keeps it out
//! of the library's dependencies and public items.

mod listen;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;

use tokio::net::TcpStream;

pub(crate) use listen::bind;
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// The machine and the user that the server runs on.
pub(crate) struct Host {
    pub name: Option<String>,
    pub os_name: Option<String>,
    pub os_version: Option<String>,
    pub architecture: Option<String>,
    pub user: Option<String>,
    pub home: Option<String>,
}

/// On Windows, `SO_REUSEADDR` would let two servers share a port.
pub(crate) const REUSES_ADDRESSES: bool = cfg!(unix);
/// Whether a port that is bound but not listening refuses connections. macOS lets them time out.
pub(crate) const BOUND_PORT_REFUSES: bool = cfg!(not(target_os = "macos"));

/// Linux takes up to 4 MiB for each client that does not read. A few hundred of them would run the
/// kernel short of memory for TCP, and then it drops the packets of healthy clients too.
#[cfg(target_os = "linux")]
pub(crate) fn limit_unsent_bytes(stream: &TcpStream) -> io::Result<()> {
    socket2::SockRef::from(stream).set_tcp_notsent_lowat(512 << 10)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn limit_unsent_bytes(_: &TcpStream) -> io::Result<()> {
    Ok(())
}

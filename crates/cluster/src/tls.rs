//! What a member needs of TLS. The server has the stores, and does the handshakes.

use std::fmt::Debug;
use std::io;
use std::pin::Pin;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

pub trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for T {}

pub type Handshake<'a> = Pin<Box<dyn Future<Output = io::Result<Box<dyn Stream>>> + Send + 'a>>;

pub trait Tls: Debug + Send + Sync {
    /// Whether this member dials the others by TLS.
    fn is_dialled(&self) -> bool;
    /// Whether it refuses a connection that is not TLS.
    fn is_required(&self) -> bool;
    /// `host` is the name or the address that was dialled.
    fn connect<'a>(&'a self, stream: TcpStream, host: &'a str) -> Handshake<'a>;
    /// `hosts` are those of the members.
    fn accept(&self, stream: TcpStream, hosts: Vec<String>) -> Handshake<'_>;
}

//! Sockets: listening, telling what a new connection speaks, and moving its bytes.

mod connection;
mod listener;
pub(crate) mod secure;
mod side_ports;
mod sniff;
mod words;

use std::io::{self, Cursor};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub(crate) use listener::accept;
pub(crate) use secure::acceptor;
pub(crate) use side_ports::{SideAddresses, SidePorts};
pub(crate) use sniff::welcome;

/// How long a peer gets to close its side after the server has.
const LINGER: Duration = Duration::from_secs(1);

/// A connection, in the clear or over TLS.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}

impl<S: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for S {}

/// Closes without a reset. Closing with input unread would cause one, and a reset can swallow what
/// was sent before it.
async fn sign_off(mut stream: impl Stream) -> io::Result<()> {
    let part = async {
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop)
    };
    tokio::time::timeout(LINGER, part).await?
}

/// The stream as it was before `first` was read from it.
fn rewind(first: [u8; 4], stream: impl Stream) -> impl Stream {
    let (reader, writer) = tokio::io::split(stream);
    tokio::io::join(Cursor::new(first).chain(reader), writer)
}

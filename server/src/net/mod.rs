//! Sockets: listening, telling what a new connection speaks, and moving its bytes.

mod connection;
mod listener;
mod sniff;

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

pub(crate) use listener::{accept, bind};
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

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

/// Sends the last bytes, and closes without a reset. Closing with input unread would cause one, and
/// a reset can swallow what was sent before it.
async fn sign_off(mut stream: impl Stream, last: &[&[u8]], patience: Duration) -> io::Result<()> {
    let send = async {
        for bytes in last {
            stream.write_all(bytes).await?;
        }
        stream.shutdown().await
    };
    tokio::time::timeout(patience, send).await??;
    tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
    Ok(())
}

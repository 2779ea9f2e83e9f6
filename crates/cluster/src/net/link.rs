//! One connection between members: eight bytes that name the protocol, then frames of postcard,
//! each behind its length.

use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use super::messages::{Hello, Reply};

/// The last two bytes are the version of the protocol.
const MAGIC: &[u8; 8] = b"zoolet\0\x01";
/// How Apache's members begin on the election port: -65536, or -65535 with several addresses.
const APACHE_GREETING: &[u8; 7] = b"\xff\xff\xff\xff\xff\xff\0";
/// And on the quorum port: the packet FOLLOWERINFO or OBSERVERINFO.
const APACHE_PACKETS: [&[u8; 4]; 2] = [b"\0\0\0\x0b", b"\0\0\0\x10"];
const HELLO_BYTES_MAX: usize = 4096;

pub(crate) struct Link {
    pub receiver: Receiver,
    pub sender: Sender,
}

pub(crate) struct Receiver(
    FramedRead<Box<dyn AsyncRead + Send + Sync + Unpin>, LengthDelimitedCodec>,
);
pub(crate) struct Sender(
    FramedWrite<Box<dyn AsyncWrite + Send + Sync + Unpin>, LengthDelimitedCodec>,
);

impl Link {
    pub async fn open(stream: TcpStream, hello: &Hello, bytes_max: usize) -> io::Result<Self> {
        let mut link = Self::over(stream, bytes_max)?;
        link.sender.0.write_buffer_mut().extend_from_slice(MAGIC);
        link.sender.send(hello).await?;
        Ok(link)
    }

    /// An error says who has connected instead of a member. `None` if that one has said nothing.
    pub async fn accept(stream: TcpStream, bytes_max: usize) -> io::Result<Option<(Self, Hello)>> {
        let (mut link, mut magic) = (Self::over(stream, HELLO_BYTES_MAX)?, [0; MAGIC.len()]);
        if link.receiver.0.get_mut().read_exact(&mut magic).await.is_err() {
            return Ok(None);
        }
        if magic != *MAGIC {
            _ = link.sender.0.get_mut().shutdown().await;
            return Err(io::Error::other(describe_stranger(magic)));
        }
        let hello = link.receiver.receive().await?;
        link.receiver.0.decoder_mut().set_max_frame_length(bytes_max);
        link.sender.0.encoder_mut().set_max_frame_length(bytes_max);
        Ok(Some((link, hello)))
    }

    fn over(stream: TcpStream, bytes_max: usize) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let (input, output) = stream.into_split();
        let codec = || LengthDelimitedCodec::builder().max_frame_length(bytes_max).new_codec();
        Ok(Self {
            receiver: Receiver(FramedRead::new(Box::new(input), codec())),
            sender: Sender(FramedWrite::new(Box::new(output), codec())),
        })
    }
}

impl Receiver {
    /// It loses nothing if it is cancelled.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let closed = || io::Error::new(ErrorKind::UnexpectedEof, "it has closed the connection");
        let frame = self.0.next().await.ok_or_else(closed)??;
        postcard::from_bytes(&frame).map_err(|error| {
            io::Error::new(ErrorKind::InvalidData, format!("a frame is malformed: {error}"))
        })
    }

    pub async fn reply<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        self.receive::<Reply<T>>()
            .await?
            .map_err(|why| io::Error::other(format!("it refuses, as {}", why.escape_debug())))
    }
}

impl Sender {
    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let frame = postcard::to_allocvec(message).map_err(io::Error::other)?;
        self.0.send(bytes::Bytes::from(frame)).await
    }

    pub async fn reply(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.send(&Reply::Ok(message)).await
    }

    pub async fn refuse(&mut self, why: &str) -> io::Result<()> {
        self.send(&Err::<(), _>(why)).await
    }
}

pub(crate) async fn within<T>(
    time: Duration,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    let silent = |_| io::Error::new(ErrorKind::TimedOut, format!("it was silent for {time:.1?}"));
    tokio::time::timeout(time, work).await.map_err(silent)?
}

fn describe_stranger(first_bytes: [u8; 8]) -> &'static str {
    match first_bytes {
        bytes
            if bytes.starts_with(APACHE_GREETING)
                || APACHE_PACKETS.iter().any(|packet| bytes.starts_with(*packet)) =>
        {
            "it is an Apache ZooKeeper server, and zoolet's members speak only to each other. \
             Stop all members, and start all as zoolet or all as Apache"
        }
        [b'z', b'o', b'o', b'l', b'e', b't', ..] => "it is a zoolet with another protocol version",
        [0x16, 0x03, ..] => "it speaks TLS, and sslQuorum is not set here",
        _ => "it is no zoolet member; clients belong on the client port",
    }
}

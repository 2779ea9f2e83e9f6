//! One connection between members: eight bytes that name the protocol, then frames of postcard,
//! each behind its length. All of it may be inside TLS.

use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use super::frames::{Budget, Frames};
use super::messages::{Hello, Reply};
use crate::settings::Settings;
use crate::tls::Handshake;

/// The last two bytes are the version of the protocol.
const MAGIC: &[u8; 8] = b"zoolet\0\x01";
/// How Apache's members begin on the election port: -65536, or -65535 with several addresses.
const APACHE_GREETING: &[u8; 7] = b"\xff\xff\xff\xff\xff\xff\0";
/// And on the quorum port: the packet FOLLOWERINFO or OBSERVERINFO.
const APACHE_PACKETS: [&[u8; 4]; 2] = [b"\0\0\0\x0b", b"\0\0\0\x10"];
const TLS_HANDSHAKE: u8 = 0x16;
const HELLO_BYTES_MAX: usize = 4096;

pub(crate) struct Link {
    pub receiver: Receiver,
    pub sender: Sender,
}

pub(crate) struct Receiver(FramedRead<Input, Frames>);
pub(crate) struct Sender(FramedWrite<Output, LengthDelimitedCodec>);

type Input = Box<dyn AsyncRead + Send + Sync + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Sync + Unpin>;

impl Link {
    /// `host` is the name or the address that was dialled.
    pub async fn open(
        stream: TcpStream,
        host: &str,
        hello: &Hello,
        settings: &Settings,
    ) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let mut link = match settings.tls.as_ref().filter(|tls| tls.is_dialled()) {
            Some(tls) => Self::secure(tls.connect(stream, host)).await?,
            None => Self::plain(stream),
        };
        link.allow(settings.frame_bytes_max(), None);
        link.sender.0.write_buffer_mut().extend_from_slice(MAGIC);
        link.sender.send(hello).await?;
        Ok(link)
    }

    /// An error says who has connected instead of a member. `None` if that one has said nothing.
    pub async fn accept(
        stream: TcpStream,
        settings: &Settings,
        member_hosts: impl FnOnce() -> Vec<String>,
        budget: &Budget,
    ) -> io::Result<Option<(Self, Hello)>> {
        stream.set_nodelay(true)?;
        let mut magic = [0; MAGIC.len()];
        stream.peek(&mut magic[..1]).await?;
        let tls = settings.tls.as_ref().filter(|_| magic[0] == TLS_HANDSHAKE);
        let mut link = match tls {
            Some(tls) => Self::secure(tls.accept(stream, member_hosts())).await?,
            None => Self::plain(stream),
        };
        if link.receiver.0.get_mut().read_exact(&mut magic).await.is_err() {
            return Ok(None);
        }
        if magic != *MAGIC {
            _ = link.sender.0.get_mut().shutdown().await;
            return Err(io::Error::other(describe_stranger(magic)));
        }
        let hello: Hello = link.receiver.receive().await?;
        if tls.is_none() && settings.tls.as_ref().is_some_and(|tls| tls.is_required()) {
            let why = format!("member {} has sslQuorum set, and takes only TLS", settings.id);
            _ = link.sender.refuse(&why).await;
            return Err(io::Error::other(why));
        }
        link.allow(settings.frame_bytes_max(), Some(budget));
        Ok(Some((link, hello)))
    }

    fn plain(stream: TcpStream) -> Self {
        let (input, output) = stream.into_split();
        Self::over(Box::new(input), Box::new(output))
    }

    async fn secure(handshake: Handshake<'_>) -> io::Result<Self> {
        let failure =
            |error: io::Error| io::Error::new(error.kind(), format!("TLS has failed: {error}"));
        let (input, output) = tokio::io::split(handshake.await.map_err(failure)?);
        Ok(Self::over(Box::new(input), Box::new(output)))
    }

    fn over(input: Input, output: Output) -> Self {
        Self {
            receiver: Receiver(FramedRead::new(input, Frames::new(HELLO_BYTES_MAX, None))),
            sender: Sender(FramedWrite::new(output, LengthDelimitedCodec::new())),
        }
    }

    /// Allows frames that are larger than a hello.
    fn allow(&mut self, bytes_max: usize, budget: Option<&Budget>) {
        *self.receiver.0.decoder_mut() = Frames::new(bytes_max, budget);
        self.sender.0.encoder_mut().set_max_frame_length(bytes_max);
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
        [TLS_HANDSHAKE, 0x03, ..] => "it speaks TLS, and sslQuorum is not set here",
        _ => "it is no zoolet member; clients belong on the client port",
    }
}

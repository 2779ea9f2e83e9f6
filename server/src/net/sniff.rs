//! One port for everything: the first four bytes tell what a connection speaks.

use std::io;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};

use super::secure::{self, Acceptor};
use super::{Stream, connection, words};
use crate::config::Transport;
use crate::engine::{Admission, ConnectionHandle, Endpoint, EndpointState};

/// Read as a frame's length, each of the others would be hundreds of megabytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Protocol {
    ZooKeeper,
    FourLetterWord,
    Http,
    Tls,
}

impl Protocol {
    fn of(first: [u8; 4]) -> Self {
        match &first {
            [0x16, 0x03, ..] => Self::Tls,
            b"GET " | b"HEAD" | b"POST" | b"PUT " | b"DELE" | b"OPTI" | b"PATC" => Self::Http,
            word if word.iter().all(u8::is_ascii_lowercase) => Self::FourLetterWord,
            _ => Self::ZooKeeper,
        }
    }
}

/// Serves a new connection to an endpoint, until it ends.
pub(crate) async fn welcome(
    mut stream: TcpStream,
    admission: Admission,
    acceptor: Option<Acceptor>,
) -> Option<()> {
    let deadline = Instant::now() + admission.engine.config.limits.handshake_timeout;
    let first = first_bytes(&mut stream, &admission, deadline).await?;
    let endpoint = admission.endpoint()?;
    match (Protocol::of(first), endpoint.transport, acceptor) {
        (protocol, ..) if is_ignored(endpoint, protocol) => ignore(stream, endpoint).await,
        // On the heap, so that a plain connection's task has no room for TLS.
        (Protocol::Tls, Transport::Tls | Transport::Either, Some(acceptor)) => {
            Box::pin(welcome_securely(super::rewind(first, stream), admission, acceptor, deadline))
                .await?;
        }
        (_, Transport::Tls, _) => admission.log_refusal("this port takes only TLS"),
        _ => route(stream, first, admission, None, deadline).await,
    }
    Some(())
}

async fn welcome_securely(
    stream: impl Stream,
    admission: Admission,
    acceptor: Acceptor,
    deadline: Instant,
) -> Option<()> {
    let (mut stream, subject) =
        within(deadline, &admission, secure::accept(acceptor, stream)).await?;
    admission.note_tls();
    let first = first_bytes(&mut stream, &admission, deadline).await?;
    let endpoint = admission.endpoint()?;
    match is_ignored(endpoint, Protocol::of(first)) {
        true => ignore(stream, endpoint).await,
        false => route(stream, first, admission, subject, deadline).await,
    }
    Some(())
}

fn is_ignored(endpoint: &Endpoint, protocol: Protocol) -> bool {
    let may_be_a_control = matches!(protocol, Protocol::Http | Protocol::Tls);
    endpoint.state() == EndpointState::Silent && !(may_be_a_control && endpoint.serves_controls())
}

async fn ignore(mut stream: impl Stream, endpoint: &Endpoint) {
    tokio::select! {
        () = endpoint.until_not_silent() => {}
        // Reading is how to find out that the client has given up.
        _ = Box::pin(async { tokio::io::copy(&mut stream, &mut tokio::io::sink()).await }) => {}
    }
}

/// `subject` is that of the client's certificate.
async fn route(
    mut stream: impl Stream,
    first: [u8; 4],
    admission: Admission,
    subject: Option<String>,
    deadline: Instant,
) {
    match Protocol::of(first) {
        Protocol::ZooKeeper => {
            let handle = ConnectionHandle::open(admission, subject);
            connection::serve(stream, first, handle, deadline).await;
        }
        Protocol::FourLetterWord => {
            let word = String::from_utf8_lossy(&first).into_owned();
            let mask = match crate::monitor::takes_mask(&admission.engine.config, &word) {
                true => within(deadline, &admission, stream.read_i64()).await,
                false => Some(0),
            };
            if let Some(mask) = mask {
                Box::pin(words::answer(stream, word, mask, admission)).await;
            }
        }
        #[cfg(feature = "http")]
        Protocol::Http => {
            let (stream, routes) = (super::rewind(first, stream), crate::http::Routes::Client);
            Box::pin(crate::http::serve(stream, admission, routes)).await;
        }
        #[cfg(not(feature = "http"))]
        Protocol::Http => admission.log_refusal("HTTP needs zoolet's Cargo feature `http`"),
        Protocol::Tls => admission.log_refusal("a TLS hello on a port without TLS"),
    }
}

async fn first_bytes(
    stream: &mut impl Stream,
    admission: &Admission,
    deadline: Instant,
) -> Option<[u8; 4]> {
    let mut first = [0; 4];
    within(deadline, admission, stream.read_exact(&mut first)).await?;
    Some(first)
}

/// Runs a step of the handshake, and logs why if it fails.
async fn within<T>(
    deadline: Instant,
    admission: &Admission,
    step: impl Future<Output = io::Result<T>>,
) -> Option<T> {
    match timeout_at(deadline, step).await {
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
            admission.log_refusal(format_args!("TLS: {error}"));
        }
        // Health checks connect and leave all the time.
        Ok(Err(_)) => {}
        Err(_) => admission.note_handshake_timeout(),
    }
    None
}

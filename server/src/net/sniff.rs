//! One port for everything: the first four bytes tell what a connection speaks.

use std::io::{self, Cursor};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_rustls::TlsAcceptor;

use super::{Stream, connection};
use crate::config::Transport;
use crate::engine::Seat;
use crate::monitor::Port;
use crate::security::tls;

pub(super) const TOO_SLOW: &str =
    "it did not finish its handshake in time (zoolet.handshakeTimeoutMs)";

/// Read as a frame's length, each of the others would be hundreds of megabytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    ZooKeeper,
    FourLetterWord,
    Http,
    Tls,
}

impl Language {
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
    seat: Seat,
    transport: Transport,
    acceptor: Option<TlsAcceptor>,
) -> Option<()> {
    let deadline = Instant::now() + seat.engine.config.limits.handshake_timeout;
    let first = first_bytes(&mut stream, &seat, deadline).await?;
    match (Language::of(first), transport, acceptor) {
        // On the heap, so that a plain connection's task has no room for TLS.
        (Language::Tls, Transport::Tls | Transport::Either, Some(acceptor)) => {
            Box::pin(welcome_securely(rewind(first, stream), seat, acceptor, deadline)).await?;
        }
        (_, Transport::Tls, _) => seat.expel("this port takes only TLS"),
        _ => dispatch(stream, first, seat, deadline).await,
    }
    Some(())
}

async fn welcome_securely(
    stream: impl Stream,
    seat: Seat,
    acceptor: TlsAcceptor,
    deadline: Instant,
) -> Option<()> {
    let mut stream = within(deadline, &seat, acceptor.accept(stream)).await?;
    seat.secure(tls::peer_subject(stream.get_ref().1));
    let first = first_bytes(&mut stream, &seat, deadline).await?;
    dispatch(stream, first, seat, deadline).await;
    Some(())
}

async fn dispatch(stream: impl Stream, first: [u8; 4], seat: Seat, deadline: Instant) {
    match Language::of(first) {
        Language::ZooKeeper => connection::serve(stream, first, seat, deadline).await,
        Language::FourLetterWord => Box::pin(answer_word(stream, first, seat, deadline)).await,
        Language::Http => {
            seat.turn_to_http();
            let stream = rewind(first, stream);
            Box::pin(crate::http::serve(seat.engine.clone(), stream, seat.peer, Port::Client))
                .await;
        }
        Language::Tls => seat.expel("a TLS hello on a port without TLS"),
    }
}

async fn answer_word(mut stream: impl Stream, word: [u8; 4], seat: Seat, deadline: Instant) {
    let engine = &seat.engine;
    if !seat.endpoint_is_running() {
        return;
    }
    let word = String::from_utf8_lossy(&word);
    let mask = match crate::monitor::takes_mask(&engine.config, &word) {
        true => within(deadline, &seat, stream.read_i64()).await,
        false => Some(0),
    };
    let Some(mask) = mask else { return };
    let Some(answer) = crate::monitor::four_letter(engine, &word, mask) else {
        return seat.expel(format!("{word:?} is not a four-letter word"));
    };
    if engine.synced().await.is_ok() {
        let patience = engine.config.limits.handshake_timeout;
        _ = timeout(patience, async {
            stream.write_all(answer.as_bytes()).await.and(stream.flush().await)
        })
        .await;
        drop((answer, seat));
        _ = super::sign_off(stream).await;
    }
}

async fn first_bytes(stream: &mut impl Stream, seat: &Seat, deadline: Instant) -> Option<[u8; 4]> {
    let mut first = [0; 4];
    within(deadline, seat, stream.read_exact(&mut first)).await?;
    Some(first)
}

/// Runs a step of the handshake, and logs why if it fails.
async fn within<T>(
    deadline: Instant,
    seat: &Seat,
    step: impl Future<Output = io::Result<T>>,
) -> Option<T> {
    match timeout_at(deadline, step).await {
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
            seat.expel(format!("TLS: {error}"))
        }
        // Health checks connect and leave all the time.
        Ok(Err(_)) => {}
        Err(_) => seat.expel(TOO_SLOW),
    }
    None
}

/// The stream as it was before `first` was read from it.
fn rewind(first: [u8; 4], stream: impl Stream) -> impl Stream {
    let (reader, writer) = tokio::io::split(stream);
    tokio::io::join(Cursor::new(first).chain(reader), writer)
}

//! A ZooKeeper client's connection: read what has arrived, have it served, write what is ready.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::ReadBuf;
use tokio::time::{Instant, Sleep, sleep_until};

use super::Stream;
use super::sniff::TOO_SLOW;
use crate::engine::{Appetite, Parcel, Phase, Seat, Standing};

const READ_BYTES: usize = 64 << 10;

thread_local! {
    /// Every connection reads into this, and keeps only what it could not use at once. So an idle
    /// one holds no buffer.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_BYTES]);
}

struct Connection<S> {
    stream: S,
    seat: Seat,
    /// Input that has not been served yet.
    inbox: Vec<u8>,
    appetite: Appetite,
    parcel: Parcel,
    /// How much of the parcel has been written.
    sent: usize,
    /// Whether TLS may still hold some of that.
    needs_flush: bool,
    handshake_deadline: Option<Pin<Box<Sleep>>>,
}

/// Why a turn is over, if not for want of work.
enum Turn {
    GiveWay,
    Close,
}

/// Serves a connection whose `first` bytes have been read, until it ends.
pub(super) async fn serve(stream: impl Stream, first: [u8; 4], seat: Seat, deadline: Instant) {
    let mut connection = Connection {
        stream,
        seat,
        inbox: first.into(),
        appetite: Appetite::Hungry,
        parcel: Parcel::default(),
        sent: 0,
        needs_flush: false,
        handshake_deadline: Some(Box::pin(sleep_until(deadline))),
    };
    let ending = loop {
        match poll_fn(|context| connection.poll_turn(context)).await {
            Ok(Turn::GiveWay) => tokio::task::yield_now().await,
            Ok(Turn::Close) => break Box::pin(connection.close()).await,
            Err(error) => break Err(error),
        }
    };
    if let Err(error) = ending {
        tracing::debug!("a connection broke: {error}");
    }
}

impl<S: Stream> Connection<S> {
    fn poll_turn(&mut self, context: &mut Context<'_>) -> Poll<io::Result<Turn>> {
        // The first round does the work, and as a rule the second finds that there is no more.
        for _ in 0..2 {
            let (received, standing) =
                SCRATCH.with_borrow_mut(|scratch| self.exchange(context, scratch))?;
            match (standing.phase, &mut self.handshake_deadline) {
                (Phase::Closing, _) => return Poll::Ready(Ok(Turn::Close)),
                _ if received == Poll::Ready(0) => return Poll::Ready(Ok(Turn::Close)),
                (Phase::New, Some(deadline)) => {
                    if deadline.as_mut().poll(context).is_ready() {
                        self.seat.expel(TOO_SLOW);
                        return Poll::Ready(Ok(Turn::Close));
                    }
                }
                (_, deadline) => *deadline = None,
            }
            let has_output = self.sent < self.parcel.bytes.len() || self.needs_flush;
            let delivered = has_output && standing.may_send && self.poll_send(context)?.is_ready();
            let must_wait = match standing.appetite {
                // Only a read that came up empty has asked to be woken for more.
                Appetite::Hungry => self.appetite == Appetite::Hungry && received.is_pending(),
                Appetite::Busy => false,
                Appetite::Blocked => true,
            };
            self.appetite = standing.appetite;
            if must_wait && !delivered {
                return Poll::Pending;
            }
        }
        Poll::Ready(Ok(Turn::GiveWay))
    }

    /// Reads if there is a need to, and trades input for output with the engine.
    fn exchange(
        &mut self,
        context: &mut Context<'_>,
        scratch: &mut [u8],
    ) -> io::Result<(Poll<usize>, Standing)> {
        let mut fresh = ReadBuf::new(scratch);
        let received = match self.appetite {
            Appetite::Hungry => Pin::new(&mut self.stream).poll_read(context, &mut fresh)?,
            Appetite::Busy | Appetite::Blocked => Poll::Pending,
        };
        let fresh = fresh.filled();
        let outgoing = (&mut self.parcel, &mut self.sent);
        let standing;
        if self.inbox.is_empty() {
            let mut input = fresh;
            standing = self.seat.exchange(&mut input, outgoing, context.waker());
            self.inbox.extend_from_slice(input);
        } else {
            self.inbox.extend_from_slice(fresh);
            let mut input = self.inbox.as_slice();
            standing = self.seat.exchange(&mut input, outgoing, context.waker());
            if input.len() < self.inbox.len() {
                self.inbox = input.to_vec();
            }
        }
        Ok((received.map(|()| fresh.len()), standing))
    }

    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let unsent @ [_, ..] = &self.parcel.bytes[self.sent..] {
            self.needs_flush = true;
            match ready!(Pin::new(&mut self.stream).poll_write(context, unsent))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.sent += written,
            }
        }
        ready!(Pin::new(&mut self.stream).poll_flush(context))?;
        self.needs_flush = false;
        Poll::Ready(Ok(()))
    }

    /// Sends what the client is still owed, once that is on disk.
    async fn close(self) -> io::Result<()> {
        let Self { stream, seat, inbox, parcel, sent, .. } = self;
        drop(inbox);
        let engine = seat.engine.clone();
        let rest = seat.leave();
        engine.synced().await.map_err(io::Error::other)?;
        let patience = engine.config.limits.handshake_timeout;
        super::sign_off(stream, &[&parcel.bytes[sent..], &rest], patience).await
    }
}

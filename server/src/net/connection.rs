//! A ZooKeeper client's connection: read what has arrived, have it served, write what is ready.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::ReadBuf;
use tokio::time::{Instant, Sleep, sleep, sleep_until};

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
    phase: Phase,
    /// For its handshake, and again for its last replies.
    deadline: Option<Pin<Box<Sleep>>>,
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
        phase: Phase::New,
        deadline: Some(Box::pin(sleep_until(deadline))),
    };
    let ending = loop {
        match poll_fn(|context| connection.poll_turn(context)).await {
            Ok(Turn::GiveWay) => tokio::task::yield_now().await,
            Ok(Turn::Close) => break Box::pin(super::sign_off(connection.leave())).await,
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
            let has_output = self.sent < self.parcel.bytes.len() || self.needs_flush;
            if (standing.phase == Phase::Closing && !has_output)
                || self.is_overdue(standing.phase, context)
            {
                return Poll::Ready(Ok(Turn::Close));
            }
            if received == Poll::Ready(0) {
                self.seat.hang_up();
            }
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

    fn is_overdue(&mut self, phase: Phase, context: &mut Context<'_>) -> bool {
        if std::mem::replace(&mut self.phase, phase) != phase {
            let patience = self.seat.engine.config.limits.handshake_timeout;
            self.deadline = (phase == Phase::Closing).then(|| Box::pin(sleep(patience)));
        }
        let is_overdue =
            self.deadline.as_mut().is_some_and(|due| due.as_mut().poll(context).is_ready());
        if is_overdue && phase == Phase::New {
            self.seat.expel(TOO_SLOW);
        }
        is_overdue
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

    /// Gives up the seat and the buffers.
    fn leave(self) -> S {
        self.stream
    }
}

//! The two directions of a connection, which different threads may use.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use tokio_util::codec::Decoder;
use zoolet_protocol::{
    Encode, OpCode, Reader, ReplyHeader, Request, RequestHeader, Response, frame,
};

use super::tls::Tls;

/// The server may have any `jute.maxbuffer`. Room is taken only for the bytes that really come.
const REPLY_BYTES_MAX: usize = 1 << 30;
const READ_BYTES: usize = 64 << 10;

pub struct Sender {
    socket: TcpStream,
    tls: Option<Tls>,
    queued: Vec<u8>,
    xid: i32,
}

pub struct Receiver {
    socket: TcpStream,
    tls: Option<Tls>,
    received: BytesMut,
}

/// A reply or an event.
#[derive(Debug)]
pub struct Reply {
    pub header: ReplyHeader,
    pub body: Bytes,
}

pub(super) fn split(socket: TcpStream, tls: Option<Tls>) -> io::Result<(Sender, Receiver)> {
    let sender =
        Sender { socket: socket.try_clone()?, tls: tls.clone(), queued: Vec::new(), xid: 0 };
    Ok((sender, Receiver { socket, tls, received: BytesMut::new() }))
}

impl Sender {
    /// Adds a request to the next [`flush`](Self::flush), and returns the xid of its reply.
    pub fn queue(&mut self, request: &Request<'_>) -> i32 {
        self.xid = self.xid % i32::MAX + 1;
        let xid = if request.op() == OpCode::PING { ReplyHeader::PING_XID } else { self.xid };
        self.queue_frame(&(RequestHeader { xid, op: request.op() }, request));
        xid
    }

    pub(super) fn queue_frame(&mut self, message: &impl Encode) {
        frame::put(&mut self.queued, message);
    }

    pub fn queued_bytes(&self) -> usize {
        self.queued.len()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let queued = std::mem::take(&mut self.queued);
        match &self.tls {
            Some(tls) => self.socket.write_all(&tls.encrypt(&queued)?),
            None => self.socket.write_all(&queued),
        }
    }

    /// Ends both directions, which wakes a thread that waits in the [`Receiver`].
    pub fn shut_down(&self) {
        // It fails only if the connection has ended already.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

impl Receiver {
    pub fn set_timeout(&self, timeout: Duration) -> io::Result<()> {
        self.socket.set_read_timeout(Some(timeout.max(Duration::from_millis(1))))
    }

    /// The next reply or event. After an error of the kind `TimedOut`, it may be called again.
    pub fn reply(&mut self) -> io::Result<Reply> {
        let frame = self.frame()?;
        let mut reader = Reader::new(&frame);
        let header = reader.read().map_err(io::Error::other)?;
        Ok(Reply { header, body: frame.slice_ref(reader.rest()) })
    }

    pub(super) fn frame(&mut self) -> io::Result<Bytes> {
        loop {
            if let Some(frame) = frame::Codec::new(REPLY_BYTES_MAX).decode(&mut self.received)? {
                return Ok(frame.freeze());
            }
            self.receive()?;
        }
    }

    fn receive(&mut self) -> io::Result<()> {
        let mut bytes = [0; READ_BYTES];
        let count = match self.socket.read(&mut bytes) {
            Ok(0) => return Err(io::Error::other("the server closed the connection")),
            Ok(count) => count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(()),
            // Unix words a timeout so.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "the server does not answer"));
            }
            Err(error) => return Err(error),
        };
        match &self.tls {
            Some(tls) => self.received.extend_from_slice(&tls.decrypt(&bytes[..count])?),
            None => self.received.extend_from_slice(&bytes[..count]),
        }
        Ok(())
    }
}

impl Reply {
    /// The body, as the answer to a request of the kind `op`.
    pub fn response(&self, op: OpCode) -> io::Result<Response<'_>> {
        Response::decode(op, &mut Reader::new(&self.body)).map_err(io::Error::other)
    }
}

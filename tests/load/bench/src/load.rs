//! The load generator: one thread that keeps a number of requests in flight on each connection,
//! and checks every reply.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use hdrhistogram::Histogram;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use zoolet_protocol::{ErrorCode, Reader, ReplyHeader, Request, RequestHeader, frame};
use zoolet_test_support::{Client, PATIENCE};

use crate::work::{Turn, Work};

/// When a run stops sending. It ends once all it sent has been answered.
#[derive(Clone, Copy)]
pub enum Until {
    Elapsed(Duration),
    /// This many requests in all. The number of connections must divide it.
    Sent(u64),
}

pub struct Sample {
    pub requests: u64,
    pub elapsed: Duration,
    /// In nanoseconds.
    pub latency: Histogram<u64>,
}

impl Sample {
    pub fn rate(&self) -> f64 {
        self.requests as f64 / self.elapsed.as_secs_f64()
    }
}

struct Line {
    stream: TcpStream,
    inbox: Vec<u8>,
    sent: u64,
    /// When each request in flight was sent.
    in_flight: VecDeque<Instant>,
}

/// Connections with a session each. Later runs go on counting where earlier ones stopped.
pub struct Load {
    poll: Poll,
    events: Events,
    lines: Vec<Line>,
    scratch: Vec<u8>,
    out: Vec<u8>,
    path: String,
}

impl Load {
    pub fn connect(address: SocketAddr, connections: usize) -> Result<Self> {
        Self::spread(&[address], connections)
    }

    /// Connects to each of the addresses in turn.
    pub fn spread(addresses: &[SocketAddr], connections: usize) -> Result<Self> {
        let poll = Poll::new()?;
        let mut lines = Vec::new();
        for (index, address) in (0..connections).zip(addresses.iter().cycle()) {
            let socket = Client::connect(*address)?.socket().try_clone()?;
            socket.set_nonblocking(true)?;
            let mut stream = TcpStream::from_std(socket);
            poll.registry().register(&mut stream, Token(index), Interest::READABLE)?;
            lines.push(Line { stream, inbox: Vec::new(), sent: 0, in_flight: VecDeque::new() });
        }
        let (events, scratch) = (Events::with_capacity(1024), vec![0; 256 << 10]);
        Ok(Self { poll, events, lines, scratch, out: Vec::new(), path: String::new() })
    }

    pub fn run<W: Work>(&mut self, work: &W, depth: usize, until: Until) -> Result<Sample> {
        let started = Instant::now();
        let connections = self.lines.len() as u64;
        let (deadline, sent_max) = match until {
            Until::Elapsed(duration) => (Some(started + duration), u64::MAX),
            Until::Sent(count) => (None, self.lines[0].sent + count / connections),
        };
        let mut latency = Histogram::new_with_max(PATIENCE.as_nanos() as u64, 3)?;
        let mut pending = 0;
        for index in 0..self.lines.len() {
            pending += self.fill(index, work, depth, sent_max)?;
        }
        while pending > 0 {
            for index in self.ready()? {
                let now = self.receive(index)?;
                let Self { lines, path, .. } = self;
                let Line { inbox, sent, in_flight, .. } = &mut lines[index];
                pending -= take_frames(inbox, |header, body| {
                    if W::FIRES_WATCHES && header.xid == ReplyHeader::EVENT_XID {
                        return Ok(false);
                    }
                    let number = *sent - in_flight.len() as u64;
                    let turn = Turn {
                        connection: index,
                        number,
                        overall: number * connections + index as u64,
                    };
                    path.clear();
                    let is_right = header.xid == xid(number)
                        && header.error == ErrorCode::OK
                        && work.accepts(turn, body, path);
                    ensure!(is_right, "a wrong reply to request {number}: {header:?}");
                    latency
                        .record((now - in_flight.pop_front().unwrap_or(now)).as_nanos() as u64)?;
                    Ok(true)
                })?;
                if deadline.is_none_or(|deadline| now < deadline) {
                    pending += self.fill(index, work, depth, sent_max)?;
                }
            }
        }
        Ok(Sample { requests: latency.len(), elapsed: started.elapsed(), latency })
    }

    /// Waits for one frame on each connection.
    pub fn hear_all(&mut self, is_right: impl Fn(ReplyHeader, &[u8]) -> bool) -> Result<()> {
        self.hear(|header, body| {
            ensure!(is_right(header, body), "a wrong frame: {header:?}");
            Ok(true)
        })
    }

    /// Ends the sessions, so that their expiry does not disturb a later run.
    pub fn close(mut self) -> Result<()> {
        let mut bytes = Vec::new();
        frame::put(&mut bytes, &RequestHeader { xid: 0, op: Request::CloseSession.op() });
        self.lines.iter_mut().try_for_each(|line| line.stream.write_all(&bytes))?;
        self.hear(|header, _| match header.xid {
            0 => Ok(true),
            ReplyHeader::EVENT_XID => Ok(false),
            _ => bail!("a wrong frame: {header:?}"),
        })
    }

    /// Waits for as many frames that `counts` as there are connections.
    fn hear(&mut self, counts: impl Fn(ReplyHeader, &[u8]) -> Result<bool>) -> Result<()> {
        let mut heard = 0;
        while heard < self.lines.len() {
            for index in self.ready()? {
                self.receive(index)?;
                heard += take_frames(&mut self.lines[index].inbox, &counts)?;
            }
        }
        Ok(())
    }

    fn ready(&mut self) -> Result<Vec<usize>> {
        self.poll.poll(&mut self.events, Some(PATIENCE))?;
        ensure!(!self.events.is_empty(), "the server has stopped answering");
        Ok(self.events.iter().map(|event| event.token().0).collect())
    }

    /// Reads all that has arrived, and tells when it had.
    fn receive(&mut self, index: usize) -> Result<Instant> {
        let line = &mut self.lines[index];
        loop {
            let count = match line.stream.read(&mut self.scratch) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
                Ok(0) if !line.in_flight.is_empty() => bail!("the server closed a connection"),
                outcome => outcome?,
            };
            line.inbox.extend_from_slice(&self.scratch[..count]);
            if count < self.scratch.len() {
                return Ok(Instant::now());
            }
        }
    }

    /// Sends what it takes to have `depth` requests in flight, and tells how many that was.
    fn fill(
        &mut self,
        index: usize,
        work: &impl Work,
        depth: usize,
        sent_max: u64,
    ) -> Result<usize> {
        let connections = self.lines.len() as u64;
        let line = &mut self.lines[index];
        let count = ((depth - line.in_flight.len()) as u64).min(sent_max - line.sent);
        self.out.clear();
        for number in line.sent..line.sent + count {
            self.path.clear();
            let turn =
                Turn { connection: index, number, overall: number * connections + index as u64 };
            let request = work.request(turn, &mut self.path);
            frame::put(
                &mut self.out,
                &(RequestHeader { xid: xid(number), op: request.op() }, request),
            );
        }
        line.sent += count;
        line.in_flight.resize(line.in_flight.len() + count as usize, Instant::now());
        // What is in flight always fits in the socket's buffer.
        line.stream.write_all(&self.out)?;
        Ok(count as usize)
    }
}

fn xid(number: u64) -> i32 {
    (number % i32::MAX as u64) as i32 + 1
}

/// Takes the whole frames out of `inbox`, and counts those for which `visit` says so.
fn take_frames(
    inbox: &mut Vec<u8>,
    mut visit: impl FnMut(ReplyHeader, &[u8]) -> Result<bool>,
) -> Result<usize> {
    let (mut input, mut count) = (inbox.as_slice(), 0);
    while let Some((body, rest)) = frame::split(input, usize::MAX)? {
        let mut reader = Reader::new(body);
        count += usize::from(visit(reader.read()?, reader.rest())?);
        input = rest;
    }
    inbox.drain(..inbox.len() - input.len());
    Ok(count)
}

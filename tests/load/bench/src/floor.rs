//! A server that does no work: it answers each frame with bytes that it has ready. What it takes
//! is the cost of loopback and of the load generator, which no real server can go below.

use std::io::{Read, Write};

use anyhow::Result;
use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};
use zoolet_protocol::{
    ConnectResponse, Encode, ErrorCode, EventType, OpCode, Reader, ReplyHeader, RequestHeader,
    Response, SessionId, Stat, WatchEvent, Zxid, frame,
};

use crate::work::VALUE;

const LISTENER: Token = Token(usize::MAX);

struct Peer {
    stream: TcpStream,
    inbox: Vec<u8>,
    is_greeted: bool,
}

pub fn serve() -> Result<()> {
    let mut poll = Poll::new()?;
    let mut listener = TcpListener::bind("127.0.0.1:0".parse()?)?;
    poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
    println!("zoolet listening on {}", listener.local_addr()?);

    let header = |xid| ReplyHeader { xid, zxid: Zxid(0), error: ErrorCode::OK };
    let data =
        framed(&(header(0), Response::Data { data: Some(VALUE.into()), stat: Stat::default() }));
    let greeting = framed(&ConnectResponse {
        timeout_ms: 40_000,
        session: SessionId(1),
        ..Default::default()
    });
    let change = WatchEvent {
        kind: EventType::NODE_DATA_CHANGED,
        state: WatchEvent::CONNECTED,
        path: Some(crate::measure::fanout::WATCHED.into()),
    };
    let event = framed(&(header(ReplyHeader::EVENT_XID), change));

    let (mut peers, mut events) = (Vec::<Peer>::new(), Events::with_capacity(1024));
    let (mut scratch, mut out) = (vec![0; 64 << 10], Vec::new());
    loop {
        poll.poll(&mut events, None)?;
        for Token(index) in events.iter().map(mio::event::Event::token) {
            let Some(peer) = peers.get_mut(index) else {
                while let Ok((mut stream, _)) = listener.accept() {
                    stream.set_nodelay(true)?;
                    poll.registry().register(
                        &mut stream,
                        Token(peers.len()),
                        Interest::READABLE,
                    )?;
                    peers.push(Peer { stream, inbox: Vec::new(), is_greeted: false });
                }
                continue;
            };
            // No client here has more than the scratch in flight, so one read takes it all.
            let Ok(count) = peer.stream.read(&mut scratch) else { continue };
            peer.inbox.extend_from_slice(&scratch[..count]);
            let (mut input, mut is_change) = (peer.inbox.as_slice(), false);
            out.clear();
            while let Some((body, rest)) = frame::split(input, frame::DEFAULT_MAX_BYTES)? {
                input = rest;
                if std::mem::replace(&mut peer.is_greeted, true) {
                    let RequestHeader { xid, op } = Reader::new(body).read()?;
                    is_change |= op == OpCode::SET_DATA;
                    out.extend_from_slice(&data[..4]);
                    xid.encode(&mut out);
                    out.extend_from_slice(&data[8..]);
                } else {
                    out.extend_from_slice(&greeting);
                }
            }
            peer.inbox.drain(..peer.inbox.len() - input.len());
            // A client that has gone has no use for its replies.
            _ = peer.stream.write_all(&out);
            if is_change {
                for (_, other) in peers.iter_mut().enumerate().filter(|(other, _)| *other != index)
                {
                    other.stream.write_all(&event)?;
                }
            }
        }
    }
}

fn framed(message: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::put(&mut bytes, message);
    bytes
}

//! A proxy that makes a sound server break one promise.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use zoolet_protocol::{Encode, OpCode, Reader, ReplyHeader, Request, RequestHeader, frame};

/// Rewrites the frames that arrived together. What it leaves in the second list waits.
pub type Tamper = fn(&mut Vec<Vec<u8>>, &mut Vec<Vec<u8>>);

pub const HONEST: Tamper = |_, _| {};

/// Holds each event back until a reply has passed it.
pub const DELAY_EVENTS: Tamper = |frames, held| {
    for frame in std::mem::take(frames) {
        if frame.starts_with(&ReplyHeader::EVENT_XID.to_be_bytes()) {
            held.push(frame);
        } else {
            frames.push(frame);
            frames.append(held);
        }
    }
};

/// Swaps two pipelined writes, all but their xids, so that the replies seem to be in order.
pub const SWAP_WRITES: Tamper = |frames, _| {
    let is_write = |frame: &Vec<u8>| header(frame).op == OpCode::MULTI;
    if let [first, second, ..] = &mut frames[..]
        && is_write(first)
        && is_write(second)
    {
        std::mem::swap(first, second);
        first[..4].swap_with_slice(&mut second[..4]);
    }
};

/// Lets every compare-and-set win.
pub const IGNORE_VERSIONS: Tamper = |frames, _| {
    for frame in frames.iter_mut().filter(|frame| header(frame).op == OpCode::MULTI) {
        let mut request = Request::decode(OpCode::MULTI, &mut Reader::new(&frame[8..])).unwrap();
        if let Request::Multi { operations } = &mut request
            && let Request::SetData { version, .. } = &mut operations.0[0]
        {
            *version = -1;
        }
        let mut tampered = Vec::new();
        (header(frame), request).encode(&mut tampered);
        *frame = tampered;
    }
};

/// Hides from the server what a client has seen, so that a member that lags takes it.
pub const FORGET_LAST_ZXID: Tamper = |frames, _| {
    for frame in frames {
        // Only a handshake begins with four zeros and has this length.
        if frame.starts_with(&[0; 4]) && frame.len() == HANDSHAKE_BYTES {
            frame[4..12].fill(0);
        }
    }
};
const HANDSHAKE_BYTES: usize = 45;

fn header(frame: &[u8]) -> RequestHeader {
    Reader::new(frame).read().unwrap()
}

/// Starts a proxy for `server`, which lasts as long as the process.
pub fn proxy(server: SocketAddr, requests: Tamper, replies: Tamper) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for near in listener.incoming() {
            // A stopped member refuses, and its client is then dropped.
            let (near, Ok(far)) = (near.unwrap(), TcpStream::connect(server)) else { continue };
            for (from, to, tamper) in [(&near, &far, requests), (&far, &near, replies)] {
                let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || {
                    let _ = pump(&from, &to, tamper);
                    to.shutdown(Shutdown::Both)
                });
            }
        }
    });
    address
}

fn pump(mut from: &TcpStream, mut to: &TcpStream, tamper: Tamper) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (mut input, mut held, mut chunk) = (Vec::new(), Vec::new(), [0; 4096]);
    while let count @ 1.. = from.read(&mut chunk)? {
        input.extend(&chunk[..count]);
        let mut frames = Vec::new();
        while let Some((body, rest)) = frame::split(&input, frame::DEFAULT_MAX_BYTES).unwrap() {
            frames.push(body.to_vec());
            input = rest.to_vec();
        }
        tamper(&mut frames, &mut held);
        let mut output = Vec::new();
        frames.iter().for_each(|body| body.as_slice().encode(&mut output));
        to.write_all(&output)?;
    }
    Ok(())
}

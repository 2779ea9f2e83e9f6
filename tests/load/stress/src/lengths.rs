//! The greatest and the least number, in every place of every message.

use std::io::Write;
use std::net::Shutdown;

use anyhow::Result;
use zoolet_protocol::{Acl, ConnectRequest, OpCode, Operations, Reader, Request, frame};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, delete, get_children, get_data, multi, set_data};

use crate::requests::framed;
use crate::server::Capped;

pub fn everywhere(server: &Capped) -> Result<String> {
    let mut handshake = Vec::new();
    let password = Some([0; 16].as_slice().into());
    frame::put(&mut handshake, &ConnectRequest { password, ..ConnectRequest::default() });
    let mut frames = 0;
    for message in requests().iter().chain([&handshake]) {
        for offset in 0..=message.len() - 4 {
            for number in [i32::MAX, i32::MIN] {
                let mut bytes = message.clone();
                bytes[offset..offset + 4].copy_from_slice(&number.to_be_bytes());
                let client = match *message == handshake {
                    true => Client::open(server.address())?,
                    false => server.connect()?,
                };
                client.socket().write_all(&bytes)?;
                client.socket().shutdown(Shutdown::Write)?;
                std::io::copy(&mut client.socket(), &mut std::io::sink())?;
                frames += 1;
            }
        }
    }
    Ok(format!("{frames} frames, each answered or closed"))
}

/// A frame of every opcode. Those with lists come a second time, with something in the lists.
fn requests() -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    for op in OpCode::ALL {
        // Zeros read as empty fields of any kind, but as no multi.
        if let Ok(request) = Request::decode(*op, &mut Reader::new(&[0; 64])) {
            frames.push(framed(&request));
        }
    }
    let paths = || Some(vec![Some("/a".into())]);
    let (data, exist, child, persistent, recursive) = (paths(), paths(), paths(), paths(), paths());
    let check = Request::Check { path: Some("/".into()), version: -1 };
    let reads = vec![get_data("/", false), get_children("/", false)];
    let filled = [
        create("/a", b"data"),
        Request::SetAcl { path: Some("/a".into()), acl: Some(vec![Acl::OPEN]), version: -1 },
        multi([check, create("/b", b""), set_data("/b", b""), delete("/b")]),
        Request::MultiRead { operations: Operations(reads) },
        Request::SetWatches2 {
            since: Default::default(),
            data,
            exist,
            child,
            persistent,
            recursive,
        },
    ];
    frames.extend(filled.iter().map(framed));
    frames
}

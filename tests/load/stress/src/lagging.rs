//! Ensembles whose members trail. The well-behaved client is on member 1.

use std::io::Write;
use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use zoolet_protocol::{Acl, ErrorCode, Perms, Request};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, set_data};

use crate::requests::{MB, framed, pipeline};
use crate::server::{Capped, http};

const NODES: usize = 900;
const NODE_BYTES: usize = 100_000;

pub fn acls(server: &Capped) -> Result<String> {
    const ACLS: usize = 600;
    let mut client = server.connect()?;
    pipeline(&mut client, [create("/guarded", b"")])?;
    control(server, 2, "lag")?;
    for number in 0..ACLS {
        let id = format!("{number}:{}", "x".repeat(900_000));
        let acl = Some(vec![Acl::OPEN, Acl::new(Perms::READ, "digest", &id)]);
        let path = Some("/guarded".into());
        pipeline(&mut client, [Request::SetAcl { path, acl, version: -1 }])?;
    }
    Ok(format!("All {ACLS} were set"))
}

pub fn syncs(server: &Capped) -> Result<String> {
    const SYNCS: usize = 1000;
    let mut client = Client::connect(member_address(server, 2)?)?;
    control(server, 2, "lag")?;
    pipeline(&mut server.connect()?, [create("/missed", b"")])?;
    let request = framed(&Request::Sync { path: Some(format!("/{}", "x".repeat(MB)).into()) });
    let mut socket = client.socket().try_clone()?;
    socket.set_write_timeout(Some(Duration::from_secs(2)))?;
    // The server may stop reading, and then the rest of a frame is sent after the lag.
    let mut sent = 0;
    while sent < SYNCS * request.len() {
        let Ok(bytes) = socket.write(&request[sent % request.len()..]) else { break };
        sent += bytes;
    }
    let taken = sent / request.len();
    control(server, 2, "catch-up")?;
    socket.set_write_timeout(None)?;
    let sender = thread::spawn(move || {
        (taken..SYNCS).try_for_each(|_| {
            socket.write_all(&request[std::mem::take(&mut sent) % request.len()..])
        })
    });
    for _ in 0..SYNCS {
        ensure!(client.reply()?.header.error == ErrorCode::OK, "a sync failed");
    }
    sender.join().expect("no panic")?;
    Ok(format!("It was held back after {taken}, and all were answered after the lag"))
}

pub fn copies(server: &Capped) -> Result<String> {
    let mut client = Client::connect(member_address(server, 5)?)?;
    write_tree(&mut client, 0)?;
    write_tree(&mut client, 1)?;
    let mut reader = server.connect()?;
    ensure!(reader.node("/0").is_some_and(|(data, _)| data[0] == 1), "a member has old data");
    Ok("The members followed".into())
}

pub fn points(server: &Capped) -> Result<String> {
    let mut client = server.connect()?;
    write_tree(&mut client, 0)?;
    for member in 2..=8 {
        control(server, member, if member % 2 == 0 { "lag" } else { "stop" })?;
        write_tree(&mut client, member)?;
    }
    Ok("Four lagged and three were stopped, each from another version on".into())
}

/// Version 0 creates the nodes.
fn write_tree(client: &mut Client, version: u8) -> Result<()> {
    let (write, data) = (if version == 0 { create } else { set_data }, vec![version; NODE_BYTES]);
    (0..NODES).try_for_each(|node| pipeline(client, [write(&format!("/{node}"), &data)]))
}

fn control(server: &Capped, member: u8, action: &str) -> Result<String> {
    http(server.address(), &format!("POST /api/members/{member}/{action}"))
}

/// Members count from 1.
fn member_address(server: &Capped, member: usize) -> Result<SocketAddr> {
    let members = http(server.address(), "GET /api/members")?;
    let mut addresses = members.split('"').filter_map(|text| text.parse().ok());
    addresses.nth(member - 1).context("there is no such member")
}

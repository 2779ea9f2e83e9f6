//! Clients that send without reading, or begin without finishing.

use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use zoolet_protocol::{ErrorCode, Request, WatchMode};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, get_data, set_data};

use crate::requests::{MB, framed, pipeline};
use crate::server::Capped;

const CONNECTIONS: usize = 5000;
/// How long the server is left with whatever it has been sent.
const HOLD: Duration = Duration::from_secs(5);

pub fn idle() -> Result<String> {
    sleep(HOLD);
    Ok("Nobody misbehaved".into())
}

pub fn unread(server: &Capped) -> Result<String> {
    const REPLIES: usize = 2000;
    let mut client = server.connect()?;
    pipeline(&mut client, [create("/large", &vec![0; MB])])?;
    client.socket().write_all(&framed(&get_data("/large", false)).repeat(REPLIES))?;
    sleep(HOLD);
    for _ in 0..REPLIES {
        ensure!(client.reply()?.body.len() > MB, "a reply is short");
    }
    let peak_mb = server.peak_mb()?;
    ensure!(peak_mb < 64.0, "the server took {peak_mb:.0} MB");
    Ok("The client was held back, and got all 2 GB once it read".into())
}

pub fn crowd(server: &Capped) -> Result<String> {
    const CLIENTS: usize = 500;
    pipeline(&mut server.connect()?, [create("/large", &vec![0; MB])])?;
    let mut clients = Vec::new();
    for _ in 0..CLIENTS {
        let client = server.connect()?;
        client.socket().write_all(&framed(&get_data("/large", false)).repeat(2000))?;
        clients.push(client);
    }
    sleep(HOLD);
    Ok(format!("{} of {CLIENTS} connections were closed", server.logged("zoolet.maxUnsentBytes")?))
}

/// A connection that has announced a frame of 1 MB: every other one as its handshake.
fn announce(server: &Capped, index: usize) -> Result<Client> {
    let client =
        if index.is_multiple_of(2) { server.connect()? } else { Client::open(server.address())? };
    client.socket().write_all(&(MB as u32).to_be_bytes())?;
    Ok(client)
}

pub fn trickle(server: &Capped) -> Result<String> {
    let clients = (0..CONNECTIONS).map(|index| announce(server, index));
    let mut clients = clients.collect::<Result<Vec<_>>>().context("5,000 connections")?;
    // Longer than the time for a handshake.
    for _ in 0..30 {
        clients.retain(|client| client.socket().write_all(&[0]).is_ok());
        sleep(Duration::from_millis(500));
    }
    let late = server.logged("zoolet.handshakeTimeoutMs")?;
    ensure!(late == CONNECTIONS / 2, "{late} handshakes timed out");
    Ok(format!("The {late} without a session were closed after 10 s"))
}

pub fn hoard(server: &Capped) -> Result<String> {
    let almost_all = vec![0; MB - 1];
    let mut clients = Vec::new();
    for index in 0..CONNECTIONS {
        let client = announce(server, index)?;
        client.socket().write_all(&almost_all)?;
        clients.push(client);
    }
    let closed = server.logged("zoolet.maxPartialFrameBytes")?;
    Ok(format!("The oldest {closed} were closed"))
}

pub fn stalled(server: &Capped) -> Result<String> {
    // Their events would come to more than the cap.
    const ROUNDS_MAX: usize = 600;
    let (mut watcher, mut writer) = (server.connect()?, server.connect()?);
    let paths: Vec<_> = (0..1000).map(|index| format!("/{index:01000}")).collect();
    pipeline(&mut writer, paths.iter().map(|path| create(path, b"")))?;
    let watch = Request::AddWatch { path: Some("/".into()), mode: WatchMode::RECURSIVE };
    pipeline(&mut watcher, [watch])?;
    let mut rounds = 0;
    // No longer than it takes, because the watcher's session is running out meanwhile.
    while server.logged("zoolet.maxOutboxBytes")? == 0 {
        ensure!(rounds < ROUNDS_MAX, "the watcher was not cut off");
        pipeline(&mut writer, paths.iter().map(|path| set_data(path, b"")))?;
        rounds += 1;
    }
    let answer = watcher.resume(server.address())?.call(&Request::Ping)?;
    ensure!(answer.header.error == ErrorCode::OK, "the watcher lost its session");
    Ok(format!("The watcher was disconnected after {rounds} MB of events, and kept its session"))
}

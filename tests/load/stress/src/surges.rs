//! Clients that all behave, and together ask for more than the server may buffer. None may be lost.

use std::io::Write;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use zoolet_protocol::{ConnectRequest, CreateMode, ErrorCode, EventType, Request, WatchMode};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, create_as, get_data, multi, set_data};

use crate::requests::{MB, framed, pipeline};
use crate::server::Capped;

pub fn readers(server: &Capped) -> Result<String> {
    // The second crowd asks for more than `zoolet.maxUnsentBytes`.
    const CROWDS: [usize; 2] = [200, 800];
    pipeline(&mut server.connect()?, [create("/large", &vec![0; MB])])?;
    let requests = [framed(&set_data("/", b"small")), framed(&get_data("/large", false))].concat();
    for count in CROWDS {
        all_at_once(connect(server, count)?, |mut client| {
            client.socket().write_all(&requests)?;
            ensure!(client.reply()?.header.error == ErrorCode::OK, "the write failed");
            ensure!(client.reply()?.body.len() > MB, "the reply is short");
            Ok(())
        })?;
    }
    Ok(format!("All {} were answered, and then all of {}", CROWDS[0], CROWDS[1]))
}

pub fn writers(server: &Capped) -> Result<String> {
    const CLIENTS: usize = 800;
    pipeline(&mut server.connect()?, [create("/large", b"")])?;
    let request = framed(&set_data("/large", &vec![0; MB]));
    all_at_once(connect(server, CLIENTS)?, |mut client| {
        client.socket().write_all(&request)?;
        ensure!(client.reply()?.header.error == ErrorCode::OK, "the write failed");
        Ok(())
    })?;
    Ok(format!("All {CLIENTS} were answered"))
}

pub fn events(server: &Capped) -> Result<String> {
    const WATCHERS: usize = 150;
    const EPHEMERALS: usize = 20_000;
    let paths: Vec<_> = (0..EPHEMERALS).map(|index| format!("/{index:0100}")).collect();
    let mut owner = server.connect()?;
    pipeline(&mut owner, paths.iter().map(|path| create_as(path, b"", CreateMode::EPHEMERAL)))?;
    let mut watchers = connect(server, WATCHERS)?;
    watchers.iter_mut().try_for_each(watch_everything)?;
    owner.send(&Request::CloseSession)?;
    all_at_once(watchers, |mut watcher| {
        let mut heard = 0;
        while heard < EPHEMERALS {
            // The bystander's writes make events too.
            let kind = watcher.receive()?.event().context("a reply to nothing")?.0;
            heard += usize::from(kind == EventType::NODE_DELETED);
        }
        Ok(())
    })?;
    Ok(format!("Each of {WATCHERS} got all {EPHEMERALS} events"))
}

/// The server reads nothing from a client that is behind, and so none of its pings.
pub fn behind(server: &Capped) -> Result<String> {
    const EVENTS: usize = 24_000;
    let hello = ConnectRequest { timeout_ms: 4000, ..ConnectRequest::default() };
    let (mut watcher, mut writer) =
        (Client::connect_with(server.address(), &hello)?, server.connect()?);
    let path = format!("/{:01000}", 0);
    pipeline(&mut writer, [create(&path, b"")])?;
    let watch = Request::AddWatch { path: Some(path.as_str().into()), mode: WatchMode::PERSISTENT };
    pipeline(&mut watcher, [watch])?;
    pipeline(&mut writer, (0..EVENTS / 100).map(|_| multi(vec![set_data(&path, b""); 100])))?;
    let started = Instant::now();
    for _ in 0..EVENTS / 100 {
        (0..100).try_for_each(|_| watcher.receive().map(drop))?;
        watcher.send(&Request::Ping)?;
        thread::sleep(Duration::from_millis(50));
    }
    ensure!(watcher.resume(server.address())?.session == watcher.session, "its session expired");
    Ok(format!("It read for {:.0?}, and kept its session of 4 s", started.elapsed()))
}

fn watch_everything(client: &mut Client) -> Result<()> {
    pipeline(client, [Request::AddWatch { path: Some("/".into()), mode: WatchMode::RECURSIVE }])
}

fn connect(server: &Capped, count: usize) -> Result<Vec<Client>> {
    (0..count).map(|_| server.connect()).collect()
}

/// Runs `work` for each client on a thread of its own.
fn all_at_once(clients: Vec<Client>, work: impl Fn(Client) -> Result<()> + Sync) -> Result<()> {
    let (count, start) = (clients.len(), Barrier::new(clients.len()));
    let failures: Vec<_> = thread::scope(|scope| {
        let spawn = |client| {
            scope.spawn(|| {
                start.wait();
                work(client)
            })
        };
        let threads: Vec<_> = clients.into_iter().map(spawn).collect();
        threads.into_iter().filter_map(|thread| thread.join().expect("no panic").err()).collect()
    });
    ensure!(failures.is_empty(), "{} of {count} clients failed: {}", failures.len(), failures[0]);
    Ok(())
}

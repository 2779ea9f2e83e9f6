//! Sessions and watches that come and go for a long time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use zoolet_protocol::{Acl, ConnectRequest, CreateMode, Perms, Request, WatchMode};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, create_as, get_children, get_data, set_data};

use crate::requests::pipeline;
use crate::server::Capped;

/// Slow enough that the system does not run out of ports.
const SESSION_INTERVAL: Duration = Duration::from_millis(5);
const STAY: Duration = Duration::from_secs(1);
const NODES_PER_SESSION: usize = 10;

pub fn churn(server: &Capped, duration: Duration) -> Result<String> {
    pipeline(&mut server.connect()?, [create("/soak", b"")])?;
    let started = Instant::now();
    let (mut live, mut sessions, mut early_mb) = (VecDeque::new(), 0, None);
    while started.elapsed() < duration {
        let arrival = Instant::now();
        live.push_back((arrival, sessions, arrive(server, sessions)?));
        sessions += 1;
        while live.front().is_some_and(|(arrival, ..)| arrival.elapsed() > STAY)
            && let Some((_, number, client)) = live.pop_front()
        {
            leave(server, client, number)?;
        }
        if early_mb.is_none() && started.elapsed() >= duration / 10 {
            early_mb = Some(server.resident_mb()?);
        }
        std::thread::sleep(SESSION_INTERVAL.saturating_sub(arrival.elapsed()));
    }
    let (early_mb, final_mb) = (early_mb.unwrap_or_default(), server.resident_mb()?);
    let story = format!(
        "{sessions} sessions; {early_mb:.1} MB after {:?}, and {final_mb:.1} MB after {duration:?}",
        duration / 10
    );
    ensure!((final_mb - early_mb).abs() <= early_mb / 10.0, story);
    Ok(story)
}

/// No login, ACL or path is used twice, so whatever is kept for one shows as growth.
fn arrive(server: &Capped, number: u32) -> Result<Client> {
    let hello = ConnectRequest { timeout_ms: 10_000, ..ConnectRequest::default() };
    let mut client = Client::connect_with(server.address(), &hello)?;
    let credential = Some(format!("{number}:password").into_bytes().into());
    let mut requests = vec![Request::Auth { kind: 0, scheme: Some("digest".into()), credential }];
    let paths: Vec<_> = (0..NODES_PER_SESSION).map(|n| format!("/soak/{number}-{n}")).collect();
    for path in &paths {
        let watch = |path: String, mode| Request::AddWatch { path: Some(path.into()), mode };
        let acl = Some(vec![Acl::new(Perms::ALL, "auth", "")]);
        requests.extend([
            create_as(path, &[0; 100], CreateMode::EPHEMERAL),
            Request::SetAcl { path: Some(path.into()), acl, version: -1 },
            get_data(path, true),
            set_data(path, b"fires the watch"),
            get_children(path, true),
            watch(path.clone(), WatchMode::PERSISTENT),
            watch(format!("{path}/never"), WatchMode::RECURSIVE),
        ]);
    }
    requests.push(get_children("/soak", true));
    pipeline(&mut client, requests)?;
    Ok(client)
}

/// A third of the sessions are closed, a third moved and then closed, and a third left to expire.
fn leave(server: &Capped, mut client: Client, number: u32) -> Result<()> {
    match number % 3 {
        0 => pipeline(&mut client, [Request::CloseSession]),
        1 => pipeline(&mut client.resume(server.address())?, [Request::CloseSession]),
        _ => Ok(()),
    }
}

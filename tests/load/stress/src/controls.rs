//! Controls and monitoring on a server that holds a great deal.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use zoolet_protocol::{ErrorCode, Request};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, multi, set_data};

use crate::requests::pipeline;
use crate::server::{Capped, exchange, http};

const WATCHERS: usize = 100;
const WATCHES_EACH: usize = 10_000;

/// Returns the watchers, since a watch ends with its connection.
pub fn set_watches(server: &Capped) -> Result<Vec<Client>> {
    let watcher = |number| {
        let mut client = server.connect()?;
        let paths = (0..WATCHES_EACH).map(|index| Some(format!("/{number}/{index}").into()));
        let (data, exist, child) = (Some(Vec::new()), Some(paths.collect()), Some(Vec::new()));
        let request = Request::SetWatches { since: Default::default(), data, exist, child };
        ensure!(client.call(&request)?.header.error == ErrorCode::OK, "a watch was refused");
        Ok(client)
    };
    (0..WATCHERS).map(watcher).collect()
}

pub fn list_watches(server: &Capped) -> Result<String> {
    let (address, all) = (server.address(), WATCHERS * WATCHES_EACH);
    let summary = exchange(address, "wchs")?;
    ensure!(summary.contains(&format!("Total watches:{all}")), "wchs says {summary:?}");
    let mut listed = 0;
    // The bystander's sessions come after those of the watchers.
    for offset in (0..WATCHERS).step_by(10) {
        let page = http(address, &format!("GET /api/sessions?offset={offset}&limit=10"))?;
        listed += page.matches("\"kind\"").count();
    }
    ensure!(listed == all, "/api/sessions lists {listed} watches");
    let listed = exchange(address, "wchc")?.lines().filter(|line| line.starts_with('\t')).count();
    ensure!(listed == all, "wchc lists {listed} watches");
    Ok("`wchs`, `wchc` and ten pages of `/api/sessions` each gave them all".into())
}

pub fn restore(server: &Capped) -> Result<String> {
    let (address, paths) = (server.address(), plant(server, 300_000)?);
    http(address, "PUT /api/checkpoints/large")?;
    for (control, is_there) in
        [(RESET, false), ("POST /api/checkpoints/large/restore", true)].repeat(3)
    {
        http(address, control)?;
        let last = server.connect()?.node(&paths[paths.len() - 1]);
        ensure!(last.is_some() == is_there, "{control} has left another tree");
    }
    Ok("Three resets and three restores".into())
}

pub fn checkpoints(server: &Capped) -> Result<String> {
    const CHECKPOINTS: usize = 100;
    let (address, paths) = (server.address(), plant(server, 100_000)?);
    let mut client = server.connect()?;
    for number in 0..CHECKPOINTS {
        // A checkpoint shares all that does not change after it.
        let changed = paths.iter().skip(number).step_by(CHECKPOINTS / 2);
        pipeline(&mut client, changed.map(|path| set_data(path, &[1; 100])))?;
        http(address, &format!("PUT /api/checkpoints/{number}"))?;
    }
    let full_mb = server.resident_mb()?;
    for number in 0..CHECKPOINTS {
        http(address, &format!("DELETE /api/checkpoints/{number}"))?;
    }
    http(address, RESET)?;
    // The server gives memory back once a second.
    sleep(Duration::from_secs(3));
    let final_mb = server.resident_mb()?;
    let story =
        format!("{full_mb:.0} MB with all of them, and {final_mb:.0} MB 3 s after the reset");
    ensure!(final_mb < full_mb / 5.0, story);
    Ok(story)
}

const RESET: &str = "POST /api/reset";

fn plant(server: &Capped, count: usize) -> Result<Vec<String>> {
    let paths: Vec<_> = (0..count).map(|index| format!("/node-{index:010}")).collect();
    let creates =
        paths.chunks(10).map(|some| multi(some.iter().map(|path| create(path, &[0; 100]))));
    pipeline(&mut server.connect()?, creates)?;
    Ok(paths)
}

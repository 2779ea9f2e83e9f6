//! Trees that are legal, and awkward.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use zoolet_protocol::{CreateMode, Request};
use zoolet_test_support::requests::{create, create_as, delete, set_data};

use crate::requests::pipeline;
use crate::server::Capped;

const SIBLINGS: usize = 100_000;
const DEPTH: usize = 10_000;
pub const DURABLE: &[&str] = &["--data-dir=data", "--set=snapCount=10000", "--set=forceSync=no"];

pub fn collisions(server: &Capped) -> Result<String> {
    // Java gives "Aa" and "BB" one hash, and so all names that are made of them.
    let ordinary = siblings(server, "/ordinary", ["Aa", "Zz"])?.as_secs_f64();
    let colliding = siblings(server, "/colliding", ["Aa", "BB"])?.as_secs_f64();
    let story = format!("{colliding:.2} s of processor time; {ordinary:.2} s for ordinary names");
    ensure!(colliding < 3.0 * ordinary, story);
    Ok(story)
}

/// Creates and lists ephemerals, deletes half of them, and leaves the rest to the session's end.
fn siblings(server: &Capped, parent: &str, pieces: [&str; 2]) -> Result<Duration> {
    let name = |index: usize| (0..17).map(|bit| pieces[index >> bit & 1]).collect::<String>();
    let paths: Vec<_> = (0..SIBLINGS).map(|index| format!("{parent}/{}", name(index))).collect();
    let mut client = server.connect()?;
    let before = server.processor_time()?;
    pipeline(&mut client, [create(parent, b"")])?;
    pipeline(&mut client, paths.iter().map(|path| create_as(path, b"", CreateMode::EPHEMERAL)))?;
    ensure!(client.children(parent).len() == SIBLINGS, "children are missing");
    pipeline(&mut client, paths.iter().step_by(2).map(|path| delete(path)))?;
    pipeline(&mut client, [Request::GetEphemerals { prefix: None }, Request::CloseSession])?;
    pipeline(&mut server.connect()?, [delete(parent)])?;
    Ok(server.processor_time()? - before)
}

pub fn grow_deep(server: &Capped) -> Result<String> {
    let deepest = "/d".repeat(DEPTH);
    let mut client = server.connect()?;
    for level in 1..=DEPTH {
        pipeline(&mut client, [create(&deepest[..2 * level], b"")])?;
    }
    // So many more writes that a snapshot is due with the whole tree in it.
    pipeline(&mut client, (0..2 * DEPTH).map(|_| set_data("/d", b"")))?;
    dump(server, &server.address().to_string())?;
    Ok("Created and dumped".into())
}

/// The rest stops the server or expires every session, so no bystander could sit it out.
pub fn reload_and_drop(server: &mut Capped) -> Result<String> {
    let deepest = "/d".repeat(DEPTH);
    let control = |server: &Capped, words: &[&str]| {
        let mut command = server.command();
        command.arg("ctl").args(words).env("ZOOKEEPER_CONNECT", server.address().to_string());
        let output = command.output()?;
        ensure!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    };
    control(server, &["checkpoint", "deep"])?;
    control(server, &["reset"])?;
    ensure!(server.connect()?.node("/d").is_none(), "the tree outlived a reset");
    control(server, &["restore", "deep"])?;
    server.restart(DURABLE)?;
    ensure!(server.connect()?.node(&deepest).is_some(), "the deepest node was not loaded");
    dump(server, "data")?;
    control(server, &["reset"])?;
    Ok("; then dropped, restored, loaded from its snapshot and dumped from the files".into())
}

/// Time that grows with the square of the depth would be many minutes here.
pub fn deep_fixture(server: &mut Capped) -> Result<String> {
    const LEVELS: usize = 200_000;
    let deepest = "/d".repeat(LEVELS);
    std::fs::write(server.home.path().join("deep.json"), format!(r#"{{"{deepest}": "end"}}"#))?;
    server.restart(&["--fixture=deep.json"])?;
    let time = server.processor_time()?;
    ensure!(server.connect()?.node(&deepest).is_some(), "the fixture's deepest node is missing");
    let story = format!("; a fixture of {LEVELS} levels loaded in {time:.0?}");
    ensure!(time < Duration::from_secs(2), story);
    Ok(story)
}

fn dump(server: &Capped, source: &str) -> Result<()> {
    let mut child = server.command().args(["dump", source]).stdout(Stdio::piped()).spawn()?;
    let deepest = "/d".repeat(DEPTH);
    let mut is_whole = false;
    for line in BufReader::new(child.stdout.take().context("a pipe")?).lines() {
        is_whole |= line?.contains(&deepest);
    }
    ensure!(child.wait()?.success() && is_whole, "the dump of {source} lacks the deepest node");
    Ok(())
}

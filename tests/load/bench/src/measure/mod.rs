//! The measurements. Each starts servers of its own.

pub mod build;
pub mod checker;
pub mod ensemble;
pub mod explore;
pub mod fanout;
pub mod footprint;
mod growth;
pub mod instructions;
pub mod members;
pub mod queue;
pub mod requests;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use anyhow::Result;

pub use growth::GROWTH;

use crate::load::{Load, Until};
use crate::servers::Running;
use crate::work::{Each, Forest, Op, Turn};

const MILLION: Forest = Forest { parents: 1000, nodes: 1_000_000 };

fn seconds(action: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    action()?;
    Ok(started.elapsed().as_secs_f64())
}

/// Sends a four-letter word or an HTTP request, and returns the whole answer.
fn exchange(address: SocketAddr, request: &str) -> Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(request.as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    Ok(answer)
}

/// Creates `forest`, and returns the server's CPU time for each leaf.
fn plant(server: &Running, forest: Forest) -> Result<Duration> {
    let mut load = Load::connect(server.address, 1)?;
    let parents =
        Each(Op::Create, |turn: Turn, path: &mut String| Forest::parent(turn.overall, path));
    load.run(&parents, 128, Until::Sent(forest.parents))?;
    load.close()?;
    let (mut load, cpu) = (Load::connect(server.address, 8)?, server.cpu()?);
    let leaves = Each(Op::Create, |turn: Turn, path: &mut String| forest.leaf(turn.overall, path));
    load.run(&leaves, 128, Until::Sent(forest.nodes))?;
    load.close()?;
    Ok((server.cpu()? - cpu) / forest.nodes as u32)
}

//! The recipes from a shell.

mod commands;
mod group;
mod lines;

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::Parser;
use zookeeper_client::Client;

use crate::commands::Command;

/// How long to wait for the server to confirm that the session is closed.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// Queues, broadcasts, turns and barriers on ZooKeeper 3.6 or later.
#[derive(Debug, Parser)]
#[command(name = "zoolet-recipes", version)]
struct Arguments {
    /// The server's connect string
    #[arg(long, global = true, value_name = "HOSTS")]
    #[arg(env = "ZOOKEEPER_CONNECT", default_value = "127.0.0.1:2181")]
    connect: String,

    /// How long the server keeps what this process holds after it dies
    #[arg(long, global = true, value_name = "MS", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(i32::MAX)))]
    session_timeout_ms: u32,

    #[command(subcommand)]
    command: Command,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run(Arguments::parse()).await.unwrap_or_else(|error| {
        eprintln!("zoolet-recipes: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let client = Client::connector()
        .with_session_timeout(Duration::from_millis(arguments.session_timeout_ms.into()))
        .connect(&arguments.connect)
        .await
        .with_context(|| format!("cannot connect to {}", arguments.connect))?;
    let outcome = tokio::select! {
        biased;
        signal = stop_signal() => Ok(commands::killed_by(signal?)),
        outcome = arguments.command.execute(&client) => outcome,
    };
    close(client).await;
    outcome
}

/// Closes the session, so that others need not wait for it to expire.
async fn close(client: Client) {
    let mut session = client.state_watcher();
    drop(client);
    let closed = async {
        while !session.state().is_terminated() {
            session.changed().await;
        }
    };
    let _ = tokio::time::timeout(CLOSE_TIMEOUT, closed).await;
}

#[cfg(unix)]
async fn stop_signal() -> io::Result<i32> {
    use tokio::signal::unix::{SignalKind, signal};

    let (interrupt, terminate) = (SignalKind::interrupt(), SignalKind::terminate());
    let (mut interrupted, mut terminated) = (signal(interrupt)?, signal(terminate)?);
    tokio::select! {
        _ = interrupted.recv() => Ok(interrupt.as_raw_value()),
        _ = terminated.recv() => Ok(terminate.as_raw_value()),
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> io::Result<i32> {
    const SIGINT: i32 = 2;
    tokio::signal::ctrl_c().await.map(|()| SIGINT)
}

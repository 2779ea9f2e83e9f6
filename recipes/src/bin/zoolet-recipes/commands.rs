//! What each subcommand does.

use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result, bail};
use zookeeper_client::Client;
use zoolet_recipes::barrier::Barrier;
use zoolet_recipes::broadcast::{Publisher, Subscriber};
use zoolet_recipes::fifo::Fifo;
use zoolet_recipes::queue::{Consumer, Producer};

use crate::group::Group;
use crate::lines::{Input, Output};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Add messages to a queue
    Put(Sending),
    /// Wait for messages from a queue, and print each on a line
    Take(Receiving),
    /// Send messages to every subscriber
    Publish(Sending),
    /// Wait for broadcast messages, and print each on a line
    Subscribe(Receiving),
    /// Wait in line, run a command, and exit as it does
    ///
    /// The command is killed if the turn is lost or this process is told to stop. It gets the
    /// turn's fencing token as ZOOLET_FENCING_TOKEN.
    Turn {
        /// The line's node, such as /queue_fifo
        path: String,
        /// The program and its arguments
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Wait until enough participants are at a barrier
    Barrier {
        /// The barrier's node, such as /queue_barrier
        path: String,
        /// Create the barrier for this many, unless it exists
        #[arg(long)]
        count: Option<usize>,
    },
}

#[derive(Debug, clap::Args)]
pub struct Sending {
    /// The node, such as /jobs
    path: String,
    /// The messages [default: each line of standard input]
    messages: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Receiving {
    /// The node, such as /jobs
    path: String,
    /// Exit after this many messages
    #[arg(long, short = 'n', default_value_t = 1)]
    count: u64,
    /// Go on until stopped
    #[arg(long, short, conflicts_with = "count")]
    follow: bool,
}

impl Receiving {
    fn limit(&self) -> u64 {
        if self.follow { u64::MAX } else { self.count }
    }
}

impl Command {
    pub async fn execute(self, client: &Client) -> Result<ExitCode> {
        match self {
            Self::Put(Sending { path, messages }) => {
                let mut producer = Producer::open(client, &path).await?;
                let mut input = Input::new(messages);
                while let Some(batch) = input.next_batch().await? {
                    producer.put_all(batch).await?;
                }
            }
            Self::Take(receiving) => {
                let mut consumer = Consumer::open(client, &receiving.path).await?;
                let output = Output::new();
                for _ in 0..receiving.limit() {
                    let delivery = consumer.take().await?;
                    output.print(delivery.data()).await?;
                    delivery.ack().await?;
                }
            }
            Self::Publish(Sending { path, messages }) => {
                let mut publisher = Publisher::open(client, &path).await?;
                let mut input = Input::new(messages);
                while let Some(batch) = input.next_batch().await? {
                    publisher.publish_all(batch).await?;
                }
            }
            Self::Subscribe(receiving) => {
                let mut subscriber = Subscriber::open(client, &receiving.path).await?;
                eprintln!("subscribed to {}", receiving.path);
                let output = Output::new();
                for _ in 0..receiving.limit() {
                    output.print(&subscriber.receive().await?).await?;
                }
                subscriber.unsubscribe().await?;
            }
            Self::Turn { path, command } => return run_in_turn(client, &path, &command).await,
            Self::Barrier { path, count } => {
                let barrier = match count {
                    Some(count) => Barrier::create(client, &path, count).await?,
                    None => Barrier::open(client, &path).await?,
                };
                barrier.wait().await?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn run_in_turn(client: &Client, path: &str, command: &[OsString]) -> Result<ExitCode> {
    let (program, arguments) = command.split_first().context("no command to run")?;
    let turn = Fifo::open(client, path).await?.enter().await?;
    let mut command = tokio::process::Command::new(program);
    let group = Group::around(&mut command).context("cannot start a process group")?;
    let mut child = command
        .args(arguments)
        .env("ZOOLET_FENCING_TOKEN", turn.fencing_token().to_string())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot run {}", program.display()))?;
    tokio::select! {
        status = child.wait() => Ok(exit_code(group.release().and(status)?)),
        cause = turn.lost() => {
            child.kill().await?;
            bail!("lost the turn, and killed {}: {cause}", program.display())
        }
    }
}

fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return killed_by(signal);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

/// The status that a shell reports for a process that this signal ended.
pub fn killed_by(signal: i32) -> ExitCode {
    u8::try_from(128 + signal).map_or(ExitCode::FAILURE, ExitCode::from)
}

//! `zoolet zk-server`: stands in for Apache's `zkServer.sh`, in the container image or outside it.

mod bitnami;
mod confluent;
mod daemon;
mod environment;
mod health;
mod help;
mod myid;
mod official;
mod ready;
mod settings;
mod sources;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use zoolet::Config;

use super::options::ServerOptions;
use super::serve::Serve;
use daemon::Daemon;
use sources::Sources;

#[derive(Args)]
#[command(after_long_help = help::variables())]
pub struct ZkServer {
    /// The directory that holds zoo.cfg, in place of ZOOCFGDIR or ZOO_CONF_DIR
    #[arg(long = "config", value_name = "DIR")]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start a server in the background, and return once its ports are open
    Start(Start),
    /// Serve until interrupted
    StartForeground(Start),
    /// Stop the server that `start` started, and return once it has ended
    Stop(Existing),
    /// Stop, then start
    Restart(Start),
    /// Print the role of the server that these settings describe, and exit 0 only if it serves
    Status(Status),
    /// Print the ZooKeeper version that the server reports
    Version,
}

#[derive(Args)]
struct Start {
    /// A zoo.cfg, in place of ZOOCFG
    file: Option<PathBuf>,
    #[command(flatten)]
    serve: Serve,
}

#[derive(Args)]
struct Existing {
    /// A zoo.cfg, in place of ZOOCFG
    file: Option<PathBuf>,
    #[command(flatten)]
    options: ServerOptions,
}

#[derive(Args)]
struct Status {
    /// Exit 0 also for a member that runs but has no quorum
    #[arg(long)]
    alive: bool,
    #[command(flatten)]
    server: Existing,
}

impl ZkServer {
    pub fn execute(&self) -> Result<()> {
        let (file, options) = match &self.action {
            Action::Start(start) | Action::StartForeground(start) | Action::Restart(start) => {
                (&start.file, &start.serve.options)
            }
            Action::Stop(server) | Action::Status(Status { server, .. }) => {
                (&server.file, &server.options)
            }
            Action::Version => return print_version(),
        };
        let sources = Sources::find(self.directory.as_deref(), file.as_deref(), options)?;
        sources.announce();
        let config = settings::configure(&sources.environment, sources.file.as_deref())?;
        let config = options.apply(config)?;
        if let Some(directory) = config.data_directory().filter(|_| self.serves()) {
            myid::write(directory, &sources.environment, sources.is_image)?;
        }
        let daemon = || Daemon::locate(&sources.environment, &config);
        match &self.action {
            Action::Start(start) | Action::Restart(start) if daemon::is_this_process() => {
                daemon()?.serve(&start.serve, config)
            }
            Action::StartForeground(start) => {
                let is_confluent = confluent::is_replaced(&sources.environment)?;
                let lines = if is_confluent { ready::confluent_lines } else { ready::lines };
                start.serve.serve(config, |server| Ok(lines(server)))
            }
            Action::Start(_) => daemon()?.start(),
            Action::Stop(_) => daemon()?.stop(),
            Action::Restart(_) => daemon().and_then(|daemon| daemon.restart()),
            Action::Status(status) => health::check(&config, status.alive),
            Action::Version => unreachable!("it needs no settings, and has been answered"),
        }
    }

    pub fn serves(&self) -> bool {
        matches!(self.action, Action::StartForeground(_)) || daemon::is_this_process()
    }
}

/// Apache prints `Apache ZooKeeper, version 3.9.3 2024-10-17 23:21 UTC`, and scripts take the
/// fourth word.
fn print_version() -> Result<()> {
    let version = Config::apache_defaults().reported_version().replace(", built on", "");
    Ok(writeln!(io::stdout(), "Apache ZooKeeper, version {version}")?)
}

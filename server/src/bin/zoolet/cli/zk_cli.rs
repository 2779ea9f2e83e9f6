//! `zoolet zk-cli`, which the crate zoolet-shell carries out.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

const OPTIONS: &str = "\
zkCli.sh's options, which come before the command:
  -server HOST:PORT[,HOST:PORT][/CHROOT]  [default: $ZOOKEEPER_CONNECT, or localhost:2181]
  -timeout MS                             The session's timeout [default: 30000]
  -r                                      Accept a read-only server
  -waitforconnection                      Keep trying to connect until the timeout has passed
  -client-configuration FILE              The Java client's properties, for TLS and SASL
  -Dname=value                            One such property. CLIENT_JVMFLAGS may hold more

Examples:
  zoolet zk-cli                           Open a prompt, where `help` lists the commands
  zoolet zk-cli ls -R /                   Run one command
  zoolet zk-cli < setup.txt               Run a command from each line";

#[derive(Args)]
#[command(after_help = OPTIONS)]
pub struct ZkCli {
    /// zkCli.sh's options, and then perhaps one command
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl ZkCli {
    pub fn execute(self) -> Result<ExitCode> {
        zoolet_shell::cli::run(self.arguments, zoolet::VERSION)
    }
}

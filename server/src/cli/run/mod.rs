//! `zoolet run`: a server for the life of one command.

mod job;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use anyhow::Result;
use clap::{Args, ValueHint};
use tokio::process::Command;
use zoolet::Server;

use super::options::ServerOptions;
use super::serve::raise_open_file_limit;
use job::Job;

/// Run a command with a server of its own, on a free port
///
/// The command finds the address in ZOOKEEPER_CONNECT. It gets the signals that zoolet gets, and
/// zoolet exits as it does.
#[derive(Args)]
pub struct Run {
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    #[command(flatten)]
    options: ServerOptions,
}

impl Run {
    pub fn execute(&self) -> Result<ExitCode> {
        let mut config = self.options.to_config()?;
        let secure_only =
            config.client_address().is_none() && config.secure_client_address().is_some();
        if self.options.listen.is_empty() && !secure_only {
            config = config.listen((Ipv4Addr::LOCALHOST, 0).into());
        }
        let server = Server::with_config(config)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let code = runtime.block_on(self.supervise(&server))?;
        server.stop()?;
        Ok(code)
    }

    async fn supervise(&self, server: &Server) -> Result<ExitCode> {
        let program = &self.command[0];
        let mut command = Command::new(program);
        command.args(&self.command[1..]).env("ZOOKEEPER_CONNECT", server.connect_string());
        command.envs(self.options.control_token.iter().map(|t| ("ZOOLET_CONTROL_TOKEN", t)));

        let mut job = Job::prepare().await?;
        let child = match job.spawn(&mut command) {
            Ok(child) => child,
            Err(error) => {
                // What a shell exits with.
                let code = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
                super::report(
                    &anyhow::Error::new(error).context(format!("cannot run {program:?}")),
                );
                return Ok(code.into());
            }
        };
        // Only now, so that the command keeps the limit it would have had.
        raise_open_file_limit();
        let outcome = tokio::select! {
            status = job.wait(child) => status.map(exit_code).map_err(Into::into),
            error = server.failed() => Err(error.into()),
        };
        job.finish().await?;
        outcome
    }
}

fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

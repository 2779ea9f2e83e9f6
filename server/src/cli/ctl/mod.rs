//! `zoolet ctl`: the control routes from a shell.

mod actions;
mod client;
mod show;
mod tail;

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;

use actions::Action;
use client::Client;

const COMMON: &str = "Options of every control";

/// Look into a running zoolet, and provoke faults
#[derive(Args)]
pub struct Ctl {
    /// HOST:PORT, or a connect string, of which the first address is used
    #[arg(long, short, global = true, env = "ZOOKEEPER_CONNECT", default_value = "localhost:2181")]
    #[arg(help_heading = COMMON)]
    server: String,

    /// The server's control token, if it has one
    #[arg(long, global = true, env = "ZOOLET_CONTROL_TOKEN", hide_env_values = true)]
    #[arg(value_name = "TOKEN", help_heading = COMMON)]
    control_token: Option<String>,

    /// Print the route's JSON; tail prints one entry a line
    #[arg(long, global = true, help_heading = COMMON)]
    json: bool,

    #[command(subcommand)]
    action: Action,
}

impl Ctl {
    pub fn execute(self) -> Result<()> {
        let client = Client::new(&self.server, self.control_token)?;
        let mut out = io::BufWriter::new(io::stdout().lock());
        let outcome = match self.action {
            Action::Tail(tail) => tail.follow(&client, self.json, &mut out),
            action => {
                let (call, view) = action.call()?;
                let answer = client.send(&call)?;
                show::show(&answer, if self.json { show::View::Json } else { view }, &mut out)
            }
        };
        match outcome.and_then(|()| Ok(out.flush()?)) {
            // The reader, such as `head`, has seen enough.
            Err(error) if is_closed_pipe(&error) => Ok(()),
            outcome => outcome,
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

//! The `zoolet` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let code = cli::Cli::parse().execute().unwrap_or_else(|error| {
        cli::report(&error);
        ExitCode::FAILURE
    });
    cli::flush();
    code
}

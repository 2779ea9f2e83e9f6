//! The `zoolet` command.

mod cli;
mod platform;

use std::process::ExitCode;

fn main() -> ExitCode {
    let code = cli::execute().unwrap_or_else(|error| {
        cli::report(&error);
        ExitCode::FAILURE
    });
    cli::flush();
    code
}

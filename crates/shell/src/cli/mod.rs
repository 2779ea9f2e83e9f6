//! `zoolet zk-cli`: a shell with the commands, output and exit status of Apache's `zkCli.sh`.

mod api;
mod arguments;
mod commands;
mod console;
mod failure;
mod format;
mod invocation;
mod prompt;
mod session;
mod shell;

use std::io::{self, BufRead, IsTerminal, Read};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use self::console::out;
use self::invocation::Invocation;
use self::shell::Shell;

const LINE_BYTES_MAX: u64 = 64 << 20;

/// Runs the shell with `zkCli.sh`'s arguments. Its `version` command prints `version`.
pub fn run(arguments: Vec<String>, version: &'static str) -> Result<ExitCode> {
    let Invocation { server, options, waits_for_connection, command } =
        Invocation::parse(arguments)?;
    let has_prompt = command.is_empty() && io::stdin().is_terminal();
    // Scripts skip these lines by their number or their words.
    let greet = || {
        if command.is_empty() {
            out("Welcome to ZooKeeper!");
            out(if has_prompt { "JLine support is enabled" } else { "JLine support is disabled" });
        }
    };
    out(format_args!("Connecting to {server}"));
    if !waits_for_connection {
        greet();
    }
    let mut shell = Shell::connect(server, options, waits_for_connection, version)?;
    if waits_for_connection {
        greet();
    }
    if has_prompt {
        prompt::run(&mut shell)?;
    } else if command.is_empty() {
        run_script(&mut shell, io::stdin().lock())?;
    } else {
        let _ = shell.run(&command);
    }
    console::check().context("cannot write the output")?;
    // Like Apache's shell, this one leaves its session to expire unless it was told to quit.
    Ok(shell.status().into())
}

fn run_script(shell: &mut Shell, mut script: impl BufRead) -> Result<()> {
    loop {
        let mut line = Vec::new();
        let bytes = script.by_ref().take(LINE_BYTES_MAX).read_until(b'\n', &mut line)?;
        ensure!((bytes as u64) < LINE_BYTES_MAX, "a line must be shorter than 64 MiB");
        let (line, _) = encoding_rs::UTF_8.decode_with_bom_removal(&line);
        let line = line.trim_end_matches(['\r', '\n']);
        if bytes == 0 || shell.run_line(line) != shell::Next::Continue {
            return Ok(());
        }
    }
}

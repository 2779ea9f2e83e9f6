//! `zoolet serve-from-stdin`: how an adapter starts a throwaway server. Other users of the machine
//! can read a command line, but not a pipe, so flags that hold passwords stay private.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result};
use clap::Parser;

use super::serve::Serve;

const FLAGS_BYTES_MAX: u64 = 1 << 20;

#[derive(Parser)]
#[command(name = "zoolet", no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    serve: Serve,
}

/// Serves with the flags on the first line of standard input.
pub fn execute() -> Result<()> {
    let Flags { serve } = Flags::parse_from(read_flags()?);
    serve.serve(serve.options.to_throwaway_config()?, |_| Ok(String::new()))
}

pub fn read_flags() -> Result<Vec<String>> {
    let mut line = String::new();
    io::stdin().lock().take(FLAGS_BYTES_MAX).read_line(&mut line)?;
    // Without serde's own message, which could quote a password.
    serde_json::from_str(&line)
        .ok()
        .context("standard input must begin with a line of at most 1 MiB: a JSON array of flags")
}

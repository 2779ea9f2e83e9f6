//! Messages as lines of standard input and output.
//!
//! Each direction has a thread, so that a stalled pipe holds up neither the session's heartbeat
//! nor a signal.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context, Result, ensure};
use tokio::sync::{mpsc, oneshot};
use zoolet_recipes::{BATCH_MAX, MESSAGE_BYTES_MAX};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The messages to send.
pub struct Input {
    lines: mpsc::Receiver<Result<Vec<u8>>>,
    failure: Option<anyhow::Error>,
}

impl Input {
    /// The arguments or, without any, the lines of standard input.
    pub fn new(arguments: Vec<String>) -> Self {
        let (sender, lines) = mpsc::channel(BATCH_MAX);
        std::thread::spawn(move || {
            let send = |message| sender.blocking_send(message).ok();
            if arguments.is_empty() {
                (1..).map_while(|number| read_line(number).transpose()).try_for_each(send)
            } else {
                arguments.into_iter().map(|text| Ok(text.into_bytes())).try_for_each(send)
            }
        });
        Self { lines, failure: None }
    }

    /// Waits for a message, and returns all that are at hand. The lines before a bad one come
    /// first, and then its error.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<Vec<u8>>>> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let mut lines = Vec::new();
        if self.lines.recv_many(&mut lines, BATCH_MAX).await == 0 {
            return Ok(None);
        }
        let good = |line: Result<_>| line.map_err(|error| self.failure = Some(error)).ok();
        Ok(Some(lines.into_iter().map_while(good).collect()))
    }
}

fn read_line(number: u64) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let enough = MESSAGE_BYTES_MAX + BYTE_ORDER_MARK.len() + "\r\n".len();
    let mut input = io::stdin().lock().take(enough as u64);
    if input.read_until(b'\n', &mut line).context("cannot read standard input")? == 0 {
        return Ok(None);
    }
    let text = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(&line);
    let text = text.strip_prefix(BYTE_ORDER_MARK).filter(|_| number == 1).unwrap_or(text);
    ensure!(
        text.len() <= MESSAGE_BYTES_MAX,
        "line {number} is longer than {MESSAGE_BYTES_MAX} bytes; the lines before it were sent"
    );
    Ok(Some(text.to_vec()))
}

/// Where received messages go.
pub struct Output(mpsc::Sender<(Vec<u8>, oneshot::Sender<io::Result<()>>)>);

impl Output {
    pub fn new() -> Self {
        let (sender, mut lines) = mpsc::channel(1);
        let output = Self(sender);
        std::thread::spawn(move || {
            while let Some((line, written)) = lines.blocking_recv() {
                // Standard output is flushed at the end of each line.
                let _ = written.send(io::stdout().write_all(&line));
            }
        });
        output
    }

    /// Returns once the message has left this process.
    pub async fn print(&self, message: &[u8]) -> Result<()> {
        let (written, outcome) = oneshot::channel();
        self.0.send(([message, b"\n"].concat(), written)).await?;
        outcome.await?.context("cannot write to standard output")
    }
}

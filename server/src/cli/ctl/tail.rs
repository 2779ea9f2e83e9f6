//! `zoolet ctl tail`: following the journal.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::actions::JournalFilter;
use super::client::Client;
use super::show::{items, journal_line};

const PAUSE: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct Tail {
    #[command(flatten)]
    filter: JournalFilter,
    /// Begin with this many recent entries
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    lines: usize,
}

impl Tail {
    pub fn follow(&self, client: &Client, json: bool, out: &mut impl Write) -> Result<()> {
        let mut after = None;
        let mut backlog = self.lines;
        loop {
            let answer = client.send(&self.filter.call(after, None))?;
            let entries = items(&answer);
            let first = entries.first().and_then(|entry| entry["seq"].as_u64());
            if let Some((first, after)) = first.zip(after)
                && first > after + 1
                && self.filter.takes_all()
            {
                tracing::warn!("{} entries left the journal unseen", first - after - 1);
            }
            for entry in &entries[entries.len().saturating_sub(backlog)..] {
                match json {
                    true => writeln!(out, "{entry}")?,
                    false => writeln!(out, "{}", journal_line(entry))?,
                }
            }
            out.flush()?;
            backlog = usize::MAX;
            after = entries.last().and_then(|entry| entry["seq"].as_u64()).or(after);
            std::thread::sleep(PAUSE);
        }
    }
}

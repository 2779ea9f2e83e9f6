//! `zoolet explore-suite`: how an adapter has the tests of its own process explored.
//!
//! Each side writes JSON, a value to a line. Each line of the adapter's gets one answer, and only
//! `abandon` comes unasked. The adapter begins with an array of flags, and is told where the process
//! [starts its servers](super::adapters). Then:
//!
//! ```text
//! {"start": ID, "rerun": COMMAND, "renews": true}   {}                  a test's ordinary run
//! {"end": ID}, or with "failure" or "skipped"       {"talked": true}
//! {"explore": [ID, ...], "later": 12}               {"run": ID, "faults": true, "renew": false, "progress": "..."}
//! {"start": ID, "rebuilt": false}                   {}                  once what it shares is set up
//!                                                   {"abandon": true}   if it hangs
//! {"settle": ID}                                    {}                  if its body has passed
//! {"end": ID}, or with "failure" or "skipped"       "run" again, or {"verdicts": [...], "renew": false}
//! {"decline": ID, "reason": "..."}                  {}                  in place of "explore"
//! {"summary": true}                                 {"summary": "...", "exit": 0}
//! ```
//!
//! `renews` says that the adapter can make the test's shared clients anew, which `renew` asks for. A
//! run that is `untimed` should not have the test's own timeout. A verdict has `test`, `status`, `exit`,
//! `report` and perhaps `skipped`. An `{"error": "..."}` is the last answer.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Parser;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use zoolet::explore::{
    Caller, Ending, ExploreError, Host, Order, Outcome, Prepared, Progress, Report, Run, Status,
};

use super::adapters::{Adapters, Failure, LINE_BYTES_MAX};
use super::command::catch_interrupt;
use super::options::ExploreOptions;
use crate::cli::serve_from_stdin::read_flags;

/// How long the adapter has to get out of a test that hangs.
const ABANDON_PATIENCE: Duration = Duration::from_secs(30);
/// The names of a whole suite come on one line.
const SUITE_LINE_BYTES_MAX: u64 = 32 * LINE_BYTES_MAX;

#[derive(Parser)]
#[command(name = "zoolet", no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    options: ExploreOptions,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Start {
        start: String,
        rerun: Option<String>,
        #[serde(default)]
        rebuilt: bool,
        #[serde(default)]
        renews: bool,
    },
    Settle {
        #[serde(rename = "settle")]
        _test: String,
    },
    End(End),
    Explore {
        explore: Vec<String>,
        later: Option<usize>,
    },
    Decline {
        decline: String,
        reason: String,
    },
    Summary {
        #[serde(rename = "summary")]
        _is_wanted: bool,
    },
}

#[derive(Deserialize)]
struct End {
    end: String,
    failure: Option<Failure>,
    skipped: Option<String>,
}

struct Adapter {
    /// `None` stands for a line that is none of the protocol's.
    lines: Mutex<Receiver<Option<Line>>>,
    interrupted: CancellationToken,
    /// Why the dialogue cannot go on.
    breakdown: Mutex<Option<String>>,
    started: Instant,
}

pub fn execute() -> Result<ExitCode> {
    let Err(error) = converse() else { return Ok(ExitCode::SUCCESS) };
    // The adapter may have gone.
    _ = send(&json!({"error": format!("{error:#}")}));
    Ok(Status::NotExplored.exit_code().into())
}

fn converse() -> Result<()> {
    let interrupted = catch_interrupt()?;
    crate::platform::raise_open_file_limit();
    let Flags { options } = Flags::try_parse_from(read_flags()?)?;
    let (explorer, template) = options.to_explorer()?;
    let (mut host, adapters) = (Host::new(&explorer)?, Adapters::listen(template)?);
    let access = adapters.open(host.servers())?;
    send(&json!({"explorer": adapters.address, "key": access.key}))?;

    let adapter = Adapter::listen(interrupted)?;
    let mut reruns = HashMap::new();
    loop {
        let Ok(line) = adapter.lines.lock().recv() else { return Ok(()) };
        let answer = match line {
            Some(Line::Start { start, rerun, renews, .. }) => {
                host.start_first_run(&start, renews)?;
                reruns.insert(start, rerun.unwrap_or_default());
                json!({})
            }
            Some(Line::Settle { .. }) => json!({}),
            Some(Line::End(End { end, failure, skipped })) => {
                let has_talked = host.end_first_run(&end, failure.is_none() && skipped.is_none());
                if !has_talked {
                    reruns.remove(&end);
                }
                json!({"talked": has_talked})
            }
            Some(Line::Explore { explore, later }) => {
                let results = host.explore(&explore, later, &adapter)?;
                let judge = |(test, mut result): (&String, Result<Report, ExploreError>)| {
                    if let Ok(report) = &mut result {
                        let rerun = reruns.remove(test).unwrap_or_default();
                        report.set_replay_command("ZOOLET_REPLAY=".into(), format!(" {rerun}"));
                        options.save(&explorer, report);
                    }
                    verdict(test, &result)
                };
                let verdicts: Vec<_> = explore.iter().zip(results).map(judge).collect();
                if let Some(breakdown) = adapter.breakdown.lock().take() {
                    bail!(breakdown);
                }
                json!({"verdicts": verdicts, "renew": host.take_need_to_renew()})
            }
            Some(Line::Decline { decline, reason }) => {
                host.decline(&decline, &reason);
                json!({})
            }
            Some(Line::Summary { .. }) => {
                let summary = host.summary();
                json!({"summary": summary.to_string(), "exit": summary.status().exit_code()})
            }
            None => bail!("the adapter has sent a line that is none of the protocol's"),
        };
        send(&answer)?;
    }
}

fn verdict(test: &str, result: &Result<Report, ExploreError>) -> Value {
    let status = Status::of(result);
    let report = match result {
        Ok(report) => report.to_string(),
        Err(error) if status == Status::NotExplored => format!("cannot explore: {error}"),
        Err(error) => format!("{status}: {error}"),
    };
    let (exit, status) = (status.exit_code(), status.to_string());
    let mut verdict = json!({"test": test, "status": status, "exit": exit, "report": report});
    if let Err(ExploreError::Skipped(reason)) = result {
        verdict["skipped"] = json!(reason);
    }
    verdict
}

impl Adapter {
    /// The end of the input interrupts the search.
    fn listen(interrupted: CancellationToken) -> io::Result<Self> {
        let ((sender, lines), ended) = (mpsc::sync_channel(0), interrupted.clone());
        let read = || {
            let mut line = String::new();
            let count = io::stdin().lock().take(SUITE_LINE_BYTES_MAX).read_line(&mut line).ok()?;
            (count > 0).then(|| serde_json::from_str(&line).ok())
        };
        thread::Builder::new().spawn(move || {
            _ = std::iter::from_fn(read).all(|it| sender.send(it).is_ok());
            ended.cancel();
        })?;
        let (lines, breakdown) = (Mutex::new(lines), Mutex::default());
        Ok(Self { lines, interrupted, breakdown, started: Instant::now() })
    }

    fn break_down(&self, cause: &str) -> io::Error {
        self.breakdown.lock().get_or_insert(cause.into());
        self.interrupted.cancel();
        io::Error::other(cause)
    }

    fn describe(&self, Progress { tried, found, test, tests, .. }: Progress) -> String {
        let of = tests.map(|tests| format!(" of {tests}")).unwrap_or_default();
        let seconds = self.started.elapsed().as_secs();
        format!("test {test}{of}, {tried} plans, {found} found, {seconds} s")
    }
}

impl Caller for Adapter {
    fn prepare(
        &self,
        Order { test, has_faults, is_untimed, must_renew, progress }: Order<'_>,
    ) -> io::Result<Prepared> {
        let progress = self.describe(progress);
        send(&json!({
            "run": test,
            "faults": has_faults,
            "untimed": is_untimed,
            "renew": must_renew,
            "progress": progress,
        }))?;
        match self.lines.lock().recv() {
            Ok(Some(Line::Start { start, rebuilt, .. })) if start == test => {
                Ok(Prepared::Ready { is_rebuilt: rebuilt })
            }
            Ok(Some(Line::End(end))) => Ok(Prepared::Ended(end.into_outcome())),
            _ => Err(self.break_down("the adapter has not started the run that it was asked for")),
        }
    }

    fn run(&self, run: &Run<'_>) -> io::Result<Outcome> {
        send(&json!({}))?;
        let (lines, mut is_abandoned) = (self.lines.lock(), false);
        loop {
            let time = if is_abandoned { Some(ABANDON_PATIENCE) } else { run.time_left(None) };
            let Some(time) = time else {
                is_abandoned = true;
                send(&json!({"abandon": true}))?;
                continue;
            };
            match lines.recv_timeout(time) {
                Ok(Some(Line::End(end))) if is_abandoned => {
                    return Ok(Outcome { ending: Ending::Unfinished, ..end.into_outcome() });
                }
                Ok(Some(Line::End(end))) => return Ok(end.into_outcome()),
                Ok(Some(Line::Settle { .. })) => {
                    if !is_abandoned {
                        run.settle();
                    }
                    send(&json!({}))?;
                }
                Err(RecvTimeoutError::Timeout) if !is_abandoned => {}
                Err(RecvTimeoutError::Timeout) => {
                    return Err(self.break_down("a run hangs, and the adapter cannot interrupt it"));
                }
                _ => return Err(self.break_down("the adapter has not ended its run")),
            }
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.is_cancelled()
    }
}

impl End {
    fn into_outcome(self) -> Outcome {
        let Some(Failure { thrown, timeout, text }) = self.failure else {
            let ending = self.skipped.map_or(Ending::Passed, Ending::Skipped);
            return Outcome { ending, thrown: None, output: String::new() };
        };
        let ending = if timeout { Ending::TimedOut } else { Ending::Failed };
        Outcome { ending, thrown: Some(thrown), output: text }
    }
}

fn send(message: &Value) -> io::Result<()> {
    io::stdout().write_all(format!("{message}\n").as_bytes())
}

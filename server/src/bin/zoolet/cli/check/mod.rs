//! `zoolet check`: as `run`, and then the checker's findings decide.

mod accounts;
mod output;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::Value;
use tokio::process::Command;
use zoolet::check::{Account, FOLDER_VARIABLE};
use zoolet::explore::shell_word;
use zoolet::report::TestRun;
use zoolet::{Controls, Server};
use zoolet_trace::plural;

use self::accounts::Accounts;
use self::output::Output;
use super::ctl::show_finding;
use super::junit::{self, Case};
use super::run::{Run, exit_code};
use super::stderr::{flush, report};

const FOUND: i32 = 1;
const CANNOT_CHECK: i32 = 2;
const INCOMPLETE: i32 = 3;

#[derive(Args)]
pub struct Check {
    /// Write the findings to FILE, as a JSON array
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write them to FILE as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Where the HTML report of a failure goes [default: a file in zoolet-reports/]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    #[command(flatten)]
    run: Run,
}

/// The exit code, and why.
struct Verdict(i32, String);

impl Check {
    pub fn execute(&self) -> ExitCode {
        exit_code(self.check().unwrap_or_else(|error| {
            report(&error);
            CANNOT_CHECK
        }))
    }

    fn check(&self) -> Result<i32> {
        // A file that cannot be written is told before the command runs, and none of an earlier
        // check stays.
        for file in [&self.json, &self.junit].into_iter().flatten() {
            write(file, b"")?;
        }
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (mut accounts, mut output, mut controls) =
            (Accounts::default(), Output::default(), None);
        let gather = |server: &Server| {
            accounts.add(Account::of(server).with_journal(server))?;
            accounts.add_folder(folder.path())
        };
        let prepare = |server: &Server, command: &mut Command| {
            controls = Some(Controls::clone(server));
            command.stdout(output.pipe_to(io::stdout())?).stderr(output.pipe_to(io::stderr())?);
            Ok(server.findings().map(drop)?)
        };
        let variable = (FOLDER_VARIABLE, folder.path());
        let (code, notices) = self.run.serve(Some(variable), prepare, gather)?;
        let output = output.finish();
        let notices = notices.into_iter().filter(|it| it != Controls::NO_CLIENT);
        notices.for_each(|notice| report(&anyhow::anyhow!(notice)));
        let verdict = judge(&accounts, code);
        let failed =
            accounts.to_report.as_ref().filter(|_| verdict.0 != 0 && accounts.has_had_client);
        let written = failed.zip(controls).and_then(|(account, controls)| {
            let html = account.report(&self.describe(&verdict, output), &controls);
            self.write_report(&html).inspect_err(report).ok()
        });
        flush();

        let mut out = io::stderr().lock();
        for finding in &accounts.findings {
            _ = writeln!(out, "{}\n", show_finding(finding));
        }
        if let Some(file) = written {
            _ = writeln!(out, "Report: {}", file.display());
        }
        _ = writeln!(out, "zoolet check: {}", verdict.1);
        if let Some(file) = &self.json {
            write(file, &serde_json::to_vec_pretty(&accounts.findings)?)?;
        }
        if let Some(file) = &self.junit {
            let cases = junit_cases(&accounts.findings, &verdict);
            write(file, &junit::to_xml("zoolet check", &self.run.command_line(), &cases)?)?;
        }
        Ok(verdict.0)
    }

    fn describe(&self, Verdict(_, why): &Verdict, output: String) -> TestRun {
        let words = env::args_os().skip(1).map(|word| shell_word(&word.to_string_lossy()));
        let replay = format!("zoolet {}", words.collect::<Vec<_>>().join(" "));
        TestRun::default().failure(format!("zoolet check: {why}")).output(output).replay(replay)
    }

    fn write_report(&self, html: &str) -> Result<PathBuf> {
        // Named after the command, so that the checks of one build do not overwrite each other.
        let hash = simd_adler32::adler32(&self.run.command_line().as_bytes());
        let default = || Path::new("zoolet-reports").join(format!("check-{hash:08x}.html"));
        let file = self.report.clone().unwrap_or_else(default);
        write(&file, html.as_bytes()).map(|()| file)
    }
}

fn judge(accounts: &Accounts, command_code: i32) -> Verdict {
    let (errors, warnings) = (accounts.count("error"), accounts.count("warning"));
    let counts = format!("{}, {}", plural(errors, "error"), plural(warnings, "warning"));
    let (code, why) = match accounts.missing {
        _ if errors > 0 => return Verdict(FOUND, counts),
        _ if command_code != 0 => (command_code, format!("the command exited with {command_code}")),
        0 if !accounts.has_had_client => {
            let why = "no client connected, so nothing was checked; the server's address is in \
                       ZOOKEEPER_CONNECT";
            return Verdict(CANNOT_CHECK, why.into());
        }
        0 if accounts.findings.iter().any(|it| it["fails"] == true) => {
            (INCOMPLETE, "a limit kept the checker from seeing everything".into())
        }
        0 => return Verdict(0, counts),
        missing => {
            let why = "of the servers that the command started were killed or still run, unchecked";
            (INCOMPLETE, format!("{missing} {why}"))
        }
    };
    Verdict(code, format!("{counts}, but {why}"))
}

/// A case for each finding, and one for the check as a whole.
fn junit_cases(findings: &[Value], Verdict(code, why): &Verdict) -> Vec<Case> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let case = |finding: &Value| {
        let is_error = finding["level"] == "error";
        Case {
            name: format!("{} {}", text(&finding["rule"]), text(&finding["path"])),
            element: if is_error { "failure" } else { "system-out" },
            message: is_error.then(|| text(&finding["message"])),
            text: show_finding(finding),
        }
    };
    let is_told = *code == 0 || findings.iter().any(|it| it["level"] == "error");
    let whole = Case {
        name: "check".into(),
        element: if is_told { "system-out" } else { "error" },
        message: (!is_told).then(|| why.clone()),
        text: why.clone(),
    };
    findings.iter().map(case).chain([whole]).collect()
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::create_dir_all(file.parent().unwrap_or(file)).and(fs::write(file, bytes));
    written.with_context(|| format!("cannot write {}", file.display()))
}

//! How many plans a minute the explorer runs, with its default options, on a small Curator test.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::seconds;
use crate::servers::Contender;
use crate::trial::Trial;

const PROGRAMS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../clients/client-bugs/correct/java/run");

pub fn plans_a_minute(contender: Contender) -> Result<Trial> {
    let binary = std::path::absolute(contender.binary().context("only zoolet explores")?)?;
    let built = Command::new(PROGRAMS).arg("--list").stdout(Stdio::null()).status()?;
    ensure!(built.success(), "the Curator programs did not build");
    Ok(Trial::new(0, 1, move || {
        let (directory, mut report) = (tempfile::tempdir()?, String::new());
        let mut zoolet = Command::new(&binary);
        zoolet.args(["explore", "--time-limit=60s", "--", PROGRAMS, "Registration"]);
        let length = seconds(|| {
            report = String::from_utf8(zoolet.current_dir(&directory).output()?.stdout)?;
            Ok(())
        })?;
        let count = report.strip_prefix("Nothing found in ").and_then(|it| it.split(' ').next());
        let count: f64 = count.with_context(|| format!("it reported: {report}"))?.parse()?;
        Ok(count * 60.0 / length)
    }))
}

//! A scenario's file: the ensemble that it needs, its steps, and the answers under them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::player::play;
use super::{Ensemble, Layout};
use crate::transcript::Transcript;

const INDENT: &str = "    ";

/// A transcript whose steps also stop, start and ask the members of an ensemble.
#[derive(Debug)]
pub struct Scenario {
    /// The file and its text.
    pub transcript: Transcript,
    /// What its `voters`, `observers`, `lines` and `set` lines ask for.
    pub layout: Layout,
}

impl Scenario {
    /// Reads a scenario, which need not have answers yet.
    pub fn read(path: &Path) -> Result<Self> {
        let transcript = Transcript::read(path)?;
        let mut layout = Layout { voters: 3, ..Layout::default() };
        for line in transcript.text.lines() {
            match line.split_once(' ') {
                Some(("voters", count)) => layout.voters = count.parse()?,
                Some(("observers", count)) => layout.observers = count.parse()?,
                Some(("set", setting)) => {
                    let (key, value) = setting.split_once('=').context("set needs KEY=VALUE")?;
                    layout.settings.push((key.into(), value.into()));
                }
                Some(("lines", "without-clients")) => layout.omits_client_addresses = true,
                Some(("isolate" | "lag", _)) => layout.isolates = true,
                Some(("restart", _)) => layout.restarts = true,
                _ => {}
            }
        }
        Ok(Self { transcript, layout })
    }

    /// Every scenario that is recorded from Apache.
    pub fn recorded() -> Result<Vec<Self>> {
        let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios"))?;
        folder.map(|entry| Self::read(&entry?.path())).collect()
    }

    /// Whether it has a step that lets time pass.
    pub fn passes_time(&self) -> bool {
        self.transcript.text.lines().any(|line| line.starts_with("pass "))
    }

    /// The same text, with the answers of an ensemble that has just been started.
    pub fn replay(&self, ensemble: &mut dyn Ensemble) -> Result<String> {
        let lines = self.transcript.text.lines().filter(|line| !line.starts_with(INDENT));
        let steps: Vec<_> = lines.clone().filter(|line| is_step(line)).collect();
        let mut answers = play(ensemble, &self.layout, &steps)
            .with_context(|| format!("in {:?}", self.transcript.path))?
            .into_iter();
        let mut text = String::new();
        for line in lines {
            text.extend([line, "\n"]);
            if is_step(line) {
                for answer in answers.next().unwrap_or_default() {
                    text.extend([INDENT, &answer, "\n"]);
                }
            }
        }
        Ok(text)
    }
}

fn is_step(line: &str) -> bool {
    !matches!(line.split(' ').next(), Some("" | "#" | "voters" | "observers" | "lines" | "set"))
}

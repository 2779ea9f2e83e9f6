//! A script with a server's answers indented under each step.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{Coverage, Profile, Servers, play};

const INDENT: &str = "    ";
const PROFILE: &str = "profile ";

/// A transcript as it stands in a file.
#[derive(Debug)]
pub struct Transcript {
    /// The file.
    pub path: PathBuf,
    /// Its content.
    pub text: String,
    /// The settings that its `profile` line names.
    pub profile: &'static Profile,
}

impl Transcript {
    /// Reads a transcript, or a script that has no answers yet.
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
        let name = text.lines().find_map(|line| line.strip_prefix(PROFILE));
        let mut words = name.unwrap_or_default().split_whitespace();
        let profile = Profile::named(words.next().unwrap_or("defaults"))?;
        let profile = profile.on(words.next().map(str::parse).transpose()?.unwrap_or_default());
        Ok(Self { path: path.into(), text, profile })
    }

    /// Every transcript that is recorded from Apache.
    pub fn recorded() -> Result<Vec<Self>> {
        let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/transcripts"))?;
        folder.map(|entry| Self::read(&entry?.path())).collect()
    }

    /// The same text, with the answers of a fresh server.
    pub fn replay(&self, servers: &mut dyn Servers) -> Result<String> {
        let lines = self.text.lines().filter(|line| !line.starts_with(INDENT));
        let is_step =
            |line: &&str| !(line.is_empty() || line.starts_with('#') || line.starts_with(PROFILE));
        let script: Vec<String> = lines.clone().filter(is_step).map(Into::into).collect();
        let mut answers = play(servers.fresh()?, &script, &mut Coverage::default())
            .with_context(|| format!("in {:?}", self.path))?
            .into_iter();
        let mut text = String::new();
        for line in lines {
            text.extend([line, "\n"]);
            if is_step(&line) {
                for answer in answers.next().unwrap_or_default() {
                    text.extend([INDENT, &answer, "\n"]);
                }
            }
        }
        Ok(text)
    }

    /// Where `replayed` first parts from the file, if it does.
    pub fn difference(&self, replayed: &str) -> Option<String> {
        let (expected, got): (Vec<_>, Vec<_>) =
            (self.text.lines().collect(), replayed.lines().collect());
        let index = (0..expected.len().max(got.len())).find(|&i| expected.get(i) != got.get(i))?;
        let step = expected[..index].iter().rfind(|line| !line.starts_with(INDENT));
        Some(format!(
            "{}:{}\n{}\nrecorded: {}\nreplayed: {}",
            self.path.display(),
            index + 1,
            step.unwrap_or(&""),
            expected.get(index).unwrap_or(&"").trim(),
            got.get(index).unwrap_or(&"").trim(),
        ))
    }
}

//! What an exploration has found, and what it has and has not covered.

use std::collections::HashSet;
use std::fmt;
use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use zoolet_trace::plural;

use crate::coverage::Coverage;
use crate::finding::Finding;
use crate::plan::Plan;
use crate::symptom::FindingKind;
use crate::text::{one_line, shell_word};

/// The result of an exploration. Its `Display` is the whole report.
#[derive(Debug)]
pub struct Report {
    /// Gravest first, so the flaky ones come last.
    failures: Vec<Finding>,
    scope: Scope,
    length: Duration,
    /// What stands before and after a plan file's path in the command that replays it.
    replay_command: Option<(String, String)>,
}

#[derive(Debug)]
enum Scope {
    Search(Box<Coverage>),
    Replay { plan: Plan, has_played_out: bool },
}

impl Report {
    pub(crate) fn of_search(
        coverage: Coverage,
        mut failures: Vec<Finding>,
        length: Duration,
    ) -> Self {
        failures.sort_by_key(|it| (it.kind(), it.plan().faults.len()));
        // A symptom can vary, and shrinking can lead two groups to one plan.
        let mut seen = HashSet::new();
        failures.retain(|it| seen.insert(it.plan().to_string()));
        Self { failures, scope: Scope::Search(Box::new(coverage)), length, replay_command: None }
    }

    pub(crate) fn of_replay(
        plan: Plan,
        has_played_out: bool,
        failures: Vec<Finding>,
        length: Duration,
    ) -> Self {
        Self {
            failures,
            scope: Scope::Replay { plan, has_played_out },
            length,
            replay_command: None,
        }
    }

    /// The failures that came again when their plan was run again, gravest first.
    pub fn findings(&self) -> &[Finding] {
        &self.failures[..self.failures.partition_point(|it| it.kind() != FindingKind::Flaky)]
    }

    /// The failures that could not be confirmed. With one of these, an exploration does not pass.
    pub fn flaky(&self) -> &[Finding] {
        &self.failures[self.findings().len()..]
    }

    /// How many plans were run.
    pub fn plans_tried(&self) -> usize {
        match &self.scope {
            Scope::Search(coverage) => coverage.tried,
            Scope::Replay { .. } => 1,
        }
    }

    /// Whether every plan was run before the search ended.
    pub fn is_complete(&self) -> bool {
        match &self.scope {
            Scope::Search(coverage) => coverage.left == 0,
            Scope::Replay { has_played_out, .. } => *has_played_out,
        }
    }

    /// Why finding nothing would be no pass, if it would not be.
    #[doc(hidden)]
    pub fn shortfall(&self) -> Option<String> {
        let shortfall = match &self.scope {
            Scope::Search(coverage) => coverage.shortfall(),
            Scope::Replay { has_played_out: true, .. } => return None,
            Scope::Replay { .. } => {
                return Some("The test ended before the fault had played out".into());
            }
        };
        let flaky = self.flaky().len();
        let doubt = || format!("{} could not be confirmed", plural(flaky, "failure"));
        let shortfall = shortfall.or_else(|| (flaky > 0).then(doubt))?;
        Some(format!("The first pass did not finish: {shortfall}"))
    }

    /// Writes each failure to `directory`: a plan file, and a file for the inspector.
    ///
    /// # Errors
    ///
    /// If the directory cannot be written.
    pub fn save(&mut self, directory: impl AsRef<Path>) -> io::Result<()> {
        self.save_with_pages(directory.as_ref(), None)
    }

    /// `make_page` is given what the inspector's file holds.
    #[doc(hidden)]
    pub fn save_with_pages(
        &mut self,
        directory: &Path,
        make_page: Option<&dyn Fn(Value) -> String>,
    ) -> io::Result<()> {
        let command = self.replay_command.as_ref();
        let test = (command.map_or("", |(_, test)| test), |file: &Path| replay_of(command, file));
        let save = |failure: &mut Finding| failure.save(directory, test, make_page);
        self.failures.iter_mut().try_for_each(save).map_err(|error| {
            let message = format!("cannot write to {}: {error}", directory.display());
            io::Error::new(error.kind(), message)
        })
    }

    #[doc(hidden)]
    pub fn set_replay_command(&mut self, before_file: String, after_file: String) {
        self.replay_command = Some((before_file, after_file));
    }

    /// A failure in words, with the command that replays it.
    #[doc(hidden)]
    pub fn describe(&self, failure: &Finding) -> String {
        let mut text = failure.to_string();
        let word = |file: &Path| shell_word(&file.to_string_lossy());
        text.extend(failure.page_file().map(|page| format!("  Timeline: {}\n", word(page))));
        text.extend(failure.plan_file().map(|file| {
            let replay = replay_of(self.replay_command.as_ref(), file);
            replay.map_or(format!("  Plan: {}\n", word(file)), |it| format!("  Replay: {it}\n"))
        }));
        text
    }

    pub(crate) fn in_one_line(&self) -> String {
        let plans = plural(self.plans_tried(), "plan");
        match (self.findings(), self.shortfall()) {
            ([], None) => plans,
            ([], Some(shortfall)) => format!("{plans}. {shortfall}"),
            ([first, others @ ..], _) => {
                let more = (!others.is_empty()).then(|| format!(" (and {} more)", others.len()));
                format!("{}: {}{}", first.kind(), first.summary(), more.unwrap_or_default())
            }
        }
    }

    /// The verdict, and what was covered.
    #[doc(hidden)]
    pub fn conclusion(&self) -> String {
        let (count, length) = (self.findings().len(), self.length);
        let verdict = match (count, &self.scope) {
            (0, _) => "Nothing found".into(),
            (_, Scope::Search(_)) => plural(count, "finding"),
            (_, Scope::Replay { .. }) => "It fails".into(),
        };
        let mut text = match &self.scope {
            Scope::Search(coverage) => {
                format!(
                    "{verdict} in {}, {length:.1?}.\n{coverage}",
                    plural(coverage.tried, "plan")
                )
            }
            Scope::Replay { plan, .. } => {
                format!("{verdict} with {}.\n", one_line(&plan.to_string()))
            }
        };
        let shortfall = self.shortfall().filter(|_| count == 0);
        text.extend(shortfall.map(|shortfall| format!("{shortfall}. So this is no pass.\n")));
        text
    }
}

fn replay_of(command: Option<&(String, String)>, file: &Path) -> Option<String> {
    command.map(|(before, after)| format!("{before}{}{after}", shell_word(&file.to_string_lossy())))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, failure) in self.failures.iter().enumerate() {
            writeln!(f, "{}. {}", index + 1, self.describe(failure))?;
        }
        f.write_str(&self.conclusion())
    }
}

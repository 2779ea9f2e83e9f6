//! A failure that a plan causes, told in words and kept in files.

use std::collections::HashSet;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde_json::{Value, json};
use zoolet_protocol::SessionId;
use zoolet_trace::JournalEntry;

use crate::plan::{FaultKind, Plan, PlannedFault, When, long_fault_length};
use crate::point::Class;
use crate::record::{Ending, Firing, Record};
use crate::symptom::{FindingKind, headline};
use crate::tally::Tally;
use crate::text::{last_lines, one_line};

const ENTRIES_BEFORE: usize = 3;
const ENTRIES_AFTER: usize = 8;
const OUTPUT_LINES: usize = 8;
const LIKE_SHOWN: usize = 3;

/// A plan under which the test fails. Its `Display` tells what was done and what followed.
#[derive(Debug)]
pub struct Finding {
    kind: FindingKind,
    record: Record,
    tally: Tally,
    /// The other plans that fail in the same way.
    like: Vec<Plan>,
    clean_run: Option<Arc<Record>>,
    file: Option<PathBuf>,
    page: Option<PathBuf>,
}

impl Finding {
    /// All the faults of the record must have fired.
    pub(crate) fn new(record: Record, kind: FindingKind) -> Self {
        Self {
            kind,
            record,
            tally: Tally::ONCE,
            like: Vec::new(),
            clean_run: None,
            file: None,
            page: None,
        }
    }

    pub(crate) fn with_tally(self, tally: Tally) -> Self {
        Self { tally, ..self }
    }

    pub(crate) fn with_clean_run(self, clean_run: &Arc<Record>) -> Self {
        Self { clean_run: Some(Arc::clone(clean_run)), ..self }
    }

    pub(crate) fn with_like(self, mut like: Vec<Plan>) -> Self {
        let mut seen = HashSet::from([self.plan().to_string()]);
        like.retain(|plan| seen.insert(plan.to_string()));
        Self { like, ..self }
    }

    /// How the test failed.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// What makes it fail again.
    pub fn plan(&self) -> &Plan {
        &self.record.plan
    }

    /// The end of what the test printed, or the message that it failed with.
    pub fn output(&self) -> &str {
        &self.record.outcome.output
    }

    /// Where [`Report::save`](crate::Report::save) has put its plan.
    pub fn plan_file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The failure in one line.
    pub fn summary(&self) -> String {
        let Record { outcome, length, differences, .. } = &self.record;
        if let Some(error) = self.record.errors().next().filter(|_| self.record.has_passed()) {
            return one_line(&format!("{}: {}", error.rule, error.message));
        }
        one_line(&match (&outcome.ending, headline(outcome)) {
            (Ending::Unfinished | Ending::TimedOut, _) => {
                format!("it was still running after {length:.1?}")
            }
            (Ending::Passed, _) if !differences.is_empty() => differences[0].sentence.clone(),
            (_, Some(line)) => line.into(),
            (Ending::Exited(code), None) => format!("it exited with code {code}"),
            (_, None) => "it failed".into(),
        })
    }

    /// Where its page is, if it has one.
    pub(crate) fn page_file(&self) -> Option<&Path> {
        self.page.as_deref()
    }

    /// Writes the plan, and beside it all that the inspector shows, and a page that shows it alone.
    pub(crate) fn save(
        &mut self,
        directory: &Path,
        (test, replay): (&str, impl Fn(&Path) -> Option<String>),
        make_page: Option<&dyn Fn(Value) -> String>,
    ) -> io::Result<()> {
        let Record { plan, journal, differences, .. } = &self.record;
        // Named after its faults and its test, so that another exploration overwrites only its own like.
        let hash = simd_adler32::adler32(&format!("{plan}{test}").as_bytes());
        let last = plan.faults.last().map(|fault| format!("{}-{}", fault.kind, fault.op));
        let name = format!("{}-{hash:08x}", last.unwrap_or("none".into()));
        let file = directory.join(format!("{name}.plan.json"));
        let sessions_of =
            |run: &Record| run.sessions.iter().map(ToString::to_string).collect::<Vec<_>>();
        let clean_run = self.clean_run.as_deref();
        let whole = json!({
            "zooletFinding": 2,
            "test": test.trim().trim_start_matches("-- "),
            "kind": self.kind,
            "summary": self.summary(),
            "story": self.story(),
            "plan": plan,
            "replay": replay(&file),
            "faultSeqs": self.marks(),
            "sessions": sessions_of(&self.record),
            "journal": journal,
            "cleanSessions": clean_run.map(sessions_of).unwrap_or_default(),
            "cleanJournal": clean_run.map_or(&[][..], |run| &run.journal),
            "checks": self.record.checks,
            "differences": differences.iter().map(|it| &it.sentence).collect::<Vec<_>>(),
            "output": self.output(),
        });
        fs::create_dir_all(directory)?;
        fs::write(&file, serde_json::to_string_pretty(plan)? + "\n")?;
        fs::write(directory.join(format!("{name}.finding.json")), whole.to_string())?;
        self.file = Some(file);
        if let Some(make_page) = make_page {
            let page = directory.join(format!("{name}.html"));
            fs::write(&page, make_page(whole))?;
            self.page = Some(page);
        }
        Ok(())
    }

    fn firings(&self) -> impl Iterator<Item = &Firing> {
        self.record.firings.iter().flatten()
    }

    /// One sentence for each fault, and one if they do not always make the test fail.
    fn story(&self) -> Vec<String> {
        let faults = self.record.plan.faults.iter().zip(self.firings());
        let told = faults.map(|(fault, firing)| one_line(&self.tell(fault, firing)));
        let Tally { failed, runs, .. } = self.tally;
        let lingers = "Later replies were held up, so that the test lasted until then.";
        let is_clean = self.plan().faults.is_empty();
        told.chain(is_clean.then(|| "It takes no fault.".into()))
            .chain(self.plan().lingers.then(|| lingers.into()))
            .chain((failed < runs).then(|| format!("It failed in {failed} of {runs} runs.")))
            .collect()
    }

    fn tell(&self, fault: &PlannedFault, firing: &Firing) -> String {
        let Firing { step, timeout, has_played_out, .. } = firing;
        let who = self.name_of(step.session);
        let path = step.path.as_deref().map(|path| format!(" {path}")).unwrap_or_default();
        let message = match step.class {
            Class::Connect => "a new client's handshake".into(),
            Class::Event => format!("the event on{path} for {who}"),
            _ => format!("{who}'s {}{path}", step.op),
        };
        let (is_held, length) = (fault.kind == FaultKind::Hold, long_fault_length(*timeout));
        let mut sentence = match fault.when {
            _ if fault.kind == FaultKind::Lag => format!("{message} was applied"),
            When::Before if is_held => format!("{message} was held up"),
            When::After if is_held => format!("{message} was applied, but its reply was held up"),
            When::Before => format!("{message} was lost"),
            When::After => format!("{message} was applied, but its reply was lost"),
            When::Idle => format!("after {message}, the idle client lost its connection"),
        };
        sentence[..1].make_ascii_uppercase();
        let kept =
            if step.class == Class::Connect { "" } else { ", while the server kept its session" };
        sentence
            + &match fault.kind {
                FaultKind::Disconnect => ".".into(),
                FaultKind::Hold => " while the other clients went ahead.".into(),
                FaultKind::Expiry | FaultKind::Outage | FaultKind::Partition if !has_played_out => {
                    ". The test failed while the client was still cut off.".into()
                }
                FaultKind::Expiry => {
                    format!(". Its session of {timeout:?} expired before the client was back.")
                }
                FaultKind::Outage => {
                    ". In an outage, all sessions expired and empty containers were reaped.".into()
                }
                FaultKind::LongDisconnect => {
                    format!(". It was turned away for up to {length:?}{kept}.")
                }
                FaultKind::Silence => format!(". It heard nothing for up to {length:?}{kept}."),
                FaultKind::Partition => ". It heard nothing until its session had expired.".into(),
                FaultKind::Lag => ", but the other clients' members applied it late.".into(),
                FaultKind::Failover => {
                    ". The client moved to a member that lacked the write.".into()
                }
                FaultKind::LostQuorum => {
                    format!(". The ensemble had no quorum for up to {length:?}.")
                }
                FaultKind::ReadOnly => {
                    format!(". For up to {length:?}, one member was left, in read-only mode.")
                }
                FaultKind::RollingRestart => ". Each member in turn was restarted.".into(),
                FaultKind::Election => ". Another member became the leader.".into(),
            }
    }

    fn name_of(&self, session: SessionId) -> String {
        match self.record.sessions.iter().position(|id| *id == session) {
            Some(index) => format!("session {}", index + 1),
            None => "-".into(),
        }
    }

    /// The entries at which faults began.
    fn marks(&self) -> Vec<u64> {
        let server = self.record.last_firing().map(|firing| firing.step.server);
        let shown = self.firings().filter(|firing| Some(firing.step.server) == server);
        shown.map(|firing| firing.seq).collect()
    }

    fn write_journal(&self, out: &mut impl Write) -> fmt::Result {
        let marks = self.marks();
        let line = |entry: &JournalEntry| {
            let JournalEntry { op, path, result, applied_result, .. } = entry;
            let mark = if marks.contains(&entry.seq) { '>' } else { ' ' };
            let mut line = format!("{mark} {:<10} {op}", self.name_of(entry.session));
            line.extend(path.iter().map(|path| format!(" {path}")));
            line.extend((result != "Ok").then(|| format!(": {result}")));
            line.extend(applied_result.iter().map(|result| format!(" (was {result})")));
            line.extend(entry.member.map(|member| format!(" [member {member}]")));
            one_line(&line)
        };
        let entries = self.record.journal.iter().filter(|entry| !entry.is_context());
        let mut lines: Vec<_> = entries.map(|it| (line(it), 1)).collect();
        // A client that is turned away tries many times.
        lines.dedup_by(|(next, _), (line, count)| {
            *count += usize::from(next == line);
            next == line
        });
        let marked: Vec<_> = (0..lines.len()).filter(|it| lines[*it].0.starts_with('>')).collect();
        let is_near = |index: usize| {
            marked.iter().any(|it| index + ENTRIES_BEFORE >= *it && index <= it + ENTRIES_AFTER)
        };
        for (index, (line, count)) in lines.iter().enumerate() {
            match (is_near(index), count) {
                (true, 1) => writeln!(out, "  {line}")?,
                (true, _) => writeln!(out, "  {line} ({count} times)")?,
                _ if index == 0 || is_near(index - 1) => writeln!(out, "    ...")?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.kind, self.summary())?;
        self.story().iter().try_for_each(|sentence| writeln!(f, "  {sentence}"))?;
        if self.kind != FindingKind::PassedOn {
            if !self.plan().faults.is_empty() {
                self.write_journal(f)?;
            }
            for line in self.record.errors().flat_map(|error| error.text.lines()) {
                writeln!(f, "  {line}")?;
            }
            let lines_told = usize::from(self.kind != FindingKind::Hang);
            if !self.record.has_passed() && self.output().trim().lines().count() > lines_told {
                write!(f, "  Its output ends with:\n{}", last_lines(self.output(), OUTPUT_LINES))?;
            }
        }
        for plan in self.like.iter().take(LIKE_SHOWN) {
            writeln!(f, "  Also with: {}", one_line(&plan.to_string()))?;
        }
        match self.like.len().saturating_sub(LIKE_SHOWN) {
            0 => Ok(()),
            more => writeln!(f, "  And with {more} more."),
        }
    }
}

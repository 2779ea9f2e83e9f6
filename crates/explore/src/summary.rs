//! How each test of a suite has fared, a line for each.

use std::fmt;
use std::time::Duration;

use zoolet_trace::plural;

use crate::error::ExploreError;
use crate::report::Report;
use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Found,
    NotFinished,
    Explored,
    OtherShard,
    NotExplored,
}

impl Status {
    pub fn of(result: &Result<Report, ExploreError>) -> Self {
        match result {
            Ok(report) if !report.findings().is_empty() => Self::Found,
            Ok(report) if report.shortfall().is_none() => Self::Explored,
            Ok(_) | Err(ExploreError::OutOfTime | ExploreError::Interrupted) => Self::NotFinished,
            Err(ExploreError::OtherShard) => Self::OtherShard,
            Err(_) => Self::NotExplored,
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Explored | Self::OtherShard => 0,
            Self::Found => 1,
            Self::NotExplored => 2,
            Self::NotFinished => 3,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Found => "found",
            Self::NotFinished => "not finished",
            Self::Explored => "explored",
            Self::OtherShard => "other shard",
            Self::NotExplored => "not explored",
        })
    }
}

#[derive(Debug, Default)]
pub struct Summary {
    lines: Vec<(Status, String)>,
    plans: usize,
    pub(crate) length: Duration,
}

impl Summary {
    /// That of the whole suite. With no test explored, it is no pass.
    pub fn status(&self) -> Status {
        self.lines.iter().map(|(status, _)| *status).min().unwrap_or(Status::NotExplored)
    }

    pub(crate) fn add(&mut self, test: &str, result: &Result<Report, ExploreError>) {
        let detail = match result {
            Ok(report) => report.in_one_line(),
            Err(error) => error.in_one_line(),
        };
        self.plans += result.as_ref().map_or(0, Report::plans_tried);
        self.lines.push((Status::of(result), format!("{}: {}", one_line(test), one_line(&detail))));
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lines.is_empty() {
            return writeln!(
                f,
                "No test was explored, as none passed and used a server of zoolet's."
            );
        }
        let mut statuses = Vec::new();
        for (status, line) in &self.lines {
            statuses.push(*status);
            if *status != Status::OtherShard {
                writeln!(f, "{status:<12}  {line}")?;
            }
        }
        statuses.sort_unstable();
        let counts = statuses.chunk_by(Status::eq).map(|it| format!("{} {}", it.len(), it[0]));
        let (tests, plans) = (plural(self.lines.len(), "test"), plural(self.plans, "plan"));
        let counts = counts.collect::<Vec<_>>().join(", ");
        writeln!(f, "{tests}: {counts}. {plans} in {} s.", self.length.as_secs())
    }
}

//! How far a search goes. `zoolet::explore::Explorer` describes each option.

use std::path::PathBuf;
use std::time::Duration;

use zoolet_trace::pattern::PathPattern;

use crate::plan::{FAULTS_MAX, FaultKind, Plan};
use crate::record::Record;
use crate::shard::Shard;
use crate::symptom::FindingKind;

pub const JOBS_MAX: usize = 256;
/// Unless the user asks for more.
pub const USUAL_JOBS_MAX: usize = 16;
const LENGTH_MAX: Duration = Duration::from_secs(12 * 3600);
/// With no time limit, plans past the first pass are tried until this much has passed.
pub(crate) const USUAL_LENGTH: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct Options {
    pub time_limit: Option<Duration>,
    /// Unless set, runs are side by side until they seem to get in each other's way.
    pub jobs: Option<usize>,
    pub shard: Option<Shard>,
    pub resume: Option<PathBuf>,
    pub skipped: Vec<FaultKind>,
    pub skipped_paths: Vec<String>,
    pub faults_max: usize,
    pub repeats: usize,
    pub allows_errors: bool,
    pub allows_lost_locks: bool,
    pub is_fail_fast: bool,
    pub hang_after: Option<Duration>,
    pub pause: Option<Duration>,
    pub session_timeout: Option<Duration>,
    pub replay: Option<Plan>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time_limit: None,
            jobs: None,
            shard: None,
            resume: None,
            skipped: Vec::new(),
            skipped_paths: Vec::new(),
            faults_max: 2,
            repeats: 1,
            allows_errors: false,
            allows_lost_locks: false,
            is_fail_fast: false,
            hang_after: None,
            pause: None,
            session_timeout: None,
            replay: None,
        }
    }
}

/// Why a failure is only what its fault must do to the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Excuse {
    PassedOn,
    LostLock,
}

impl Options {
    pub(crate) fn check(&self) -> Result<(), String> {
        let lengths = [self.time_limit, self.session_timeout, self.hang_after, self.pause];
        let is_length = |length| (Duration::from_millis(1)..=LENGTH_MAX).contains(&length);
        #[rustfmt::skip]
        let checks = [
            ((1..=JOBS_MAX).contains(&self.jobs.unwrap_or(1)), format!("jobs: must be from 1 to {JOBS_MAX}")),
            ((1..=FAULTS_MAX).contains(&self.faults_max), format!("max-faults: must be from 1 to {}", FAULTS_MAX)),
            (self.repeats > 0, "repeats: must be at least 1".into()),
            (lengths.into_iter().flatten().all(is_length), "a length of time is from 1 ms to 12 hours".into()),
        ];
        match checks.into_iter().find(|(is_met, _)| !is_met) {
            Some((_, reason)) => Err(reason),
            None => self.skipped_patterns().map(drop),
        }
    }

    pub(crate) fn skipped_patterns(&self) -> Result<Vec<PathPattern>, String> {
        let patterns = self.skipped_paths.iter().map(|glob| PathPattern::new(glob));
        patterns.map(|it| it.map_err(|error| format!("skip-{error}"))).collect()
    }

    pub(crate) fn tries(&self, kind: FaultKind) -> bool {
        !self.skipped.contains(&kind)
    }

    /// Why a run that has failed in this way is no finding, if it is none.
    pub(crate) fn excuse(&self, kind: FindingKind, record: &Record) -> Option<Excuse> {
        match kind {
            FindingKind::PassedOn => self.allows_errors.then_some(Excuse::PassedOn),
            FindingKind::WrongResult if self.allows_lost_locks => {
                record.has_counted_on_lost_lock().then_some(Excuse::LostLock)
            }
            _ => None,
        }
    }
}

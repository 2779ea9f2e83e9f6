//! Finding the fault that breaks a test. Use this crate through `zoolet`: its interface may change.
//!
//! It starts nothing. After the `baseline`, the `search` asks the `planner` for each [`Plan`], and has
//! its caller's [`Runner`] try it. A failure is grouped by its `symptom`, and after its `examination`
//! becomes a [`Finding`] in the [`Report`].

#![allow(missing_docs, reason = "only what zoolet re-exports is meant for users")]

mod baseline;
mod coverage;
mod error;
mod examination;
mod finding;
mod options;
mod plan;
mod plan_file;
mod planner;
mod point;
mod record;
mod report;
mod runner;
mod search;
mod symptom;
mod tally;
mod text;
mod thrown;

pub use error::ExploreError;
pub use finding::Finding;
pub use options::{JOBS_MAX, Options};
pub use plan::{FaultKind, Plan, PlannedFault, When, long_fault_length};
pub use point::{Class, Counter, Step};
pub use record::{Ending, Firing, Outcome, Record};
pub use report::Report;
pub use runner::{Limits, Progress, Runner};
pub use search::explore;
pub use symptom::FindingKind;
pub use text::shell_word;
pub use thrown::Thrown;

//! Fault rules: how users write them, and which of them a message sets off.

mod fault;
mod rule;
mod rules;
mod verdict;

pub use fault::{Fault, FaultRule};
pub(crate) use rule::Subject;
pub(crate) use rules::Rules;
pub(crate) use verdict::{Interruption, Treatment, Verdict};

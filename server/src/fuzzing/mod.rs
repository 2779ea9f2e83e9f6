//! Entry points for the fuzzers in `tests/fuzz`. Only they and the unit tests compile this.
//!
//! Each module has a `run`, which panics when its input shows a fault, and `seeds` to start from.

pub mod jaas;
pub mod log;
pub mod requests;
pub mod sasl;
mod script;
pub mod snapshot;

#[cfg(test)]
mod tests;

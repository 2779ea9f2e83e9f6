//! The fuzz targets. The package in `libfuzzer` runs them at length, and the tests here briefly.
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

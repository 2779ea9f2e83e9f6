//! The deterministic state machine.

mod settings;

pub(crate) use settings::{Secret, Settings};

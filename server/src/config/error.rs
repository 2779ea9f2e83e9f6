//! What is wrong with a setting, and where it was written.

use std::fmt;

/// A setting that cannot be read or honoured. The message names the key, and the file and line if
/// it came from one. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    pub(super) fn new(subject: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self(format!("{subject}: {reason}"))
    }
}

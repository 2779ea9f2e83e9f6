//! The one error of this crate.

use std::fmt::Display;
use std::path::Path;

/// A security setting that cannot be honoured. It names the file and the cause, never a secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SecurityError(pub(crate) String);

impl SecurityError {
    pub(crate) fn in_file(role: &str, path: &Path, cause: impl Display) -> Self {
        Self(format!("{role} {path:?}: {cause}"))
    }
}

//! Why a filter or a pattern is refused.

use std::fmt::Display;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{field}: {reason}")]
pub struct InvalidField {
    field: &'static str,
    reason: String,
}

impl InvalidField {
    pub(crate) fn new(field: &'static str, reason: impl Display) -> Self {
        Self { field, reason: reason.to_string() }
    }
}

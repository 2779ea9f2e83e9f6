//! Why a control was refused.

use std::fmt::Display;

use zoolet_storage::StorageError;

/// A control that was refused. Unless it is [`ControlError::Storage`], nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// There is no such session, rule, held item, endpoint, member, checkpoint or node.
    #[error("{0}")]
    NotFound(String),
    /// An argument is bad. The message begins with its field.
    #[error("{0}")]
    Invalid(String),
    /// The tree does not allow the edit: the node exists, has children or has another version.
    #[error("{0}")]
    Conflict(String),
    /// A limit has been reached. The message names its setting.
    #[error("{0}")]
    Limit(String),
    /// The data directory could not be read or written.
    #[error("{0}")]
    Storage(String),
    /// A wait has run out. The message says what there was instead.
    #[error("{0}")]
    Timeout(String),
}

#[doc(hidden)]
impl From<StorageError> for ControlError {
    fn from(error: StorageError) -> Self {
        Self::Storage(error.to_string())
    }
}

#[doc(hidden)]
impl From<zoolet_trace::InvalidField> for ControlError {
    fn from(error: zoolet_trace::InvalidField) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl ControlError {
    pub(crate) fn not_found(what: impl Display) -> Self {
        Self::NotFound(format!("there is no {what}"))
    }

    pub(crate) fn invalid(field: &str, reason: impl Display) -> Self {
        Self::Invalid(format!("{field}: {reason}"))
    }

    pub(crate) fn limit(count: usize, what: &str, key: &str) -> Self {
        Self::Limit(format!("there are {count} {what} already, which is the limit ({key})"))
    }
}

//! The things that a fault can do to a message.

use serde::{Deserialize, Serialize};

/// What a rule does to a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum FaultAction {
    Error,
    Delay,
    DropRequest,
    DropReply,
    Hold,
    Expire,
    Partition,
    Elect,
}

impl FaultAction {
    /// As users write it.
    pub fn name(self) -> String {
        let name = serde_json::to_value(self).expect("a unit variant is a string");
        name.as_str().unwrap_or_default().into()
    }

    /// Whether it parks the message, to go on later.
    pub fn holds(self) -> bool {
        matches!(self, Self::Hold | Self::Delay)
    }
}

/// A fault that has met a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Injected {
    pub action: FaultAction,
    /// `None` for a partition that stands already, and for the explorer's faults.
    pub rule: Option<u64>,
}

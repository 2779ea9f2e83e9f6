//! How far a member trails, as a test asks for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How a member of an ensemble trails the leader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use = "a lag does nothing until it is given to a server"]
pub struct Lag {
    /// How much later it applies each transaction. Without it, it applies none until it is told
    /// to catch up.
    pub(super) ms: Option<u64>,
    /// Makes each wait a random time up to `ms`. The same seed makes the same choices.
    pub(super) seed: Option<u64>,
    /// Whether a write, a sync or a new session catches it up at once, so that none of them waits.
    pub(crate) until_needed: Option<bool>,
}

impl Lag {
    /// It applies nothing until it is told to catch up, by `catch_up_member`.
    pub fn until_caught_up() -> Self {
        Self { ms: None, seed: None, until_needed: None }
    }

    /// It applies each transaction this much later, by the server's clock.
    pub fn by(time: Duration) -> Self {
        let ms = time.as_millis().try_into().unwrap_or(u64::MAX);
        Self { ms: Some(ms), ..Self::until_caught_up() }
    }

    /// As [`by`](Self::by), with a random time for each transaction. The same seed makes the same
    /// choices.
    pub fn up_to(time: Duration, seed: u64) -> Self {
        Self { seed: Some(seed), ..Self::by(time) }
    }

    /// Lets a write, a sync or a new session catch it up at once. Then nothing waits, and a read
    /// that follows none of those is as stale as it can be.
    pub fn until_needed(self) -> Self {
        Self { until_needed: Some(true), ..self }
    }

    #[doc(hidden)]
    pub fn has_needless_seed(&self) -> bool {
        self.seed.is_some() && self.ms.is_none()
    }

    /// Whether only a control ends it.
    pub(crate) fn is_open_ended(&self) -> bool {
        self.ms.is_none() && self.until_needed != Some(true)
    }
}

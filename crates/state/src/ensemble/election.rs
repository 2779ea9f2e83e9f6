//! How the next election goes, as a test asks for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How an election goes. By default it takes no time, and the member that Apache would choose wins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use = "a plan does nothing until it is given to a server"]
pub struct Election {
    /// The member that wins, if it is running and not isolated then. Without it, the member that
    /// has seen the most wins, and among equals the highest id.
    #[doc(hidden)]
    pub winner: Option<u8>,
    /// How long no member serves, by the server's clock.
    pub(crate) ms: Option<u64>,
    /// What becomes of the writes that a rule holds or delays. They are lost unless this is `commit`.
    #[cfg_attr(feature = "openapi", schema(inline))]
    pub(crate) in_flight: Option<InFlight>,
    /// Whether the followers of an isolated leader notice only after syncLimit, and not at once.
    pub(crate) after_timeout: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum InFlight {
    Lose,
    Commit,
}

impl Election {
    /// Lets this member win, if it is running and not isolated then.
    pub fn winner(self, id: u8) -> Self {
        Self { winner: Some(id), ..self }
    }

    /// Lets no member serve for this long, by the server's clock.
    pub fn taking(self, time: Duration) -> Self {
        Self { ms: Some(time.as_millis().try_into().unwrap_or(u64::MAX)), ..self }
    }

    /// Commits the writes that a rule holds or delays when the leader goes. Their clients are not
    /// told. Without this, those writes are lost.
    pub fn commit_in_flight(self) -> Self {
        Self { in_flight: Some(InFlight::Commit), ..self }
    }

    /// Lets the followers of an isolated leader notice only after `syncLimit`, as when every packet
    /// is lost without a word. Without this they notice at once, as when their connections are reset.
    pub fn after_timeout(self) -> Self {
        Self { after_timeout: Some(true), ..self }
    }
}

//! A fault rule, as its user writes it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use zoolet_protocol::{ErrorCode, SessionId};
use zoolet_trace::{FaultAction, hex};

/// Whether a rule acts on a request before or after the server has applied it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum When {
    Before,
    After,
}

/// What to do to which requests, handshakes or events. Start from an action, and narrow it.
///
/// ```
/// let server = zoolet::Server::start()?;
/// server.add_fault(zoolet::Fault::drop_reply().op("create").path("/locks/*").times(1))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use = "a fault does nothing until it is added to a server"]
pub struct Fault {
    /// The operation to match, also inside a multi. `create` covers all its opcodes, `connect`
    /// matches handshakes and `event` watch events. Without it, every request matches but ping,
    /// auth, sasl and setWatches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) op: Option<String>,
    /// The paths to match: `*` stays within a name, and `**` spans names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) path: Option<String>,
    /// The session to match.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "hex::optional_session")]
    #[cfg_attr(feature = "http", schema(value_type = Option<String>))]
    pub(super) session: Option<SessionId>,
    #[cfg_attr(feature = "http", schema(inline))]
    pub(crate) action: FaultAction,
    /// For the action `error`: its name, such as `NoAuth`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
    /// For the action `delay`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) delay_ms: Option<u64>,
    /// How many matching requests to let through first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) skip: Option<u64>,
    /// How often to fire at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) times: Option<u64>,
    /// The chance, from 0 to 1, of firing on a matching request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) probability: Option<f64>,
    /// The same seed makes the same choices. It is 0 unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) seed: Option<u64>,
    /// Whether to act `before` the request is applied, which is the default, or `after`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "http", schema(inline))]
    pub(super) when: Option<When>,
    /// The endpoint to match, by its name or index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) endpoint: Option<String>,
    /// The session to match, by its place among those opened since the start or reset, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) nth_session: Option<u64>,
}

impl Fault {
    /// Answers with this error, and does not apply the request.
    ///
    /// The client also meets what goes with the real error. `SessionExpired` ends its session, and
    /// `ConnectionLoss` or `SessionMoved` its connection. If the error says that a node has
    /// changed, as `NoNode` does of one that is there, the client's own watches fire.
    pub fn error(error: ErrorCode) -> Self {
        Self { error: Some(error.to_string()), ..Self::new(FaultAction::Error) }
    }

    /// Holds the request up, and with it all that its connection sends later, pings included.
    /// Advancing the clock shortens the wait. It is applied even if its client gives up meanwhile.
    pub fn delay(delay: Duration) -> Self {
        let delay_ms = delay.as_millis().try_into().unwrap_or(u64::MAX);
        Self { delay_ms: Some(delay_ms), ..Self::new(FaultAction::Delay) }
    }

    /// Closes the connection before the request is applied.
    pub fn drop_request() -> Self {
        Self::new(FaultAction::DropRequest)
    }

    /// Applies the request, then closes the connection in place of the reply. A write that fails
    /// changes nothing, so it is answered as ever and does not count as a match.
    pub fn drop_reply() -> Self {
        Self::new(FaultAction::DropReply)
    }

    /// Parks the request, and all behind it on its connection, until the test
    /// [releases](crate::Controls::release) or [drops](crate::Controls::drop_held) it.
    pub fn hold() -> Self {
        Self::new(FaultAction::Hold)
    }

    /// Expires the session in place of answering.
    pub fn expire() -> Self {
        Self::new(FaultAction::Expire)
    }

    /// [Partitions](crate::Controls::partition) the session in place of answering.
    pub fn partition() -> Self {
        Self::new(FaultAction::Partition)
    }

    /// Makes the leader of an ensemble step down in place of answering, so that every member drops
    /// its clients. The election goes as [planned](crate::Controls::plan_election).
    pub fn elect() -> Self {
        Self::new(FaultAction::Elect)
    }

    /// Lets the request be applied first, so that the fault meets its reply.
    pub fn after_applying(self) -> Self {
        Self { when: Some(When::After), ..self }
    }

    /// Matches only this operation, such as `setData`, also inside a multi. `create` covers all
    /// its opcodes. Ping, auth, sasl and setWatches match only when named here, and so do
    /// `connect` for handshakes and `event` for watch events.
    pub fn op(self, name: impl Into<String>) -> Self {
        Self { op: Some(name.into()), ..self }
    }

    /// Matches only the paths that fit `glob`: `*` stays within a name, and `**` spans names.
    /// A sequential create is matched before it gets its number.
    pub fn path(self, glob: impl Into<String>) -> Self {
        Self { path: Some(glob.into()), ..self }
    }

    /// Matches only the requests of this session.
    pub fn session(self, id: impl Into<SessionId>) -> Self {
        Self { session: Some(id.into()), ..self }
    }

    /// Matches only the `nth` session to be opened since the start or reset, counted from 1.
    pub fn nth_session(self, nth: u64) -> Self {
        Self { nth_session: Some(nth), ..self }
    }

    /// Matches only the clients of the endpoint with this name, or with this index in decimal.
    pub fn endpoint(self, name: impl Into<String>) -> Self {
        Self { endpoint: Some(name.into()), ..self }
    }

    /// Lets the first `count` matching requests through.
    pub fn skip(self, count: u64) -> Self {
        Self { skip: Some(count), ..self }
    }

    /// Fires at most `count` times.
    pub fn times(self, count: u64) -> Self {
        Self { times: Some(count), ..self }
    }

    /// Fires by chance, from 0 to 1. The same seed makes the same choices.
    pub fn probability(self, probability: f64, seed: u64) -> Self {
        Self { probability: Some(probability), seed: Some(seed), ..self }
    }

    fn new(action: FaultAction) -> Self {
        Self {
            op: None,
            path: None,
            session: None,
            action,
            error: None,
            delay_ms: None,
            skip: None,
            times: None,
            probability: None,
            seed: None,
            when: None,
            endpoint: None,
            nth_session: None,
        }
    }
}

/// A fault that the server holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct FaultRule {
    /// What it takes to remove the rule.
    pub id: u64,
    /// How many requests it has acted on.
    pub fired: u64,
    /// What it matches and does.
    #[serde(flatten)]
    pub fault: Fault,
}

//! Repeats a request whose outcome was lost with its connection.

use zookeeper_client as zk;

use crate::error::{Error, Result};

/// A request waits in the client while it reconnects, so a long outage uses one attempt. The
/// limit is for a request that itself makes the server hang up.
pub(crate) const ATTEMPTS_MAX: u32 = 32;

/// Whether the outcome is unknown. The client reports a reset or a read timeout as `Custom`.
pub(crate) fn is_lost(error: &zk::Error) -> bool {
    matches!(error, zk::Error::ConnectionLoss | zk::Error::Custom(_))
}

/// Runs `attempt` until it has an answer. Its argument says whether an earlier attempt may have
/// been applied. `path` is for the error.
pub(crate) async fn retry<T, F>(path: &str, attempt: impl Fn(bool) -> F) -> Result<T>
where
    F: Future<Output = Result<T, zk::Error>>,
{
    let mut attempts = 1;
    loop {
        match attempt(attempts > 1).await {
            Err(error) if is_lost(&error) && attempts < ATTEMPTS_MAX => attempts += 1,
            outcome => return outcome.map_err(|cause| Error::at(path, cause)),
        }
    }
}

/// Makes `None` of the error for a node that is gone.
pub(crate) fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Missing { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

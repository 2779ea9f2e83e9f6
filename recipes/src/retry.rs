//! Repeats a request whose outcome was lost with its connection, or that a busy server put off.

use std::time::Duration;

use zookeeper_client as zk;

use crate::error::{ATTEMPTS_MAX, Error, Result, is_lost};

/// A throttled request waits this much longer with each attempt.
const THROTTLE_PAUSE: Duration = Duration::from_millis(10);

/// Runs `attempt` until it has an answer. Its argument says whether an earlier attempt may have
/// been applied. `path` is for the error.
pub(crate) async fn retry<T, F>(path: &str, attempt: impl Fn(bool) -> F) -> Result<T>
where
    F: Future<Output = Result<T, zk::Error>>,
{
    let (mut attempts, mut may_be_applied) = (1, false);
    loop {
        let cause = match attempt(may_be_applied).await {
            Ok(answer) => return Ok(answer),
            Err(cause) => cause,
        };
        match cause {
            _ if attempts == ATTEMPTS_MAX => return Err(Error::at(path, cause)),
            zk::Error::Throttled => tokio::time::sleep(THROTTLE_PAUSE * attempts).await,
            _ if is_lost(&cause) => may_be_applied = true,
            _ => return Err(Error::at(path, cause)),
        }
        attempts += 1;
    }
}

/// Makes `None` of the error for a node that is gone.
pub(crate) fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Missing { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

//! A claimed message, and the two ways in which a claim ends.

use std::sync::Arc;

use zookeeper_client as zk;

use super::message_path;
use crate::BATCH_MAX;
use crate::directory::Directory;
use crate::error::{Error, Result};
use crate::retry::retry;

/// A message that one consumer holds. Dropping it puts the message back.
#[derive(Debug)]
#[must_use = "a message comes back unless it is acknowledged"]
pub struct Delivery {
    claim: Claim,
    data: Vec<u8>,
}

impl Delivery {
    /// The message.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// The message's number in its queue. It is the same on every delivery, so it can tell a
    /// handler that it has seen the message before.
    pub fn sequence(&self) -> u64 {
        self.claim.sequence
    }

    /// Removes the message for good. Once this succeeds, nobody gets it again.
    ///
    /// - **Lost connection:** the message is removed all the same.
    /// - **Ended session** or **dropped future:** it is either removed or comes back.
    pub async fn ack(self) -> Result<(), Error> {
        Self::ack_all([self]).await
    }

    /// Acknowledges many messages, with one transaction for up to [`BATCH_MAX`] from the same
    /// consumer. The guarantees are those of [`Delivery::ack`]; after an error, the messages that
    /// were not removed come back.
    pub fn ack_all(
        deliveries: impl IntoIterator<Item = Self>,
    ) -> impl Future<Output = Result<(), Error>> {
        // A future that holds an iterator with a closure in it often cannot be spawned.
        remove_all(deliveries.into_iter().map(|delivery| delivery.claim).collect())
    }

    /// Puts the message back, and returns once it is free. It also comes back after a lost
    /// connection, an ended session or a dropped future.
    pub async fn release(self) -> Result<(), Error> {
        self.claim.release().await?;
        self.claim.settle();
        Ok(())
    }
}

async fn remove_all(mut claims: Vec<Claim>) -> Result<()> {
    let mut rest = &mut claims[..];
    while let Some(first) = rest.first() {
        let alike = |claim: &&Claim| Arc::ptr_eq(&claim.queue, &first.queue);
        let length = rest.iter().take(BATCH_MAX).take_while(alike).count();
        let batch;
        (batch, rest) = rest.split_at_mut(length);
        retry(&batch[0].queue.path, |again| remove(batch, again)).await?;
        batch.iter_mut().for_each(|claim| claim.settled = true);
    }
    Ok(())
}

async fn remove(claims: &[Claim], again: bool) -> Result<(), zk::Error> {
    let mut request = claims[0].queue.client.new_multi_writer();
    for claim in claims {
        request.add_delete(&claim.path(), None)?;
        request.add_delete(&claim.message_path(), None)?;
    }
    match request.commit().await {
        // The session lives, so it was the lost attempt that removed the claims.
        Err(zk::MultiWriteError::OperationFailed { index: 0, source: zk::Error::NoNode })
            if again =>
        {
            Ok(())
        }
        outcome => Ok(outcome.map(drop)?),
    }
}

/// A claim node that may exist. Unless settled, it is released on drop.
#[derive(Debug)]
pub(super) struct Claim {
    queue: Arc<Directory>,
    sequence: u64,
    /// The node's data, which tells it from another consumer's claim at the same path.
    tag: u64,
    settled: bool,
}

impl Claim {
    pub fn new(queue: &Arc<Directory>, sequence: u64, tag: u64) -> Self {
        Self { queue: queue.clone(), sequence, tag, settled: false }
    }

    pub fn message_path(&self) -> String {
        message_path(&self.queue, self.sequence)
    }

    pub fn path(&self) -> String {
        self.message_path() + "/claim"
    }

    pub fn data(&self) -> Vec<u8> {
        format!("{:016x}", self.tag).into_bytes()
    }

    pub fn deliver(self, data: Vec<u8>) -> Delivery {
        Delivery { claim: self, data }
    }

    /// The node is known not to exist.
    pub fn settle(mut self) {
        self.settled = true;
    }

    pub async fn is_held(&self) -> Result<bool, zk::Error> {
        // After a failover, the new server may not have seen the lost request yet.
        self.queue.client.sync(&self.queue.path).await?;
        match self.queue.client.get_data(&self.path()).await {
            Ok((data, _)) => Ok(data == self.data()),
            Err(zk::Error::NoNode) => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn release(&self) -> Result<()> {
        let path = self.path();
        // Each attempt looks first: a blind repeat could delete the next consumer's claim.
        retry(&path, |_| async {
            if self.is_held().await? { self.queue.client.delete(&path, None).await } else { Ok(()) }
        })
        .await
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.settled {
            let last_try = Self { queue: self.queue.clone(), settled: true, ..*self };
            self.queue.clean_up(async move { last_try.release().await });
        }
    }
}

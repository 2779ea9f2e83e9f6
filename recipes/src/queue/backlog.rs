//! A consumer's copy of the list of messages, so that one listing serves many takes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use zookeeper_client::MultiReadResult;

use super::{message_path, messages_among};
use crate::BATCH_MAX;
use crate::directory::Directory;
use crate::error::Result;
use crate::retry::{if_present, retry};

/// A consumer that catches up looks at one message in this many.
const STRIDE: usize = 24;

/// How long an idle consumer waits before it watches each claim. In a busy queue the next put or
/// acknowledgement comes sooner, which saves setting those watches.
const CLAIM_WATCH_DELAY: Duration = Duration::from_millis(50);

/// After losing races in a row, a consumer pauses for up to this many times as long as the last
/// race took, and never for longer than [`BACKOFF_MAX`].
const BACKOFF_FACTOR_MAX: u32 = 32;
const BACKOFF_MAX: Duration = Duration::from_millis(250);

/// Messages that may be free. It is only a hint: claims decide, and the next listing restores
/// whatever was wrongly left out.
#[derive(Debug)]
pub(super) struct Backlog {
    queue: Arc<Directory>,
    candidates: VecDeque<u64>,
    /// Whether other consumers are at work, so that it pays to look before claiming.
    crowded: bool,
    races_lost: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Free,
    Claimed,
    Gone,
}

impl Backlog {
    pub fn new(queue: Arc<Directory>) -> Self {
        Self { queue, candidates: VecDeque::new(), crowded: false, races_lost: 0 }
    }

    /// Waits for messages that seem free, and names the oldest, `wanted` at most.
    pub async fn next(&mut self, wanted: usize) -> Result<Vec<u64>> {
        if self.crowded {
            self.catch_up().await?;
            self.survey(wanted).await?;
        }
        while self.candidates.is_empty() {
            let (names, changed) = self.queue.list_and_watch().await?;
            self.candidates = messages_among(&names).into();
            let claimed = self.survey(wanted).await?;
            if self.candidates.is_empty() {
                tokio::select! {
                    _ = changed.changed() => {}
                    released = self.until_any_released(&claimed) => released?,
                }
            }
        }
        Ok(self.candidates.iter().take(wanted).copied().collect())
    }

    /// Another consumer got some of those messages first. All of them aim at the oldest message,
    /// so without a random pause they would stay in step, and most attempts would be wasted.
    pub async fn back_off(&mut self, race: Duration) {
        self.crowded = true;
        self.races_lost = self.races_lost.saturating_add(1);
        if self.races_lost > 1 {
            let factor = 2_u32.saturating_pow(self.races_lost).min(BACKOFF_FACTOR_MAX);
            tokio::time::sleep((race * factor).min(BACKOFF_MAX).mul_f64(fastrand::f64())).await;
        }
    }

    /// The first `count` messages are now this consumer's.
    pub fn advance(&mut self, count: usize) {
        self.candidates.drain(..count);
        self.races_lost = 0;
    }

    /// Leaves out one message until the next listing.
    pub fn pass_over(&mut self, index: usize) {
        self.candidates.remove(index);
    }

    /// Gets past what the others have taken since this consumer last looked. They take in order,
    /// so a sample is enough, and each message is not looked at by every consumer.
    async fn catch_up(&mut self) -> Result<()> {
        loop {
            let sample = self.candidates.iter().skip(STRIDE - 1).step_by(STRIDE).take(STRIDE);
            let sample: Vec<_> = sample.copied().collect();
            let states = self.look_at(&sample).await?;
            let taken = states.iter().take_while(|&&state| state != State::Free).count();
            self.candidates.drain(..taken * STRIDE);
            if taken < STRIDE {
                return Ok(());
            }
        }
    }

    /// Strikes off messages that are claimed or gone, until the first `wanted` are free. Returns
    /// the claimed ones.
    async fn survey(&mut self, wanted: usize) -> Result<Vec<u64>> {
        let (mut free, mut claimed) = (0, Vec::new());
        let mut window = wanted + STRIDE;
        self.crowded = false;
        while free < wanted.min(self.candidates.len()) {
            let end = self.candidates.len().min(free + window);
            let surveyed: Vec<_> = self.candidates.range(free..end).copied().collect();
            let states = self.look_at(&surveyed).await?;
            self.candidates.drain(free..end);
            for (sequence, state) in surveyed.into_iter().zip(states) {
                match state {
                    State::Free => {
                        self.candidates.insert(free, sequence);
                        free += 1;
                    }
                    State::Claimed => claimed.push(sequence),
                    State::Gone => {}
                }
            }
            self.crowded |= free < end;
            window = (window * 2).min(2 * BATCH_MAX);
        }
        Ok(claimed)
    }

    async fn look_at(&self, sequences: &[u64]) -> Result<Vec<State>> {
        let listings = retry(&self.queue.path, |_| async {
            let mut request = self.queue.client.new_multi_reader();
            for &sequence in sequences {
                request.add_get_children(&message_path(&self.queue, sequence))?;
            }
            request.commit().await
        });
        let states = listings.await?.into_iter().map(|listing| match listing {
            MultiReadResult::Children { children } if !children.is_empty() => State::Claimed,
            MultiReadResult::Error { err: zookeeper_client::Error::NoNode } => State::Gone,
            // Any other refusal is for the claim to report.
            _ => State::Free,
        });
        Ok(states.collect())
    }

    /// A claim that ends without an acknowledgement does not fire the watch on the queue.
    async fn until_any_released(&self, claimed: &[u64]) -> Result<()> {
        if claimed.is_empty() {
            return std::future::pending().await;
        }
        tokio::time::sleep(CLAIM_WATCH_DELAY).await;
        let mut watches: FuturesUnordered<_> =
            claimed.iter().map(|&sequence| self.until_released(sequence)).collect();
        watches.next().await.unwrap_or(Ok(()))
    }

    async fn until_released(&self, sequence: u64) -> Result<()> {
        let path = message_path(&self.queue, sequence);
        let listing = retry(&path, |_| self.queue.client.list_and_watch_children(&path)).await;
        if let Some((claims, watcher)) = if_present(listing)?
            && !claims.is_empty()
        {
            watcher.changed().await;
        }
        Ok(())
    }
}

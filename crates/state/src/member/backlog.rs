//! The transactions that a member has yet to apply, and the replies that wait for them.

use std::collections::VecDeque;
use std::sync::Arc;

use zoolet_protocol::{SessionId, Zxid};

use super::copy::DatabaseCopy;
use super::lag::Lag;
use crate::database::Txn;
use crate::now::Now;

#[derive(Debug)]
pub(crate) struct Unapplied {
    pub(crate) txn: Arc<Txn<'static>>,
    pub(crate) due_ms: Option<i64>,
}

/// A reply that waits for a zxid. Its client keeps the frame, and may have left since.
#[derive(Debug)]
pub(crate) struct Awaited {
    pub(crate) zxid: Zxid,
    pub(crate) session: SessionId,
    pub(crate) bytes: usize,
}

/// What a member that serves from its own copy has yet to do.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    pub(crate) lag: Option<Lag>,
    dice: Option<fastrand::Rng>,
    pub(crate) transactions: VecDeque<Unapplied>,
    pub(crate) awaited: VecDeque<Awaited>,
    pub(crate) bytes: usize,
    /// Takes the place of the member's copy when that has reached the same zxid.
    pub(crate) next_copy: Option<Box<DatabaseCopy>>,
    /// Whether transactions were dropped for want of room, so that the member must join anew.
    pub(crate) has_overflowed: bool,
    /// How many transactions the copy lacks, whether they are kept here or not.
    pub missing: u64,
}

impl Backlog {
    pub fn lag(&self) -> Option<&Lag> {
        self.lag.as_ref()
    }

    pub(crate) fn set_lag(&mut self, lag: Option<Lag>, member_id: u8) {
        let seed = lag.as_ref().and_then(|lag| lag.seed);
        self.dice = seed.map(|seed| fastrand::Rng::with_seed(seed ^ u64::from(member_id) << 56));
        self.lag = lag;
    }

    pub(crate) fn discard(&mut self) {
        let (lag, dice) = (self.lag.take(), self.dice.take());
        *self = Self { lag, dice, missing: self.missing, ..Self::default() };
    }

    pub(crate) fn len(&self) -> usize {
        self.transactions.len()
    }

    /// An estimate of the memory that its transactions and the replies behind them take.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.transactions.is_empty()
    }

    pub(crate) fn push(&mut self, txn: Arc<Txn<'static>>, now: Now) {
        let due_ms = self.next_due_ms(now);
        self.bytes += txn.change.bytes();
        self.transactions.push_back(Unapplied { txn, due_ms });
    }

    fn next_due_ms(&mut self, now: Now) -> Option<i64> {
        let longest_ms = self.lag.as_ref()?.ms?;
        let wait_ms = self.dice.as_mut().map_or(longest_ms, |dice| dice.u64(..=longest_ms));
        Some(now.steady_ms.saturating_add_unsigned(wait_ms))
    }

    /// Counts the wait of each transaction from `now`, by the lag that holds now.
    pub(crate) fn reschedule(&mut self, now: Now) {
        for index in 0..self.transactions.len() {
            self.transactions[index].due_ms = self.next_due_ms(now);
        }
    }
}

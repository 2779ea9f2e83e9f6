//! Members that trail the leader: the transactions that they have yet to apply, and the replies
//! that wait for those.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use zoolet_protocol::{Encode, ErrorCode, Response, SessionId, Zxid};

use super::DatabaseCopy;
use crate::apply::Trigger;
use crate::reads::Encoded;
use crate::{Call, Change, Effects, Member, MemberIndex, Now, Role, State, Txn};

/// Roughly what a reply that waits takes besides its frame.
const DEFERRED_REPLY_BYTES: usize = 64;

/// How a member of an ensemble trails the leader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use = "a lag does nothing until it is given to a server"]
pub struct Lag {
    /// How much later it applies each transaction. Without it, it applies none until it is told
    /// to catch up.
    ms: Option<u64>,
    /// Makes each wait a random time up to `ms`. The same seed makes the same choices.
    seed: Option<u64>,
    /// Whether a write, a sync or a new session catches it up at once, so that none of them waits.
    until_needed: Option<bool>,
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
    pub(super) fn is_open_ended(&self) -> bool {
        self.ms.is_none() && self.until_needed != Some(true)
    }
}

#[derive(Debug)]
struct Unapplied {
    txn: Arc<Txn<'static>>,
    due_ms: Option<i64>,
}

/// A reply that waits for a zxid. Its client keeps the frame, and may have left since.
#[derive(Debug)]
struct Awaited {
    zxid: Zxid,
    session: SessionId,
    bytes: usize,
}

/// What a member that serves from its own copy has yet to do.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    lag: Option<Lag>,
    dice: Option<fastrand::Rng>,
    transactions: VecDeque<Unapplied>,
    awaited: VecDeque<Awaited>,
    bytes: usize,
    /// Takes the place of the member's copy when that has reached the same zxid.
    pub(super) next_copy: Option<Box<DatabaseCopy>>,
    /// Whether transactions were dropped for want of room, so that the member must join anew.
    pub(super) has_overflowed: bool,
    /// How many transactions the copy lacks, whether they are kept here or not.
    pub missing: u64,
}

impl Backlog {
    pub fn lag(&self) -> Option<&Lag> {
        self.lag.as_ref()
    }

    pub(super) fn set_lag(&mut self, lag: Option<Lag>, member_id: u8) {
        let seed = lag.as_ref().and_then(|lag| lag.seed);
        self.dice = seed.map(|seed| fastrand::Rng::with_seed(seed ^ u64::from(member_id) << 56));
        self.lag = lag;
    }

    pub(super) fn discard(&mut self) {
        let (lag, dice) = (self.lag.take(), self.dice.take());
        *self = Self { lag, dice, missing: self.missing, ..Self::default() };
    }

    pub(super) fn len(&self) -> usize {
        self.transactions.len()
    }

    /// An estimate of the memory that its transactions and the replies behind them take.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.transactions.is_empty()
    }

    fn push(&mut self, txn: Arc<Txn<'static>>, now: Now) {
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
    pub(super) fn reschedule(&mut self, now: Now) {
        for index in 0..self.transactions.len() {
            self.transactions[index].due_ms = self.next_due_ms(now);
        }
    }
}

impl Member {
    pub fn is_lagging(&self) -> bool {
        self.backlog.lag.is_some() && self.role != Role::Leader
    }

    /// Whether it applies each transaction as the leader commits it.
    pub(super) fn keeps_up(&self) -> bool {
        self.role.has_leader() && !self.is_isolated() && !self.is_lagging()
    }

    fn next_due_ms(&self) -> Option<i64> {
        self.backlog.transactions.front().filter(|_| !self.is_isolated())?.due_ms
    }
}

impl State {
    /// Queues a transaction for the members that do not apply it at once.
    #[cold]
    pub(crate) fn replicate(&mut self, txn: &Txn<'_>, now: Now) {
        self.the_ensemble_mut().last_transaction = txn.zxid;
        let mut owned = None;
        for index in self.member_indexes() {
            let is_served = self.is_of_this_epoch(self.member(index));
            let member = &mut self.members[index.0];
            if member.keeps_up() {
                // It may have had one for the sake of its zxid alone.
                member.copy = None;
                continue;
            }
            member.backlog.missing += 1;
            if is_served && !member.backlog.has_overflowed {
                let shared = owned.get_or_insert_with(|| Arc::new(txn.to_static()));
                member.backlog.push(Arc::clone(shared), now);
            }
        }
        if self.members.iter().any(|member| member.copy.is_some()) {
            self.leader.database.count_superseded(&txn.change);
        }
    }

    /// Answers a write or a sync once the caller's member has applied all that is committed now.
    #[inline]
    pub(crate) fn answer(
        &mut self,
        call: Call,
        result: Result<impl Encode, ErrorCode>,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        match result {
            Ok(body) => self.answer_with(call, ErrorCode::OK, body, effects),
            Err(error) => self.answer_with(call, error, Response::Empty, effects),
        }
    }

    /// As [`State::answer`], but even an error has a body.
    #[inline]
    pub(crate) fn answer_with(
        &mut self,
        call: Call,
        error: ErrorCode,
        body: impl Encode,
        effects: &mut impl Effects,
    ) -> ErrorCode {
        if let Some(last) = self.member(call.member).backlog.transactions.back() {
            let (zxid, mut frame) = (last.txn.zxid, Vec::new());
            (call.header(zxid, error), body).encode(&mut frame);
            self.defer(call, zxid, frame, effects);
        } else {
            let header = call.header(self.view(call.member).zxid, error);
            effects.reply(call.connection, &(header, body));
        }
        error
    }

    #[cold]
    fn defer(&mut self, call: Call, zxid: Zxid, frame: Vec<u8>, effects: &mut impl Effects) {
        let member = &mut self.members[call.member.0];
        // A backlog that overflows may have brought the end of the session.
        let Some(client) = member.clients.get_mut(call.session) else { return };
        let bytes = frame.capacity() + DEFERRED_REPLY_BYTES;
        client.deferred_replies.push(zxid, frame);
        member.backlog.awaited.push_back(Awaited { zxid, session: call.session, bytes });
        member.backlog.bytes += bytes;
        if member.backlog.lag.as_ref().is_some_and(|lag| lag.until_needed == Some(true)) {
            self.apply_backlog(call.member, effects);
        }
        self.limit_trailing(effects);
    }

    /// When a lagging member next applies a transaction.
    pub(crate) fn next_lagged_ms(&self) -> Option<i64> {
        self.members.iter().filter_map(Member::next_due_ms).min()
    }

    pub(crate) fn apply_due(&mut self, now: Now, effects: &mut impl Effects) {
        for index in self.member_indexes() {
            while self.member(index).next_due_ms().is_some_and(|ms| ms <= now.steady_ms) {
                self.apply_oldest(index, effects);
            }
        }
    }

    pub(crate) fn apply_backlog(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        while !self.member(index).backlog.is_empty() {
            self.apply_oldest(index, effects);
        }
        self.drop_needless_copy(index);
    }

    fn apply_oldest(&mut self, index: MemberIndex, effects: &mut impl Effects) {
        let Member { clients, copy, backlog, .. } = &mut self.members[index.0];
        let Unapplied { txn, .. } = backlog.transactions.pop_front().expect("it has a backlog");
        let bytes = txn.change.bytes();
        (backlog.bytes, backlog.missing) = (backlog.bytes - bytes, backlog.missing - 1);
        if let Change::CloseSession { .. } = txn.change {
            clients.disconnect(txn.session, "its session has ended", effects);
        }
        let copy = copy.as_mut().expect("a member with a backlog has its own copy");
        assert!(txn.zxid > copy.database.zxid, "a member applies transactions in order");
        let mut fire =
            |trigger: Trigger<'_>| clients.fire(trigger, txn.zxid, &self.settings, effects);
        copy.database.apply(&txn, &mut fire, |_, _| {});
        copy.applied_bytes += bytes;

        while let Some(awaited) = backlog.awaited.pop_front_if(|next| next.zxid <= txn.zxid) {
            backlog.bytes -= awaited.bytes;
            if let Some(client) = clients.get_mut(awaited.session)
                && let Some(frame) = client.deferred_replies.pop_due(txn.zxid)
            {
                effects.reply(client.connection, &Encoded(&frame));
            }
        }
        self.renew_copy(index);
    }
}

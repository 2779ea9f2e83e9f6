//! Members that trail the leader: the transactions that they have yet to apply, and the replies
//! that wait for those.

use std::sync::Arc;

use zoolet_protocol::{Encode, ErrorCode, Response, Zxid};

use crate::call::Call;
use crate::database::{Change, Txn};
use crate::effects::{Effects, Encoded};
use crate::ids::MemberIndex;
use crate::member::{Awaited, Member, Unapplied};
use crate::now::Now;
use crate::state::State;
use crate::watches::Trigger;

/// Roughly what a reply that waits takes besides its frame.
const DEFERRED_REPLY_BYTES: usize = 64;

impl State {
    /// Queues a transaction for the members that do not apply it at once.
    #[inline(never)]
    pub(crate) fn replicate(&mut self, txn: &Txn<'_>, now: Now) {
        self.the_ensemble_mut().last_transaction = txn.zxid;
        if let Some(replica) = &self.the_ensemble().replica {
            return assert!(replica.is_applying, "a replica commits only what its log says");
        }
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

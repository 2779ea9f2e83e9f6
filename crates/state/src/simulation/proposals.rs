//! The writes that a leader takes while it has no quorum.
//!
//! Apache logs such a write, and waits for votes. It takes effect if the quorum comes back, or if a
//! member that has logged it wins the next election. Otherwise it is lost. Here a proposal is kept
//! as a request, and is checked and committed when its fate is known.

use std::collections::VecDeque;

use zoolet_protocol::{Encode, ErrorCode, OpCode, Request};

use crate::call::{Call, Outcome};
use crate::effects::Effects;
use crate::ensemble::{Proposal, Proposals};
use crate::ids::MemberIndex;
use crate::now::Now;
use crate::state::State;

/// Past either limit, writes wait unread.
const PROPOSALS_MAX: usize = 10_000;
const PROPOSAL_BYTES_MAX: usize = 32 << 20;

impl State {
    /// Whether a write through `index` reaches the leader of the latest epoch, and finds room.
    pub(super) fn can_propose(&self, index: MemberIndex, op: OpCode) -> bool {
        let ensemble = self.the_ensemble();
        let Proposals { queue, bytes, .. } = &ensemble.proposals;
        let has_room = queue.len() < PROPOSALS_MAX && *bytes < PROPOSAL_BYTES_MAX;
        let is_current = self.member(index).epoch == ensemble.epoch;
        // A reconfig would change who votes in the middle of the election.
        op != OpCode::RECONFIG && has_room && is_current && self.can_ask_leader(index)
    }

    pub(super) fn propose(&mut self, call: Call, request: &Request<'_>) -> Outcome<'static> {
        let (number, mut body) = (self.the_ensemble().proposals.last_number + 1, Vec::new());
        request.encode(&mut body);
        body.shrink_to_fit();
        let (caller, local_writer) = (self.caller(call).clone(), self.local_writer(call.session));
        let proposal = Proposal { number, call, op: request.op(), body, caller, local_writer };
        for index in self.member_indexes() {
            if index == call.member || self.is_in_touch(index) {
                self.members[index.0].last_proposal = number;
            }
        }
        let client = self.members[call.member.0].clients.get_mut(call.session);
        client.expect("a call's session is attached").proposals.push_back(number);
        let proposals = &mut self.the_ensemble_mut().proposals;
        (proposals.last_number, proposals.bytes) = (number, proposals.bytes + proposal.bytes());
        proposals.queue.push_back(proposal);
        Outcome { is_proposed: true, ..ErrorCode::OK.into() }
    }

    /// The oldest proposal, if the quorum is back or the election is about to keep it. It is for
    /// [`State::commit_proposal`], before and after [`State::regroup`].
    pub fn take_due_proposal(&mut self, now: Now) -> Option<Proposal> {
        let number = self.the_ensemble().proposals.queue.front()?.number;
        let is_led = self.the_ensemble().leader.is_some();
        let is_due = match is_led {
            true => self.leader.has_quorum,
            false => self.member(self.election_winner(now)?).last_proposal >= number,
        };
        let proposals = &mut self.the_ensemble_mut().proposals;
        let proposal = proposals.queue.pop_front_if(|_| is_due)?;
        proposals.bytes -= proposal.bytes();
        if is_led && proposals.queue.is_empty() {
            self.forget_proposals();
        }
        Some(proposal)
    }

    /// `request` is the proposal's body, decoded. Its client is answered if it is still there.
    pub fn commit_proposal<'a>(
        &mut self,
        proposal: &Proposal,
        request: &'a Request<'_>,
        now: Now,
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        let Proposal { number, call, op, local_writer, .. } = *proposal;
        let can_answer = self.can_commit_through(call.member);
        let clients = &mut self.members[call.member.0].clients;
        let waiting = clients.get_mut(call.session);
        if waiting.is_some_and(|it| it.proposals.pop_front_if(|own| *own == number).is_some()) {
            if can_answer {
                return self.serve(call, op, Some(request), now, effects);
            }
            clients.disconnect(call.session, "its member has lost the leader", effects);
        }
        let caller = (&proposal.caller, local_writer);
        self.commit_unanswered((call.session, call.xid), caller, request, now, effects)
    }

    pub(super) fn forget_proposals(&mut self) {
        let proposals = &mut self.the_ensemble_mut().proposals;
        (proposals.queue, proposals.bytes) = (VecDeque::new(), 0);
        self.members.iter_mut().for_each(|member| member.last_proposal = 0);
    }
}

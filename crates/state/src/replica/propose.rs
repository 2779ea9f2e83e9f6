//! Putting what needs an order into this member's batches, and making its clients wait for it.

use zoolet_protocol::{ConnectRequest, Encode, ErrorCode, OpCode, Request, SessionId};

use super::OWN;
use super::item::{self, Item};
use crate::call::{Call, Outcome};
use crate::effects::Effects;
use crate::ensemble::Outgoing;
use crate::ids::ConnectionId;
use crate::member::Role;
use crate::requests::takes_zxid;
use crate::sessions::is_password;
use crate::state::State;

/// A batch takes no further item past this size.
const BATCH_BYTES_MAX: usize = 256 << 10;
/// Past either limit, writes wait unread.
const UNAPPLIED_BYTES_MAX: usize = 8 << 20;
const UNAPPLIED_PER_CLIENT_MAX: usize = 1000;

impl State {
    #[inline]
    pub fn has_batch(&self) -> bool {
        self.is_replica() && !self.replica().outgoing.batches.is_empty()
    }

    /// The oldest that has not been sent to the leader.
    pub fn take_batch(&mut self) -> Option<Vec<u8>> {
        self.replica_mut().outgoing.batches.pop_front()
    }

    /// Whether all writes wait until some of this member's have been applied.
    pub fn is_full_of_proposals(&self) -> bool {
        self.replica().outgoing.unapplied_bytes >= UNAPPLIED_BYTES_MAX
    }

    /// Proposes the session of a handshake, if that needs the other members. Returns whether the
    /// handshake must wait. [`State::connect`] comes next.
    pub fn propose_handshake(
        &mut self,
        connection: ConnectionId,
        request: &ConnectRequest<'_>,
        effects: &mut impl Effects,
    ) -> bool {
        let outgoing = &self.replica().outgoing;
        if let Some((number, _)) = outgoing.handshakes.get(&connection) {
            return *number > outgoing.applied;
        }
        let is_new = request.session == SessionId(0);
        let is_refused = request.last_zxid_seen > self.zxid()
            || match is_new {
                true => self.session_count() >= self.settings.sessions_max,
                false => !is_password(request.session, request.password.as_deref()),
            };
        let member = self.member(OWN);
        if is_refused || !member.role.has_leader() || member.is_local(request.session) {
            return false;
        }
        let session = if is_new { self.new_session_id(OWN) } else { request.session };
        // What the old connection sent from here on would come after the new one's reads.
        self.disconnect(session, "its session was resumed on another connection", effects);
        let timeout_ms = self.settings.granted_timeout_ms(request.timeout_ms);
        let item = Item::Handshake { session, timeout_ms, is_new };
        let outgoing = &mut self.replica_mut().outgoing;
        let number = push(outgoing, Some(connection), |batch| item.encode(batch));
        outgoing.handshakes.insert(connection, (number, session));
        true
    }

    /// Forgets the handshake that was proposed for `connection`, and returns its session.
    pub fn take_handshake(&mut self, connection: ConnectionId) -> Option<SessionId> {
        let replica = self.ensemble.as_mut()?.replica.as_mut()?;
        Some(replica.outgoing.handshakes.remove(&connection)?.1)
    }

    /// Only what goes through the log can be sent on behind the session's earlier proposals.
    pub(crate) fn must_wait_for_proposals(
        &self,
        call: Call,
        request: Option<&Request<'_>>,
    ) -> bool {
        let waiting = self.member(OWN).clients.get(call.session).map_or(0, |it| it.proposals.len());
        match request {
            Some(request) if self.needs_order(call, request.op(), Some(request)) => {
                waiting >= UNAPPLIED_PER_CLIENT_MAX || self.is_full_of_proposals()
            }
            _ => waiting > 0,
        }
    }

    /// Proposes a request, unless this member can answer it alone.
    pub(crate) fn serve_as_replica(
        &mut self,
        call: Call,
        op: OpCode,
        request: Option<&Request<'_>>,
        effects: &mut impl Effects,
    ) -> Option<Outcome<'static>> {
        if self.needs_order(call, op, request) {
            let local = self.local_writer(call.session).map(|it| (it.timeout_ms, it.is_on_leader));
            let Self { ensemble, members, .. } = self;
            let outgoing = &mut ensemble.as_mut()?.replica.as_mut()?.outgoing;
            let client = members[OWN.0].clients.get_mut(call.session);
            let client = client.expect("a call's session is attached");
            let is_named = has_open_batch(outgoing) && outgoing.last_caller == Some(call.session);
            let number = push(outgoing, None, |batch| {
                if !is_named {
                    item::put_caller((call.session, &client.identities, local), batch);
                }
                item::put_request(call.xid, op, request, batch);
            });
            outgoing.last_caller = Some(call.session);
            client.proposals.push_back(number);
            return Some(Outcome { is_proposed: true, ..ErrorCode::OK.into() });
        }
        // As in Apache, a follower answers the old connection until that writes.
        let member = self.member(OWN);
        (member.role == Role::Leader && self.has_moved_from(member.id, call.session)).then(|| {
            self.close_moved(call, effects);
            ErrorCode::SESSION_MOVED.into()
        })
    }

    /// For what no client has asked for.
    pub(crate) fn propose_item(&mut self, item: &Item<'_>) {
        push(&mut self.replica_mut().outgoing, None, |batch| item.encode(batch));
    }

    /// The member that the session last used in this epoch, if that is another process.
    pub fn other_owner(&self, session: SessionId) -> Option<u8> {
        let owner = self.ensemble.as_ref()?.replica.as_ref()?.owners.get(&session)?;
        Some(*owner).filter(|owner| *owner != self.member(OWN).id)
    }

    pub(super) fn has_moved_from(&self, member_id: u8, session: SessionId) -> bool {
        self.replica().owners.get(&session).is_some_and(|owner| *owner != member_id)
    }

    fn needs_order(&self, call: Call, op: OpCode, request: Option<&Request<'_>>) -> bool {
        let (member, release) = (self.member(OWN), self.settings.release);
        member.role.has_leader()
            && match op {
                OpCode::SYNC => request.is_some(),
                OpCode::CLOSE_SESSION => member.local_session(call.session).is_none(),
                _ => takes_zxid(op, request, release),
            }
    }
}

/// Has `put` add an item to the last batch, and returns the item's number.
fn push(
    outgoing: &mut Outgoing,
    handshake: Option<ConnectionId>,
    put: impl FnOnce(&mut Vec<u8>),
) -> u64 {
    if !has_open_batch(outgoing) {
        outgoing.batches.push_back(item::new_batch());
        outgoing.last_caller = None;
        outgoing.unapplied_bytes += item::HEAD_BYTES;
    }
    let batch = outgoing.batches.back_mut().expect("there is one now");
    let before = batch.len();
    put(batch);
    outgoing.unapplied_bytes += batch.len() - before;
    outgoing.unapplied.push_back(handshake);
    outgoing.applied + outgoing.unapplied.len() as u64
}

fn has_open_batch(outgoing: &Outgoing) -> bool {
    outgoing.batches.back().is_some_and(|batch| batch.len() < BATCH_BYTES_MAX)
}

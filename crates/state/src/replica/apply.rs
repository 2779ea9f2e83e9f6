//! Applying the items of a committed batch.
//!
//! What an item does to the database follows from the database, the item and the stamp alone.
//! Whether this member answers a client is a separate matter, which must never change that.

use std::borrow::Cow;

use zoolet_protocol::{ErrorCode, OpCode, Request, Response, SessionId};

use super::OWN;
use super::item::{Caller, Item};
use super::stamp::Stamp;
use crate::call::{Call, Outcome};
use crate::database::Change;
use crate::effects::Effects;
use crate::ensemble::Membership;
use crate::ids::ConnectionId;
use crate::member::Role;
use crate::now::Now;
use crate::release::Release;
use crate::requests::outcome_of;
use crate::sessions::LocalWriter;
use crate::simulation::config_change;
use crate::state::State;

/// A batch that is being applied, between [`State::begin_batch`] and [`State::end_batch`].
#[derive(Debug)]
pub struct Applying {
    /// The member that has proposed it.
    origin: u8,
    /// Whether this member has, since it last began to serve.
    pub is_own: bool,
    /// The release by which its requests are decoded.
    pub release: Release,
    stamp: Stamp,
    now: Now,
}

impl State {
    /// `None` if the stamp is malformed. No member applies such a batch.
    pub fn begin_batch(&mut self, origin: u8, stamp: &[u8], now: Now) -> Option<Applying> {
        let mut stamp = Stamp::read(stamp)?;
        self.swap_settings(&mut stamp);
        let member = self.member(OWN);
        let is_own = origin == member.id && member.role.has_leader();
        let now = Now { wall_ms: stamp.time_ms, ..now };
        Some(Applying { origin, is_own, release: self.settings.release, stamp, now })
    }

    pub fn end_batch(&mut self, mut applying: Applying, batch_bytes: usize) {
        self.swap_settings(&mut applying.stamp);
        if applying.is_own {
            let outgoing = &mut self.replica_mut().outgoing;
            outgoing.unapplied_bytes = outgoing.unapplied_bytes.saturating_sub(batch_bytes);
        }
    }

    /// Applies an item that is no request. Returns the connection whose handshake may now go on.
    pub fn apply_item(
        &mut self,
        applying: &Applying,
        item: &Item<'_>,
        effects: &mut impl Effects,
    ) -> Option<ConnectionId> {
        let now = applying.now;
        self.in_epoch(|state| match *item {
            Item::Handshake { session, timeout_ms, is_new } => {
                state.apply_handshake(applying, (session, timeout_ms), is_new, effects);
            }
            Item::Expire(session) if state.database().session(session).is_some() => {
                state.replica_mut().owners.remove(&session);
                state.commit_expiry(session, now, effects);
            }
            Item::Reap => drop(state.reap(now, effects)),
            _ => {}
        });
        self.count_applied(applying)?.1
    }

    /// Returns the outcome, and the call that has been answered if there is one.
    pub fn apply_request<'a>(
        &mut self,
        applying: &Applying,
        (caller, xid): (&Caller, i32),
        (op, request): (OpCode, Option<&'a Request<'_>>),
        effects: &mut impl Effects,
    ) -> (Outcome<'a>, Option<Call>) {
        let call = self.count_applied(applying).and_then(|(number, _)| {
            let client = self.members[OWN.0].clients.get_mut(caller.session)?;
            client.proposals.pop_front_if(|oldest| *oldest == number)?;
            Some(Call { member: OWN, connection: client.connection, session: caller.session, xid })
        });
        let outcome = match request {
            Some(Request::Sync { path }) => self.apply_sync(call, path.as_deref(), effects),
            _ => self.in_epoch(|state| {
                state.apply_write(applying, (caller, xid, call), (op, request), effects)
            }),
        };
        (outcome, call)
    }

    fn apply_sync(
        &mut self,
        call: Option<Call>,
        path: Option<&str>,
        effects: &mut impl Effects,
    ) -> Outcome<'static> {
        let member = self.member(OWN);
        match call {
            Some(call)
                if member.role == Role::Leader && self.has_moved_from(member.id, call.session) =>
            {
                self.close_moved(call, effects);
                ErrorCode::SESSION_MOVED
            }
            Some(call) => {
                self.answer(call, Ok(Response::Path { path: path.map(Cow::Borrowed) }), effects)
            }
            None => ErrorCode::OK,
        }
        .into()
    }

    fn apply_write<'a>(
        &mut self,
        applying: &Applying,
        (caller, xid, mut call): (&Caller, i32, Option<Call>),
        (op, request): (OpCode, Option<&'a Request<'_>>),
        effects: &mut impl Effects,
    ) -> Outcome<'a> {
        let (session, now) = (caller.session, applying.now);
        let is_global = self.database().session(session).is_some();
        let mut reconfigured = None;
        let change = match request {
            _ if op == OpCode::CLOSE_SESSION && is_global => {
                self.replica_mut().owners.remove(&session);
                if let Some(call) = call {
                    return self.close_session(call, now, effects);
                }
                self.disconnect_ending(session, None, effects);
                self.closing(session)
            }
            _ if op == OpCode::CLOSE_SESSION => return ErrorCode::SESSION_EXPIRED.into(),
            _ if !is_global && caller.local.is_none() => Change::Failed(ErrorCode::SESSION_EXPIRED),
            _ if self.has_moved_from(applying.origin, session) => {
                call.take().into_iter().for_each(|call| self.close_moved(call, effects));
                Change::Failed(ErrorCode::SESSION_MOVED)
            }
            None => Change::Failed(ErrorCode::MARSHALLING_ERROR),
            Some(request @ Request::Reconfig { .. }) if self.settings.reconfig_enabled => {
                let planned = self.plan_stamped_reconfig(&applying.stamp, caller, request);
                let change = config_change(&planned);
                reconfigured = planned.ok();
                change
            }
            Some(request) => {
                let writer = caller.local.map(|(timeout_ms, is_on_leader)| LocalWriter {
                    member: OWN,
                    is_on_leader,
                    timeout_ms,
                });
                if let Some(writer) = writer {
                    self.upgrade_for(request, (session, writer), now, effects);
                }
                self.plan(request, (session, writer), &caller.identities)
            }
        };
        if let Some(membership) = reconfigured {
            self.the_ensemble_mut().set_membership(membership);
        }
        match (call, request) {
            (Some(call), Some(request)) => self.commit_planned(call, request, change, now, effects),
            (Some(call), None) => self.commit_write(call, op, change, now, effects),
            (None, _) => outcome_of(self.commit((session, xid), change, now, effects, |_, _| {})),
        }
    }

    /// Until the first reconfig, each member has the lines of its own settings.
    fn plan_stamped_reconfig(
        &self,
        stamp: &Stamp,
        caller: &Caller,
        request: &Request<'_>,
    ) -> Result<Membership, ErrorCode> {
        let (stamped, in_touch) = stamp.members.as_ref().ok_or(ErrorCode::MARSHALLING_ERROR)?;
        let own = &self.the_ensemble().membership;
        let present = if own.is_from_reconfig() { own } else { stamped };
        let next = self.plan_members(present, in_touch, &caller.identities, request)?;
        // A snapshot keeps the text, so that must stand for the very same members.
        let text = next.to_string();
        let next = Membership::parse(&text).filter(|read| read.to_string() == text);
        let next = next.ok_or(ErrorCode::BAD_ARGUMENTS)?;
        // Real members know no groups, and need a majority.
        let voting = in_touch.iter().filter(|id| next.is_voter(**id)).count();
        (voting > next.voter_count() / 2).then_some(next).ok_or(ErrorCode::NEW_CONFIG_NO_QUORUM)
    }

    fn apply_handshake(
        &mut self,
        applying: &Applying,
        (session, timeout_ms): (SessionId, i32),
        is_new: bool,
        effects: &mut impl Effects,
    ) {
        let now = applying.now;
        if is_new {
            self.commit((session, 0), Change::OpenSession { timeout_ms }, now, effects, |_, _| {});
        }
        let Some(stored) = self.leader.database.sessions.get_mut(&session) else { return };
        stored.timeout_ms = timeout_ms;
        self.replica_mut().owners.insert(session, applying.origin);
        // A follower tracks its own sessions, to tell the leader of them.
        if applying.is_own || self.member(OWN).role == Role::Leader {
            self.leader.tracker.track(session, timeout_ms, None, now);
        }
    }

    /// Runs what may commit a transaction, which takes its zxid from the present epoch.
    fn in_epoch<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.leader.database.zxid = self.zxid().max(self.epoch_start());
        self.replica_mut().is_applying = true;
        let result = work(self);
        self.replica_mut().is_applying = false;
        self.show_zxid();
        result
    }

    /// If the next item is this member's own: its number, and the connection whose handshake it is.
    fn count_applied(&mut self, applying: &Applying) -> Option<(u64, Option<ConnectionId>)> {
        let outgoing = &mut self.replica_mut().outgoing;
        let handshake = outgoing.unapplied.pop_front_if(|_| applying.is_own)?;
        outgoing.applied += 1;
        Some((outgoing.applied, handshake))
    }
}

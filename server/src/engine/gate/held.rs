//! The requests, replies and events that rules hold or delay. A delay is a hold with a deadline.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use zoolet_protocol::{ErrorCode, OpCode, SessionId};
use zoolet_state::{ConnectionId, Event, Identities, MemberIndex, Now};
use zoolet_trace::hex;

use crate::engine::connections::OwnedFrame;
use crate::faults::{Treatment, Verdict};

/// Past either limit, a message that is to be held or delayed is lost with its connection.
const ITEMS_MAX: usize = 10_000;
const BYTES_MAX: usize = 256 << 20;

/// Stands for the rule of what the explorer holds.
pub(crate) const NO_RULE: u64 = 0;

/// Something that a `hold` or `delay` rule has parked. All that follows it in the same
/// direction on its connection waits too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Held {
    /// What it takes to release or drop it.
    pub id: u64,
    /// The rule that parked it.
    pub rule: u64,
    /// Which way it was going.
    pub kind: HeldKind,
    /// Whose it is. Zero for the handshake of a new session.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub session: SessionId,
    /// An operation such as `create`, or `connect`, or for an event its type.
    pub op: String,
    /// The node that it concerns.
    pub path: Option<String>,
    /// Whether it goes on by itself when its time is up.
    pub delayed: bool,
}

/// Which way a held item was going.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HeldKind {
    /// It has not been applied.
    Request,
    /// Its request has been applied.
    Reply,
    /// A watch has fired.
    Event,
}

#[derive(Debug)]
pub(in crate::engine) struct HeldItem {
    pub listed: Held,
    /// A request outlives its connection: the server has it, whether the client waits or not.
    pub connection: Option<ConnectionId>,
    /// A reply or an event is in its outbox instead.
    pub request: Option<HeldRequest>,
    pub reply: Option<HeldReply>,
    due_ms: Option<i64>,
}

/// What the journal is to say of a reply when it is released.
#[derive(Debug)]
pub(in crate::engine) struct HeldReply {
    pub result: ErrorCode,
    /// With its sequence number.
    pub created: Option<String>,
}

#[derive(Debug)]
pub(in crate::engine) struct HeldRequest {
    pub frame: OwnedFrame,
    pub op: OpCode,
    pub member: MemberIndex,
    /// `None` for a handshake.
    pub caller: Option<Identities>,
    /// Its session has resumed on another member, and did not wait for it.
    pub is_overtaken: bool,
}

impl HeldItem {
    fn bytes(&self) -> usize {
        let path_bytes = self.listed.path.as_ref().map_or(0, String::len);
        let created = self.reply.as_ref().and_then(|reply| reply.created.as_ref());
        path_bytes
            + created.map_or(0, String::len)
            + self.request.as_ref().map_or(0, |request| request.frame.body.len())
    }
}

#[derive(Debug, Default)]
pub(in crate::engine) struct HeldItems {
    items: BTreeMap<u64, HeldItem>,
    deadlines: BTreeSet<(i64, u64)>,
    last_id: u64,
    bytes: usize,
}

impl HeldItems {
    pub fn has_room(&self) -> bool {
        self.items.len() < ITEMS_MAX && self.bytes < BYTES_MAX
    }

    /// Returns the item's id.
    pub fn insert(
        &mut self,
        (connection, session): (ConnectionId, SessionId),
        (kind, op, path): (HeldKind, String, Option<&str>),
        request: Option<HeldRequest>,
        verdict: &Verdict,
        now: Now,
    ) -> u64 {
        self.last_id += 1;
        let (id, rule) = (self.last_id, verdict.fault.rule.unwrap_or(NO_RULE));
        let due_ms = match verdict.treatment {
            Treatment::Hold { delay_ms, .. } => delay_ms.map(|ms| now.steady_ms.saturating_add(ms)),
            _ => None,
        };
        let (path, delayed) = (path.map(String::from), due_ms.is_some());
        let listed = Held { id, rule, kind, session, op, path, delayed };
        let item = HeldItem { listed, connection: Some(connection), request, reply: None, due_ms };
        self.bytes += item.bytes();
        self.deadlines.extend(due_ms.map(|due_ms| (due_ms, id)));
        self.items.insert(id, item);
        id
    }

    /// The item is gone if its request has closed the connection.
    pub fn note_reply(&mut self, id: u64, result: ErrorCode, created: Option<&str>) {
        if let Some(item) = self.items.get_mut(&id) {
            item.reply = Some(HeldReply { result, created: created.map(String::from) });
            self.bytes += created.map_or(0, str::len);
        }
    }

    pub fn hold_event(
        &mut self,
        to: ConnectionId,
        event: &Event<'_>,
        verdict: &Verdict,
        now: Now,
    ) -> u64 {
        let what = (HeldKind::Event, event.kind.to_string(), Some(event.path));
        self.insert((to, event.session), what, None, verdict, now)
    }

    pub fn remove(&mut self, id: u64) -> Option<HeldItem> {
        let item = self.items.remove(&id)?;
        self.bytes -= item.bytes();
        if let Some(due_ms) = item.due_ms {
            self.deadlines.remove(&(due_ms, id));
        }
        Some(item)
    }

    /// Oldest first.
    pub fn ids(&self, wanted: impl Fn(&HeldItem) -> bool) -> Vec<u64> {
        self.items.values().filter(|item| wanted(item)).map(|item| item.listed.id).collect()
    }

    /// Marks the requests that the session has left on connections that are still open.
    pub fn note_resumed(&mut self, session: SessionId) {
        let is_left =
            |item: &&mut HeldItem| item.listed.session == session && item.connection.is_some();
        let requests = self.items.values_mut().filter(is_left).filter_map(|it| it.request.as_mut());
        requests.for_each(|request| request.is_overtaken = true);
    }

    /// The delay that ends next, and when.
    pub fn next_deadline(&self) -> Option<(i64, u64)> {
        self.deadlines.first().copied()
    }

    pub fn clear(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }

    /// Oldest first.
    pub fn listed(&self) -> impl ExactSizeIterator<Item = &Held> {
        self.items.values().map(|item| &item.listed)
    }

    #[inline]
    pub fn next_deadline_ms(&self) -> Option<i64> {
        self.next_deadline().map(|(due_ms, _)| due_ms)
    }

    /// All that is held for the connection is lost, but for the request of a session.
    pub fn note_connection_lost(&mut self, id: ConnectionId) {
        let has_caller =
            |item: &HeldItem| item.request.as_ref().is_some_and(|it| it.caller.is_some());
        self.remove_all(|item| item.connection == Some(id) && !has_caller(item));
        for item in self.items.values_mut() {
            item.connection.take_if(|own| *own == id);
        }
    }

    /// Loses the held requests of the members that have gone down, after their connections.
    pub fn lose_requests(&mut self, is_down: impl Fn(MemberIndex) -> bool) {
        self.remove_all(|item| {
            item.connection.is_none() && item.request.as_ref().is_some_and(|it| is_down(it.member))
        });
    }

    fn remove_all(&mut self, wanted: impl Fn(&HeldItem) -> bool) {
        self.ids(wanted).into_iter().for_each(|id| drop(self.remove(id)));
    }
}

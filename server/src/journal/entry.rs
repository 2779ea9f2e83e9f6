//! An entry of the journal: as it is kept, and as it is shown.

use std::fmt;

use serde::Serialize;
use zoolet_protocol::{ErrorCode, EventType, OpCode, SessionId, Zxid};

use crate::faults::FaultAction;
use crate::hex;
use crate::release::Release;

/// A request, a watch event, or a change in a session's state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JournalEntry {
    /// Counts up from 1, also across a reset.
    pub seq: u64,
    /// In milliseconds since 1970, by the server's clock.
    pub time_ms: i64,
    /// The session that it concerns. Zero for an edit through the controls.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub session: SessionId,
    /// An operation such as `create`, or `connect`, `disconnect`, `expire`, `event`, or `reply` for
    /// one that was held and has been released. A multi is followed by each of its operations.
    /// `dropped` stands for older entries that are gone, and its result counts them.
    pub op: String,
    /// The node that it concerns. One that was created has its sequence number.
    pub path: Option<String>,
    /// `Ok`, an error such as `NoNode`, a fault such as `drop-reply`, or an event's type.
    pub result: String,
    /// The server's zxid afterwards.
    #[serde(serialize_with = "hex::serialize")]
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub zxid: Zxid,
    /// What the result would be without the fault, if the request was applied or the watch fired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_result: Option<String>,
    /// The fault rule that fired on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<u64>,
    /// In an ensemble, the member that the client was connected to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<u8>,
    /// The first ZooKeeper release that serves the request, if the emulated one does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "http", schema(value_type = Option<String>))]
    pub needs: Option<Release>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub session: SessionId,
    pub kind: EntryKind,
    pub zxid: Zxid,
    /// `None` if a fault came first.
    pub result: Option<EntryResult>,
    /// With the id of its rule.
    pub fault: Option<(FaultAction, Option<u64>)>,
    pub member: Option<u8>,
    pub needs: Option<Release>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    Request(OpCode),
    Connect,
    Disconnect,
    Expire,
    Event,
    Reply,
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryResult {
    Code(ErrorCode),
    Event(EventType),
}

impl Entry {
    /// With the result `Ok`.
    #[inline]
    pub fn new(session: SessionId, kind: EntryKind, zxid: Zxid) -> Self {
        let result = Some(EntryResult::Code(ErrorCode::OK));
        Self { session, kind, zxid, result, fault: None, member: None, needs: None }
    }

    /// The fault that stands in the place of the result. An injected error is a result itself.
    pub(super) fn shown_fault(&self) -> Option<FaultAction> {
        self.fault.map(|(action, _)| action).filter(|action| *action != FaultAction::Error)
    }

    pub(super) fn describe(&self, seq: u64, time_ms: i64, path: Option<String>) -> JournalEntry {
        let own_result = self.result.map(|result| result.to_string());
        let (result, applied_result) = match self.shown_fault() {
            Some(action) => (action.name(), own_result),
            None => (own_result.unwrap_or_default(), None),
        };
        let (Self { session, zxid, member, needs, .. }, op) = (*self, self.kind.to_string());
        let rule = self.fault.and_then(|(_, rule)| rule);
        JournalEntry {
            seq,
            time_ms,
            session,
            op,
            path,
            result,
            zxid,
            applied_result,
            rule,
            member,
            needs,
        }
    }
}

impl EntryKind {
    pub(super) const ALL_BUT_REQUESTS: [Self; 5] =
        [Self::Connect, Self::Disconnect, Self::Expire, Self::Event, Self::Reply];
}

impl fmt::Display for EntryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Request(op) => return op.fmt(f),
            Self::Connect => "connect",
            Self::Disconnect => "disconnect",
            Self::Expire => "expire",
            Self::Event => "event",
            Self::Reply => "reply",
            Self::Dropped => "dropped",
        })
    }
}

impl fmt::Display for EntryResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => code.fmt(f),
            Self::Event(kind) => kind.fmt(f),
        }
    }
}

//! The two tables in which Apache keeps watches.

use foldhash::HashMap;
use zoolet_protocol::{EventType, SessionId};

use super::kind::WatchKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    Data,
    Child,
}

/// For each lasting watch that is left in one table, the table that it has lost.
pub(crate) type LostPlaces = HashMap<SessionId, HashMap<Box<str>, Table>>;

impl Table {
    pub const BOTH: &[Self] = &[Self::Child, Self::Data];

    /// Where a new watch of this kind goes.
    pub(crate) fn of_kind(kind: WatchKind) -> &'static [Self] {
        match kind {
            WatchKind::Data => &[Self::Data],
            WatchKind::Child => &[Self::Child],
            WatchKind::Persistent | WatchKind::Recursive => Self::BOTH,
        }
    }

    pub(crate) fn of_event(event: EventType) -> &'static [Self] {
        match event {
            EventType::NODE_CHILDREN_CHANGED => &[Self::Child],
            EventType::NODE_DELETED => Self::BOTH,
            _ => &[Self::Data],
        }
    }
}

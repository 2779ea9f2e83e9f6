//! Watches as the releases with [`OneWatchPerTable`](crate::release::Behaviour::OneWatchPerTable)
//! keep them.
//!
//! They have a table of data watches and one of child watches, and a session has one place in each
//! for a path. A persistent or recursive watch takes both. It can lose one and live on in the other.

use zoolet_protocol::{EventType, SessionId};

use super::Watches;
use super::kind::{ALL_KINDS, WatchKind};
use super::table::Table;

impl Watches {
    /// Adds a watch in the place of those that the session has on the path.
    pub(crate) fn replace(&mut self, session: SessionId, path: &str, kind: WatchKind) {
        for table in Table::of_kind(kind) {
            self.remove_from(*table, session, path);
        }
        self.add(session, path, kind);
    }

    /// Returns whether the session had a watch there.
    pub(crate) fn remove_from(&mut self, table: Table, session: SessionId, path: &str) -> bool {
        let is_there = |kind: &WatchKind| {
            self.has(session, path, &[*kind]) && self.is_in(table, (session, path, *kind))
        };
        let Some(kind) = ALL_KINDS.into_iter().find(is_there) else { return false };
        if Table::of_kind(kind) == Table::BOTH {
            let lost = self.lost_places.entry(session).or_default();
            if lost.remove(path).is_none() {
                lost.insert(path.into(), table);
                return true;
            }
        }
        self.remove(session, path, &[kind]);
        true
    }

    /// Whether any session has a watch on `path` in `table`.
    pub(crate) fn has_any_in(&self, table: Table, path: &str) -> bool {
        self.over(path).any(|watch| watch.1 == path && self.is_in(table, watch))
    }

    /// As [`Watches::fire`]. A recursive watch tells of a node below it only if its session
    /// `may_read` the node: that 3.6 and 3.7 give away the names of all is a security hole.
    pub(crate) fn fire_by_table(
        &mut self,
        path: &str,
        event: EventType,
        may_read: impl Fn(SessionId) -> bool,
    ) -> Vec<SessionId> {
        let hears = |&watch: &(SessionId, &str, WatchKind)| {
            let (session, watched, kind) = watch;
            (kind != WatchKind::Recursive || event != EventType::NODE_CHILDREN_CHANGED)
                && Table::of_event(event).iter().any(|table| self.is_in(*table, watch))
                && (watched == path || may_read(session))
        };
        let mut told: Vec<_> = self.over(path).filter(hears).map(|(session, ..)| session).collect();
        told.sort_unstable();
        told.dedup();
        // The same one-shot watches are spent as in any release.
        self.fire(path, event);
        told
    }

    fn is_in(&self, table: Table, (session, path, kind): (SessionId, &str, WatchKind)) -> bool {
        match Table::of_kind(kind) {
            [only] => *only == table,
            _ => self.lost_places.get(&session).and_then(|lost| lost.get(path)) != Some(&table),
        }
    }
}

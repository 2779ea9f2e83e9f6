//! Who watches and owns what, counted as Apache counts it.

use std::collections::{BTreeMap, BTreeSet};

use zoolet_protocol::SessionId;
use zoolet_state::{Session, WatchKind};

use crate::engine::Report;

/// Each with its deadline, as [`Report::sessions`] gives them.
type Sessions = BTreeMap<SessionId, (Session, i64)>;

/// Sorted, so that two listings can be compared.
pub(super) type Groups<K, V> = BTreeMap<K, BTreeSet<V>>;

pub(super) fn group<K: Ord, V: Ord>(pairs: impl Iterator<Item = (K, V)>) -> Groups<K, V> {
    let mut groups = Groups::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().insert(value);
    }
    groups
}

/// Apache lists its table of data watches, which has all kinds but the one-shot child watch.
fn listed_watches(report: Report<'_>) -> impl Iterator<Item = (i64, String)> {
    report.watching_sessions().into_iter().flat_map(move |id| {
        let listed = report.watches_of(id).filter(|(_, kind)| *kind != WatchKind::Child);
        listed.map(move |(path, _)| (id.0, String::from(&*path)))
    })
}

pub(super) fn watches_by_session(report: Report<'_>) -> Groups<i64, String> {
    group(listed_watches(report))
}

pub(super) fn watches_by_path(report: Report<'_>) -> Groups<String, i64> {
    group(listed_watches(report).map(|(session, path)| (path, session)))
}

pub(super) fn ephemerals(sessions: &Sessions) -> Groups<i64, &str> {
    group(
        sessions.iter().flat_map(|(id, (session, _))| {
            session.ephemerals().into_iter().map(|path| (id.0, path))
        }),
    )
}

/// The sessions by their deadlines, in milliseconds since 1970.
pub(super) fn expiries(sessions: &Sessions) -> Groups<i64, i64> {
    group(sessions.iter().map(|(id, (_, deadline_ms))| (*deadline_ms, id.0)))
}

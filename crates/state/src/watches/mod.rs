//! Who watches what. Watches belong to a session's present connection, and end with it.

mod by_table;
mod kind;
mod table;

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::{EventType, SessionId};

pub use self::kind::WatchKind;
pub(crate) use self::kind::{ALL_KINDS, Trigger};
use self::table::LostPlaces;
pub(crate) use self::table::Table;
use crate::tree::ancestors;

use self::WatchKind::{Child, Data, Persistent, Recursive};

/// Roughly what a watched path takes besides its text.
const WATCH_BYTES: usize = 200;

/// A set of kinds, one bit each.
type Kinds = u8;

fn bits(kinds: &[WatchKind]) -> Kinds {
    kinds.iter().fold(0, |bits, kind| bits | *kind as Kinds)
}

/// The one-shot and the lasting kinds that an event on their own path fires.
#[inline]
fn kinds_met_by(event: EventType) -> (&'static [WatchKind], &'static [WatchKind]) {
    match event {
        EventType::NODE_CHILDREN_CHANGED => (&[Child], &[Persistent]),
        EventType::NODE_DELETED => (&[Data, Child], &[Persistent, Recursive]),
        _ => (&[Data], &[Persistent, Recursive]),
    }
}

fn each_kind(kinds: Kinds) -> impl Iterator<Item = WatchKind> {
    ALL_KINDS.into_iter().filter(move |kind| kinds & *kind as Kinds != 0)
}

/// Apache has a table of data watches and one of child watches. A persistent watch is in both, and
/// a session is in each once for a path, however many kinds of watch it has there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WatchCounts {
    pub child_watches: usize,
    pub data_watches: usize,
    /// How many paths and sessions have a data watch.
    pub data_paths: usize,
    pub data_sessions: usize,
}

/// The watchers of one path, sorted, so that an event reaches them in one order in every run.
#[derive(Debug, Default)]
struct PathWatchers {
    sessions: Vec<(SessionId, Kinds)>,
    data_watches: usize,
}

#[derive(Debug, Default)]
struct SessionWatches {
    /// Sorted, so that a long list can be read in slices.
    paths: BTreeSet<Arc<str>>,
    bytes: usize,
    count: usize,
    data_watches: usize,
}

/// All that is worked out from the watchers of each path.
#[derive(Debug, Default)]
struct Index {
    by_session: HashMap<SessionId, SessionWatches>,
    /// Apart from the rest, so that a change need not look at the other watchers of its ancestors.
    recursive: HashMap<Arc<str>, BTreeSet<SessionId>>,
    counts: WatchCounts,
}

#[derive(Debug, Default)]
pub struct Watches {
    by_path: HashMap<Arc<str>, PathWatchers>,
    index: Index,
    pub(crate) lost_places: LostPlaces,
}

impl Watches {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub(crate) fn add(&mut self, session: SessionId, path: &str, kind: WatchKind) {
        let path =
            self.by_path.get_key_value(path).map_or_else(|| path.into(), |(key, _)| key.clone());
        let PathWatchers { sessions, data_watches } = self.by_path.entry(path.clone()).or_default();
        let place =
            sessions.binary_search_by_key(&session, |(id, _)| *id).unwrap_or_else(|place| {
                // Most paths have one watcher.
                sessions.reserve_exact(usize::from(sessions.is_empty()));
                sessions.insert(place, (session, 0));
                place
            });
        let old = sessions[place].1;
        sessions[place].1 |= kind as Kinds;
        if kind == Recursive {
            self.index.recursive.entry(path.clone()).or_default().insert(session);
        }
        if old == 0 {
            let own = self.index.by_session.entry(session).or_default();
            own.bytes += path.len() + WATCH_BYTES;
            own.paths.insert(path.clone());
        }
        self.index.update(session, &path, (old, sessions[place].1), data_watches);
    }

    pub(crate) fn has(&self, session: SessionId, path: &str, kinds: &[WatchKind]) -> bool {
        self.kinds(session, path) & bits(kinds) != 0
    }

    pub(crate) fn remove(&mut self, session: SessionId, path: &str, kinds: &[WatchKind]) {
        let Some(PathWatchers { sessions, data_watches }) = self.by_path.get_mut(path) else {
            return;
        };
        let Ok(place) = sessions.binary_search_by_key(&session, |(id, _)| *id) else { return };
        let old = sessions[place].1;
        sessions[place].1 &= !bits(kinds);
        self.index.update(session, path, (old, sessions[place].1), data_watches);
        if sessions[place].1 == 0 {
            sessions.remove(place);
        }
        if sessions.is_empty() {
            self.by_path.remove(path);
        }
    }

    pub(crate) fn remove_session(&mut self, session: SessionId) {
        self.lost_places.remove(&session);
        let Some(own) = self.index.by_session.get_mut(&session) else { return };
        for path in std::mem::take(&mut own.paths) {
            self.remove(session, &path, &ALL_KINDS);
        }
        let left = self.index.by_session.remove(&session);
        assert!(left.is_some_and(|left| left.count == 0), "the index lists all of its watches");
    }

    /// Uses up the one-shot watches that the event meets, and names each session to tell once.
    #[inline]
    pub(crate) fn fire(&mut self, path: &str, event: EventType) -> Vec<SessionId> {
        let (one_shot, lasting) = kinds_met_by(event);
        let (one_shot, lasting) = (bits(one_shot), bits(lasting));
        let mut told = Vec::new();
        if let Some(PathWatchers { sessions, data_watches }) = self.by_path.get_mut(path) {
            sessions.retain_mut(|(session, kinds)| {
                if *kinds & (one_shot | lasting) != 0 {
                    told.push(*session);
                }
                self.index.update(*session, path, (*kinds, *kinds & !one_shot), data_watches);
                *kinds &= !one_shot;
                *kinds != 0
            });
            if sessions.is_empty() {
                self.by_path.remove(path);
            }
        }
        let recursive = &self.index.recursive;
        if event != EventType::NODE_CHILDREN_CHANGED && !recursive.is_empty() {
            told.extend(ancestors(path).filter_map(|above| recursive.get(above)).flatten());
            told.sort_unstable();
            told.dedup();
        }
        told
    }

    /// As [`Watches::fire`], for one session alone. Returns whether to tell it.
    pub(crate) fn fire_for(&mut self, session: SessionId, path: &str, event: EventType) -> bool {
        let (one_shot, lasting) = kinds_met_by(event);
        let is_told = self.over(path).any(|(id, _, kind)| {
            id == session && (one_shot.contains(&kind) || lasting.contains(&kind))
        });
        self.remove(session, path, one_shot);
        is_told
    }

    /// An estimate of the memory that the session's watches take.
    pub(crate) fn bytes_of(&self, session: SessionId) -> usize {
        self.index.by_session.get(&session).map_or(0, |own| own.bytes)
    }

    pub fn counts(&self) -> WatchCounts {
        self.index.counts
    }

    pub fn count_of(&self, session: SessionId) -> usize {
        self.index.by_session.get(&session).map_or(0, |own| own.count)
    }

    /// Those that have a watch, in no particular order.
    pub fn sessions(&self) -> Vec<SessionId> {
        self.index.by_session.iter().filter(|(_, own)| own.count > 0).map(|(id, _)| *id).collect()
    }

    /// The session's watches on its first `paths_max` paths after `after`, sorted.
    pub fn slice_of(
        &self,
        session: SessionId,
        after: Option<&str>,
        paths_max: usize,
    ) -> Vec<(Arc<str>, WatchKind)> {
        let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        let own = self.index.by_session.get(&session).into_iter();
        let paths = own.flat_map(|own| own.paths.range::<str, _>(range)).take(paths_max);
        let watches = paths
            .flat_map(|path| each_kind(self.kinds(session, path)).map(|kind| (path.clone(), kind)));
        watches.collect()
    }

    /// The watches on `path`, and the recursive ones above it.
    pub fn over<'a>(
        &'a self,
        path: &'a str,
    ) -> impl Iterator<Item = (SessionId, &'a str, WatchKind)> {
        let own = self.by_path.get(path).into_iter().flat_map(|watchers| &watchers.sessions);
        let own =
            own.flat_map(move |&(id, kinds)| each_kind(kinds).map(move |kind| (id, path, kind)));
        own.chain(ancestors(path).flat_map(|above| {
            let sessions = self.index.recursive.get(above).into_iter().flatten();
            sessions.map(move |session| (*session, above, Recursive))
        }))
    }

    fn kinds(&self, session: SessionId, path: &str) -> Kinds {
        let Some(PathWatchers { sessions, .. }) = self.by_path.get(path) else { return 0 };
        sessions.binary_search_by_key(&session, |(id, _)| *id).map_or(0, |place| sessions[place].1)
    }
}

impl Index {
    /// Follows a change in the kinds of watch that a session has on a path.
    fn update(
        &mut self,
        session: SessionId,
        path: &str,
        (old, new): (Kinds, Kinds),
        data_watches_of_path: &mut usize,
    ) {
        if old == new {
            return;
        }
        let own = self.by_session.get_mut(&session).expect("a watcher is in the index");
        own.count = own.count + new.count_ones() as usize - old.count_ones() as usize;
        if new == 0 {
            own.paths.remove(path);
            own.bytes -= path.len() + WATCH_BYTES;
        }
        let change = |table: &[WatchKind]| {
            isize::from(new & bits(table) != 0) - isize::from(old & bits(table) != 0)
        };
        let (counts, data) = (&mut self.counts, change(&[Data, Persistent, Recursive]));
        add(&mut counts.child_watches, change(&[Child, Persistent]));
        add(&mut counts.data_watches, data);
        add(&mut counts.data_paths, add(data_watches_of_path, data));
        add(&mut counts.data_sessions, add(&mut own.data_watches, data));
        if change(&[Recursive]) < 0
            && let Some(sessions) = self.recursive.get_mut(path)
            && sessions.remove(&session)
            && sessions.is_empty()
        {
            self.recursive.remove(path);
        }
    }
}

/// Returns 1 if `count` has left zero, and -1 if it has reached it.
fn add(count: &mut usize, change: isize) -> isize {
    let was_positive = *count > 0;
    *count = count.checked_add_signed(change).expect("no more watches go than there are");
    isize::from(*count > 0) - isize::from(was_positive)
}

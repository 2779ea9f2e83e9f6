//! The watches that a session has set, so that it can set them again on a new connection.

use std::collections::BTreeSet;

use zoolet_protocol::{ErrorCode, EventType, Request, WatchMode, WatcherType, Zxid};

/// Keeps a request that sets watches again well under the server's limit on a frame.
const WATCHES_PER_REQUEST: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Children,
    Data,
    /// On a node that does not exist yet.
    Creation,
    Persistent,
    Recursive,
}

/// The watch that a request asks for.
pub struct Wanted {
    kind: Kind,
    path: String,
    even_if_missing: bool,
}

impl Wanted {
    pub fn by(request: &Request<'_>) -> Option<Self> {
        let kind = match request {
            Request::GetData { watch: true, .. } | Request::Exists { watch: true, .. } => {
                Kind::Data
            }
            Request::GetChildren { watch: true, .. }
            | Request::GetChildren2 { watch: true, .. } => Kind::Children,
            Request::AddWatch { mode: WatchMode::RECURSIVE, .. } => Kind::Recursive,
            Request::AddWatch { .. } => Kind::Persistent,
            _ => return None,
        };
        let even_if_missing = matches!(request, Request::Exists { .. });
        Some(Self { kind, path: request.path()?.to_owned(), even_if_missing })
    }
}

/// By the server's paths.
#[derive(Default)]
pub struct Watches(BTreeSet<(Kind, String)>);

impl Watches {
    pub fn answered(&mut self, wanted: Wanted, error: ErrorCode) {
        match error {
            ErrorCode::OK => self.0.insert((wanted.kind, wanted.path)),
            ErrorCode::NO_NODE if wanted.even_if_missing => {
                self.0.insert((Kind::Creation, wanted.path))
            }
            _ => false,
        };
    }

    pub fn fired(&mut self, event: EventType, path: &str) {
        let spent: &[Kind] = match event {
            EventType::NODE_CHILDREN_CHANGED => &[Kind::Children],
            EventType::NODE_DELETED => &[Kind::Children, Kind::Data, Kind::Creation],
            _ => &[Kind::Data, Kind::Creation],
        };
        for kind in spent {
            self.0.remove(&(*kind, path.to_owned()));
        }
    }

    /// Returns the names of the events that tell of what was removed.
    pub fn remove(&mut self, path: &str, which: WatcherType) -> Vec<&'static str> {
        let mut events = Vec::new();
        for (kind, watcher_type, event) in [
            (Kind::Children, WatcherType::CHILDREN, "ChildWatchRemoved"),
            (Kind::Data, WatcherType::DATA, "DataWatchRemoved"),
            (Kind::Creation, WatcherType::DATA, "DataWatchRemoved"),
            (Kind::Persistent, WatcherType::PERSISTENT, "PersistentWatchRemoved"),
            (Kind::Recursive, WatcherType::RECURSIVE, "PersistentWatchRemoved"),
        ] {
            let is_meant = which == watcher_type || which == WatcherType::ANY;
            if is_meant && self.0.remove(&(kind, path.to_owned())) {
                events.push(event);
            }
        }
        events.dedup();
        events
    }

    /// The requests that set them all, and fire those whose node has changed after `since`.
    pub fn renewals(&self, since: Zxid) -> Vec<Request<'_>> {
        let all: Vec<_> = self.0.iter().collect();
        let requests = all.chunks(WATCHES_PER_REQUEST).map(|batch| {
            let paths = |wanted: Kind| {
                let of_kind = batch.iter().filter(|(kind, _)| *kind == wanted);
                Some(of_kind.map(|watch| Some(watch.1.clone().into())).collect())
            };
            let [data, exist, child, persistent, recursive] =
                [Kind::Data, Kind::Creation, Kind::Children, Kind::Persistent, Kind::Recursive]
                    .map(paths);
            // Servers before 3.6 know only the first form.
            match batch.iter().all(|(kind, _)| *kind < Kind::Persistent) {
                true => Request::SetWatches { since, data, exist, child },
                false => Request::SetWatches2 { since, data, exist, child, persistent, recursive },
            }
        });
        requests.collect()
    }
}

//! The requests that are about watches alone.

use zoolet_protocol::{
    ErrorCode, EventType, List, Perms, Request, Response, Str, WatchMode, WatcherType, Zxid,
};

use crate::call::{Call, required};
use crate::effects::{Effects, Event};
use crate::release::{Behaviour, Release};
use crate::state::State;
use crate::tree::Node;
use crate::watches::{ALL_KINDS, Table, WatchKind, Watches};

/// Apache takes a lasting watch on the null path. It is kept under a name that no node can have.
const NULL_PATH: &str = "(null)";

/// The lists of setWatches, in wire order.
#[derive(Clone, Copy)]
enum Restored {
    Data,
    Exist,
    Child,
    Persistent,
    Recursive,
}

impl Restored {
    fn kind(self) -> WatchKind {
        match self {
            Self::Data | Self::Exist => WatchKind::Data,
            Self::Child => WatchKind::Child,
            Self::Persistent => WatchKind::Persistent,
            Self::Recursive => WatchKind::Recursive,
        }
    }

    /// The event that the client missed. Those of the lasting kinds are never made up for.
    fn missed(self, node: Option<&Node>, since: Zxid) -> Option<EventType> {
        match (self, node.map(|node| node.stored())) {
            (Self::Data | Self::Child, None) => Some(EventType::NODE_DELETED),
            (Self::Exist, Some(_)) => Some(EventType::NODE_CREATED),
            (Self::Data, Some(stat)) if stat.mzxid > since => Some(EventType::NODE_DATA_CHANGED),
            (Self::Child, Some(stat)) if stat.pzxid > since => {
                Some(EventType::NODE_CHILDREN_CHANGED)
            }
            _ => None,
        }
    }
}

impl State {
    pub(crate) fn manage_watches(
        &mut self,
        call: Call,
        request: &Request<'_>,
        effects: &mut impl Effects,
    ) -> Result<Response<'static>, ErrorCode> {
        match request {
            Request::AddWatch { path, mode } => {
                let kind = match *mode {
                    WatchMode::PERSISTENT => WatchKind::Persistent,
                    WatchMode::RECURSIVE => WatchKind::Recursive,
                    _ => return Err(ErrorCode::MARSHALLING_ERROR),
                };
                self.check_watch_room(call)?;
                self.add_watch(call, path.as_deref().unwrap_or(NULL_PATH), kind);
                return Ok(Response::Number { number: 0 });
            }
            Request::CheckWatches { path, kind } => self.check_watches(call, path, *kind)?,
            Request::RemoveWatches { path, kind } => self.remove_watches(call, path, *kind)?,
            Request::SetWatches { since, data, exist, child } => {
                self.restore_watches(call, *since, &[data, exist, child], effects)?;
            }
            Request::SetWatches2 { since, data, exist, child, persistent, recursive } => {
                self.restore_watches(
                    call,
                    *since,
                    &[data, exist, child, persistent, recursive],
                    effects,
                )?;
            }
            _ => return Err(ErrorCode::UNIMPLEMENTED),
        }
        Ok(Response::Empty)
    }

    #[inline]
    pub(crate) fn add_watch(&mut self, call: Call, path: &str, kind: WatchKind) {
        match self.settings.release.has(Behaviour::OneWatchPerTable) {
            true => self.watches_mut(call).replace(call.session, path, kind),
            false => self.watches_mut(call).add(call.session, path, kind),
        }
    }

    fn check_watches(
        &self,
        call: Call,
        path: &Str<'_>,
        kind: WatcherType,
    ) -> Result<(), ErrorCode> {
        let (release, watches) = (self.settings.release, self.member(call.member).watches());
        let (kinds, tables) = meaning(kind, release)?;
        let is_found = if release.has(Behaviour::CheckWatchesOfAnySession) {
            match required(path)? {
                "" => false,
                // Those releases trip over it as they look for its parents.
                path if !path.contains('/') => return Err(ErrorCode::MARSHALLING_ERROR),
                path => tables.iter().any(|table| watches.has_any_in(*table, path)),
            }
        } else {
            watches.has(call.session, path.as_deref().unwrap_or(NULL_PATH), kinds)
        };
        if is_found { Ok(()) } else { Err(ErrorCode::NO_WATCHER) }
    }

    fn remove_watches(
        &mut self,
        call: Call,
        path: &Str<'_>,
        kind: WatcherType,
    ) -> Result<(), ErrorCode> {
        let release = self.settings.release;
        let (kinds, tables) = meaning(kind, release)?;
        let (path, watches) = (path.as_deref().unwrap_or(NULL_PATH), self.watches_mut(call));
        let mut is_found = false;
        if release.has(Behaviour::OneWatchPerTable) {
            for table in tables {
                is_found |= watches.remove_from(*table, call.session, path);
            }
        } else {
            is_found = watches.has(call.session, path, kinds);
            watches.remove(call.session, path, kinds);
        }
        if is_found { Ok(()) } else { Err(ErrorCode::NO_WATCHER) }
    }

    #[inline]
    pub(crate) fn watches_mut(&mut self, call: Call) -> &mut Watches {
        &mut self.members[call.member.0].clients.watches
    }

    pub(crate) fn check_watch_room(&self, call: Call) -> Result<(), ErrorCode> {
        match self.member(call.member).watches().bytes_of(call.session)
            < self.settings.watch_bytes_max
        {
            true => Ok(()),
            false => Err(ErrorCode::QUOTA_EXCEEDED),
        }
    }

    pub(crate) fn restore_watches(
        &mut self,
        call: Call,
        since: Zxid,
        lists: &[&List<Str<'_>>],
        effects: &mut impl Effects,
    ) -> Result<(), ErrorCode> {
        use Restored::{Child, Data, Exist, Persistent, Recursive};
        self.check_watch_room(call)?;
        for (list, paths) in [Data, Exist, Child, Persistent, Recursive].into_iter().zip(lists) {
            for path in paths.as_ref().ok_or(ErrorCode::MARSHALLING_ERROR)? {
                let path = match list {
                    Persistent | Recursive => path.as_deref().unwrap_or(NULL_PATH),
                    Data | Exist | Child => required(path)?,
                };
                let node = self.view(call.member).tree.get(path);
                let is_hidden = |node: &Node| {
                    self.settings.release.has(Behaviour::EventsNeedRead)
                        && self
                            .caller(call)
                            .require(Perms::READ, node.acl(), &self.settings)
                            .is_err()
                };
                match list.missed(node, since) {
                    // As for a live event, the watch is spent even if its owner may not hear of it.
                    Some(_) if node.is_some_and(is_hidden) => {}
                    Some(kind) => {
                        let event = Event { session: call.session, zxid: Zxid::NONE, kind, path };
                        effects.notify(call.connection, event);
                    }
                    None => self.add_watch(call, path, list.kind()),
                }
            }
        }
        Ok(())
    }
}

/// The kinds of watch that a watcher type stands for, and the tables that they are in.
fn meaning(
    watcher_type: WatcherType,
    release: Release,
) -> Result<(&'static [WatchKind], &'static [Table]), ErrorCode> {
    let names_lasting = release.has(Behaviour::PersistentWatcherTypes);
    Ok(match watcher_type {
        WatcherType::CHILDREN => (&[WatchKind::Child], &[Table::Child]),
        WatcherType::DATA => (&[WatchKind::Data], &[Table::Data]),
        WatcherType::PERSISTENT if names_lasting => (&[WatchKind::Persistent], Table::BOTH),
        WatcherType::RECURSIVE if names_lasting => (&[WatchKind::Recursive], Table::BOTH),
        WatcherType::ANY => (&ALL_KINDS, Table::BOTH),
        _ => return Err(ErrorCode::MARSHALLING_ERROR),
    })
}

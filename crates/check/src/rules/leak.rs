//! One client's watches, sessions or ephemeral nodes only grow.

use std::collections::BTreeMap;

use foldhash::HashSet;
use zoolet_protocol::{CreateMode, ErrorCode, OpCode, SessionId};
use zoolet_trace::{Event, EventKind, Step};

use crate::call::{Call, Key, Read, ReadKind, Wake, Write};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Cause, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "leak",
    fix: Fix {
        plain: "Share one session, and remove each watch and node that you no longer need.",
        curator: "Share one client, and watch through newWatcherRemoveCuratorFramework().",
        kazoo: "Share one client, and watch a parent in place of nodes that may never come.",
    },
};

const WATCHES: usize = 200;
const EPHEMERALS: usize = 100;
/// Half of what Apache allows one host by default.
const SESSIONS: usize = 30;

#[derive(Default)]
pub struct Leak {
    /// `None` once it has been reported, or has shown itself to be a cache.
    watches: Recent<SessionId, Option<Watches>, 800>,
    /// The sessions that were opened since one was last closed, in order. Each has the number of
    /// its requests at the time that the next one was opened.
    opened: BTreeMap<u64, (Step, Option<u64>)>,
}

#[derive(Default)]
struct Watches {
    standing: HashSet<Key>,
    /// A cache follows a listing, and rightly watches each child.
    listings: HashSet<Key>,
}

impl Rule for Leak {
    #[inline(always)]
    fn request(&mut self, event: &Event<'_>, _: &History, _: &mut Cases) {
        if let EventKind::Request(call) = &event.kind
            && call.op == OpCode::REMOVE_WATCHES
            && let Some(path) = call.path
        {
            self.end_watch(event.session, Key::of(path));
        }
    }

    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, _: &History, cases: &mut Cases) {
        let is_awaited = read.kind == ReadKind::Exists && call.result == Some(ErrorCode::NO_NODE);
        if read.has_watch && (call.is_ok() || is_awaited) {
            self.add_watch(call, read, cases);
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, cases: &mut Cases) {
        let Call { session, path, .. } = *call;
        if matches!(write, Write::Create { mode: CreateMode::EPHEMERAL_SEQUENTIAL, .. })
            && call.is_ok()
            && history.session(session).is_some_and(|it| it.ephemerals.all().len() == EPHEMERALS)
        {
            cases.add(&ABOUT, Level::Warning, path, || {
                Story::new(format!(
                    "Session {session} has {EPHEMERALS} ephemeral nodes, such as {path}."
                ))
                .at(call.step(), path, "the last of them")
            });
        }
    }

    fn woken(&mut self, wake: &Wake<'_>, _: &History) {
        self.end_watch(wake.session, wake.key);
    }

    fn opened(&mut self, session: SessionId, history: &History) {
        if let Some((step, requests)) = self.opened.values_mut().next_back() {
            *requests = Some(history.effort(step.session()).requests);
        }
        if let Some(step) = history.session(session).map(|it| it.opened) {
            self.opened.insert(step.seq(), (step, None));
        }
        if self.opened.len() > 4 * SESSIONS {
            self.opened.pop_first();
        }
    }

    fn ended(&mut self, session: SessionId, how: Removal, history: &History, cases: &mut Cases) {
        self.watches.remove(session);
        if how.cause == Cause::Close {
            self.conclude(history, cases);
            self.opened.clear();
        }
    }

    fn conclude(&self, history: &History, cases: &mut Cases) {
        let is_left = |(step, requests): &&(Step, Option<u64>)| {
            let session = step.session();
            history.session(session).is_some()
                && *requests == Some(history.effort(session).requests)
        };
        let left: Vec<_> = self.opened.values().filter(is_left).map(|(step, _)| *step).collect();
        if left.len() >= SESSIONS {
            cases.add(&ABOUT, Level::Warning, "/", || {
                Story::new(format!(
                    "{} sessions were opened in a row, and none was used again or closed.",
                    left.len()
                ))
                .and(left.first().copied(), "the first")
                .and(left.last().copied(), "the last")
            });
        }
    }
}

impl Leak {
    fn add_watch(&mut self, call: &Call<'_>, read: Read, cases: &mut Cases) {
        let Call { session, path, key, .. } = *call;
        let own = self.watches.get_or_insert_with(session, || Some(Watches::default()));
        let Some(Watches { standing, listings }) = own else { return };
        if !(call.is_ok() && listings.contains(&call.parent())) {
            standing.insert(key);
        }
        listings.extend(read.is_listing().then_some(key));
        if standing.len() == WATCHES {
            cases.add(&ABOUT, Level::Warning, path, || {
                Story::new(format!(
                    "Session {session} has {WATCHES} watches that never fired or were removed, \
                     such as on {path}."
                ))
                .at(call.step(), path, "the last of them")
            });
        }
        if standing.len() == WATCHES || listings.len() > WATCHES {
            *own = None;
        }
    }

    fn end_watch(&mut self, session: SessionId, key: Key) {
        if let Some(Some(watches)) = self.watches.get_mut(session) {
            watches.standing.remove(&key);
        }
    }
}

//! Clients repeat one cycle of requests, and nothing advances.
//!
//! A cycle is known by its *setback*: a write that fails, or an entry that is taken out of its queue
//! before its turn. Any write that lasts ends the cycle.

use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::path::parent_of;
use zoolet_protocol::{ErrorCode, SessionId};
use zoolet_trace::Step;

use crate::call::{Call, Key, Read, Write, hash, kept};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Effort, History, Removal};
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "livelock",
    fix: Fix {
        plain: "Before you try again, read what has changed, or wait on a watch or a random delay.",
        curator: "Use a recipe, or an ExponentialBackoffRetry with a limit.",
        kazoo: "Use a recipe, or a KazooRetry with max_tries.",
    },
};

const REPEATS_MIN: u32 = 200;
/// On average. A client that takes longer is backing off.
const REQUEST_MS_MAX: i64 = 10;
const PAUSE_MS_MAX: i64 = 1000;
/// A cycle may have other setbacks than the one that is counted.
const OTHERS_MAX: u32 = 16;

#[derive(Default)]
pub struct Livelock {
    /// At most one for each live session.
    cycles: HashMap<SessionId, Cycle>,
    /// The sessions that have tried to wait for an entry that had just gone, and their listings since.
    misses: HashMap<SessionId, u32>,
}

struct Cycle {
    setback: u64,
    kind: Kind,
    path: Arc<str>,
    key: Key,
    first: Step,
    last: Step,
    /// The session's, at the first and at the last.
    efforts: (Effort, Effort),
    repeats: u32,
    others: u32,
    /// Whether those in its way were going round too, or it was in its own way.
    is_mutual: bool,
    /// Whether it has the node that the one in its way lacks, so that no delay has helped.
    is_circular: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Failure,
    /// A version only grows, so to back off does not help.
    StaleVersion,
    /// The node was there already, or gone already. Many programs make sure of that as they go.
    Needless,
    Withdrawal,
    /// A withdrawal because the entry ahead had gone, where a second look would have given the lock.
    Restart,
}

impl Rule for Livelock {
    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, history: &History, cases: &mut Cases) {
        if read.has_watch && call.result == Some(ErrorCode::NO_NODE) {
            if history.has_entry(call.session, call.parent()) {
                self.misses.insert(call.session, 0);
            }
        } else if read.is_listing()
            && let Some(listings) = self.misses.get_mut(&call.session)
        {
            // The first listing of a new entry is no second look.
            let entries = history.owned_under(call.session, call.key);
            *listings = listings.saturating_add(if entries.count() > 1 { 1 } else { 2 });
        }
        let is_other_work = |it: &Cycle| it.kind == Kind::Needless && it.key != call.key;
        if !self.cycles.is_empty()
            && call.is_ok()
            && self.cycles.get(&call.session).is_some_and(is_other_work)
        {
            self.advance(call.session, cases);
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, cases: &mut Cases) {
        let node = history.ephemeral(call.key);
        let (kind, version) = match (call.result, write) {
            (None | Some(ErrorCode::RUNTIME_INCONSISTENCY), _) => return,
            (Some(ErrorCode::OK), _) => match node.filter(|node| node.owner == call.session) {
                Some(node) if node.is_entry() && matches!(write, Write::Delete { .. }) => {
                    match history.is_first(node) {
                        _ if self.misses.remove(&call.session).is_some_and(|it| it <= 1) => {
                            (Kind::Restart, 0)
                        }
                        true => return self.advance(call.session, cases),
                        false => (Kind::Withdrawal, 0),
                    }
                }
                // To take a lock and give it back is no advance, unless it is the one that it lacked.
                Some(_) if !matches!(write, Write::SetData { .. }) && !self.lacks(call) => return,
                _ => return self.advance(call.session, cases),
            },
            (Some(ErrorCode::NODE_EXISTS), _) => (Kind::Needless, 0),
            (Some(ErrorCode::NO_NODE), Write::Delete { .. }) => (Kind::Needless, 0),
            (_, Write::SetData { version, .. } | Write::Delete { version }) => {
                (Kind::of_failure(call), version)
            }
            (_, Write::Create { .. }) => (Kind::Failure, 0),
        };
        self.set_back(call, (kind, version), history, cases);
    }

    fn checked(&mut self, call: &Call<'_>, version: i32, history: &History, cases: &mut Cases) {
        if matches!(call.result, Some(ErrorCode::BAD_VERSION | ErrorCode::NO_NODE)) {
            self.set_back(call, (Kind::of_failure(call), version), history, cases);
        }
    }

    fn ended(&mut self, session: SessionId, _: Removal, _: &History, cases: &mut Cases) {
        self.misses.remove(&session);
        if let Some(cycle) = self.cycles.remove(&session) {
            cycle.judge(false, cases);
        }
    }

    fn conclude(&self, _: &History, cases: &mut Cases) {
        self.cycles.values().for_each(|cycle| cycle.judge(false, cases));
    }
}

impl Livelock {
    fn lacks(&self, call: &Call<'_>) -> bool {
        self.cycles.get(&call.session).is_some_and(|cycle| cycle.key == call.key)
    }

    #[inline]
    fn advance(&mut self, session: SessionId, cases: &mut Cases) {
        if !self.cycles.is_empty()
            && let Some(cycle) = self.cycles.remove(&session)
        {
            cycle.judge(true, cases);
        }
    }

    fn set_back(
        &mut self,
        call: &Call<'_>,
        how: (Kind, i32),
        history: &History,
        cases: &mut Cases,
    ) {
        if history.session(call.session).is_none() {
            return;
        }
        let ((kind, version), step, effort) = (how, call.step(), history.effort(call.session));
        let key = if kind.leaves_queue() { call.parent() } else { call.key };
        let setback = hash((key, call.result.map(|code| code.0), version));
        let rival = history.holder(key).map(|it| it.owner);
        let rival = rival.filter(|it| *it != call.session || kind == Kind::Needless);
        let rival = rival.and_then(|rival| self.cycles.get(&rival));
        let rival = rival.filter(|it| it.repeats >= REPEATS_MIN / 2);
        let is_own = |key| history.ephemeral(key).is_some_and(|it| it.owner == call.session);
        let is_mutual = rival.is_some();
        let is_circular = rival.is_some_and(|it| it.key != key && is_own(it.key));
        if let Some(cycle) = self.cycles.get_mut(&call.session)
            && (effort - cycle.efforts.1).connected_ms <= PAUSE_MS_MAX
            && (cycle.setback == setback || cycle.others < OTHERS_MAX)
        {
            cycle.others += 1;
            if cycle.setback == setback {
                (cycle.last, cycle.efforts.1) = (step, effort);
                (cycle.is_mutual, cycle.is_circular) = (is_mutual, is_circular);
                (cycle.repeats, cycle.others) = (cycle.repeats.saturating_add(1), 0);
            }
            return;
        }
        let cycle = Cycle {
            setback,
            kind,
            path: kept(call.path),
            key,
            first: step,
            last: step,
            efforts: (effort, effort),
            repeats: 1,
            others: 0,
            is_mutual,
            is_circular,
        };
        if let Some(earlier) = self.cycles.insert(call.session, cycle) {
            earlier.judge(true, cases);
        }
    }
}

impl Kind {
    fn of_failure(call: &Call<'_>) -> Self {
        if call.result == Some(ErrorCode::BAD_VERSION) { Self::StaleVersion } else { Self::Failure }
    }

    fn leaves_queue(self) -> bool {
        matches!(self, Self::Withdrawal | Self::Restart)
    }
}

impl Cycle {
    /// A client that got out in the end, or that waits for one at work, has only wasted time.
    fn judge(&self, has_advanced: bool, cases: &mut Cases) {
        let Self { kind, ref path, first, last, repeats, efforts, .. } = *self;
        let Effort { requests, connected_ms: spent_ms } = efforts.1 - efforts.0;
        let is_backing_off = spent_ms / REQUEST_MS_MAX > requests.cast_signed();
        if repeats < REPEATS_MIN
            || is_backing_off && kind != Kind::StaleVersion && !self.is_circular
        {
            return;
        }
        let is_stuck = match kind {
            Kind::Restart => true,
            Kind::Withdrawal | Kind::Needless => !has_advanced && self.is_mutual,
            Kind::Failure | Kind::StaleVersion => !has_advanced,
        };
        cases.add(&ABOUT, Level::error_if(is_stuck), path, || {
            let session = first.session();
            let (what, place) = match kind.leaves_queue() {
                true => ("joined and left the queue", parent_of(path)),
                false => ("failed in the same way at", &**path),
            };
            let story = Story::new(format!(
                "Session {session} {what} {place} {repeats} times in {spent_ms} ms, and got nowhere."
            ));
            let last = (!kind.leaves_queue()).then_some(last);
            story.at(first, path, "the first time").at(last, path, "the last time")
        });
    }
}

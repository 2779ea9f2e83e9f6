//! A client's watch went with its session. It works on in the next, and misses a change.

use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::SessionId;
use zoolet_protocol::path::parent_of;
use zoolet_trace::Step;

use crate::call::{Call, Key, Read, Write, kept};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Cause, Effort, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "lost-watch",
    fix: Fix {
        plain: "Read with a watch again in each new session.",
        curator: "Use a CuratorCache or a PersistentWatcher.",
        kazoo: "Use a DataWatch or a ChildrenWatch.",
    },
};

/// A session's latest stand for all, since one piece of code sets them again.
const WATCHES_MAX: usize = 8;
const LOST_MAX: usize = 1000;

/// A node or, with `true`, its listing.
type Watched = (Key, bool);

#[derive(Default)]
pub struct LostWatch {
    watches: Recent<SessionId, Vec<(Watched, Step)>, 3000>,
    lost: HashMap<Watched, Lost>,
}

struct Lost {
    client: SessionId,
    watch: Step,
    expiry: Step,
    /// With the client's session and its effort at the time.
    missed: Option<(Step, Arc<str>, SessionId, Effort)>,
}

impl Rule for LostWatch {
    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, history: &History, _: &mut Cases) {
        if call.client != call.session {
            self.lost.remove(&(call.key, read.is_listing()));
        }
        if read.has_watch && call.is_ok() {
            self.note_watch(call, read, history);
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, _: &mut Cases) {
        if self.lost.is_empty() || !call.is_ok() {
            return;
        }
        let is_child = !matches!(write, Write::SetData { .. });
        if let Some(lost) =
            self.lost.get_mut(&(if is_child { call.parent() } else { call.key }, is_child))
            && let Some(session) = history.next_session(lost.client)
        {
            let missed = || (call.step(), kept(call.path), session, history.effort(session));
            lost.missed.get_or_insert_with(missed);
        }
    }

    fn ended(&mut self, session: SessionId, how: Removal, history: &History, cases: &mut Cases) {
        let client = history.client_of(session);
        if client != session {
            let has_missed = |lost: &Lost| lost.missed.as_ref().is_some_and(|it| it.2 == session);
            for (watched, lost) in self.lost.extract_if(|_, lost| has_missed(lost)) {
                lost.judge(watched, history, cases);
            }
        }
        let watches = self.watches.remove(session).filter(|_| how.cause == Cause::Expiry);
        // One that has given its session up may have set its watches again already.
        let next = history.next_session(client).and_then(|next| self.watches.get(next));
        for (watched, watch) in watches.into_iter().flatten() {
            if self.lost.len() == LOST_MAX {
                self.lost.clear();
            }
            if next.is_none_or(|next| next.iter().all(|it| it.0 != watched)) {
                self.lost.insert(watched, Lost { client, watch, expiry: how.step, missed: None });
            }
        }
    }

    fn conclude(&self, history: &History, cases: &mut Cases) {
        self.lost.iter().for_each(|(watched, lost)| lost.judge(*watched, history, cases));
    }
}

impl LostWatch {
    fn note_watch(&mut self, call: &Call<'_>, read: Read, history: &History) {
        // A wait for a lock ends with the place in its queue.
        if history.has_entry(call.session, call.key) || history.ephemeral(call.key).is_some() {
            return;
        }
        let watched = (call.key, read.is_listing());
        let watches = self.watches.get_or_insert_with(call.session, Vec::new);
        watches.retain(|it| it.0 != watched);
        watches.drain(..watches.len().saturating_sub(WATCHES_MAX - 1));
        watches.push((watched, call.step()));
    }
}

impl Lost {
    fn judge(&self, (_, is_listing): Watched, history: &History, cases: &mut Cases) {
        let Some((change, ref changed, session, since)) = self.missed else { return };
        let path = if is_listing { parent_of(changed) } else { changed };
        if (history.effort(session) - since).is_long() {
            cases.add(&ABOUT, Level::Warning, path, || {
                Story::new(format!(
                    "The watch on {path} went with session {}, and its client missed a change in \
                     session {session}.",
                    self.watch.session()
                ))
                .at(self.watch, path, "with a watch")
                .and(self.expiry, "the watch goes")
                .at(change, changed, "never read")
            });
        }
    }
}

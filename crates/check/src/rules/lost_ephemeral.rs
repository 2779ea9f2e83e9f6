//! A client works on after its session expired, and its registration never came back.

use zoolet_protocol::path::parent_of;
use zoolet_protocol::{ErrorCode, SessionId};

use super::absences::{Absence, Absences, Verdict};
use crate::call::{Call, Key, Read, ReadKind, Write};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Cause, Ephemeral, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "lost-ephemeral",
    fix: Fix {
        plain: "Create your ephemeral nodes again in each new session, or exit on expiry.",
        curator: "Use a PersistentNode.",
        kazoo: "Use add_listener, and create it again when CONNECTED follows LOST.",
    },
};

#[derive(Default)]
pub struct LostEphemeral {
    absences: Absences<Use>,
    /// The nodes of an earlier session that a client has found still there. Another rule has those.
    met: Recent<(SessionId, Key), (), 3000>,
    /// The parents under which each client has deleted an ephemeral node of its own.
    passing: Recent<(SessionId, Key), (), 3000>,
    /// The nodes that another client has tried to create too, by the place of their creation.
    contested: Recent<u64, (), 3000>,
    /// The target and the place of the latest write of each session that has an ephemeral node.
    latest_writes: Recent<SessionId, (Key, u64), 3000>,
    later: Later,
}

/// What tells, when a loss is judged, that the node was no registration.
#[derive(Default)]
struct Later {
    /// The node that each client last waited for to come or go, under each parent. One who so waits
    /// for a neighbour of its own node is at a barrier.
    awaited: Recent<(SessionId, Key), Key, 3000>,
    /// The place of the latest write to each target, by each client that has expired.
    writes: Recent<(SessionId, Key), u64, 3000>,
}

/// The signs that a node was no registration.
#[derive(Clone, Copy)]
struct Use {
    client: SessionId,
    /// The client has had such nodes before, each for a while, or others treat it as a lock.
    is_passing: bool,
    /// It has counted the node among its peers, as at a barrier.
    is_listed: bool,
    /// The latest write that it made while it had the node.
    guarded: Option<(Key, u64)>,
}

impl Rule for LostEphemeral {
    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, history: &History, _: &mut Cases) {
        self.absences.note_read(call, read, history);
        if read.has_watch && read.kind == ReadKind::Exists && parent_of(call.path) != "/" {
            self.later.awaited.insert((call.client, call.parent()), call.key);
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, _: &mut Cases) {
        self.absences.note_write(call, write, history);
        if call.is_ok() {
            return self.note_write(call, write, history);
        }
        if call.result != Some(ErrorCode::NODE_EXISTS) {
            return;
        }
        if call.client != call.session {
            self.met.insert((call.client, call.key), ());
        }
        if let Some(node) = history.ephemeral(call.key)
            && history.client_of(node.owner) != call.client
        {
            self.contested.insert(node.created.seq(), ());
        }
    }

    fn recognized(&mut self, session: SessionId, history: &History) {
        self.absences.note_recognized(session, history);
    }

    fn removed(&mut self, node: &Ephemeral, how: Removal, history: &History, cases: &mut Cases) {
        // A place in a queue is meant to be lost with its session, and so is what came with it.
        if node.is_entry() || node.is_claim() || node.is_under_lock || node.lost_delete.is_some() {
            return;
        }
        let client = history.client_of(node.owner);
        let habit = (client, node.parent);
        match how.cause {
            Cause::Delete if how.step.session() == node.owner => self.passing.insert(habit, ()),
            Cause::Expiry if self.met.remove((client, node.key)).is_none() => {
                let next = history.next_session(client).filter(|next| *next != node.owner);
                if next.is_none_or(|it| history.owned_under(it, node.parent).next().is_none()) {
                    // It may not have come to list a queue, but the first there has.
                    let is_passing = history.holder(node.lock()).is_some_and(Ephemeral::is_entry)
                        || self.passing.get(habit).is_some()
                        || self.contested.get(node.created.seq()).is_some();
                    let may_be_lock = !node.is_sequential && !node.is_listed;
                    let guarded = self.latest_writes.get(node.owner).copied();
                    let guarded = guarded.filter(|it| may_be_lock && it.1 > node.created.seq());
                    let signs = Use { client, is_passing, is_listed: node.is_listed, guarded };
                    self.absences.add((node, how), (node.owner, signs), history, cases);
                }
            }
            _ => {}
        }
    }

    fn ended(&mut self, _: SessionId, how: Removal, history: &History, cases: &mut Cases) {
        self.absences.note_ended(how, history, |absence, verdict| {
            report(absence, &verdict, &self.later, cases)
        });
    }

    fn conclude(&self, history: &History, cases: &mut Cases) {
        self.absences
            .conclude(history, |absence, verdict| report(absence, &verdict, &self.later, cases));
    }
}

impl LostEphemeral {
    #[inline(always)]
    fn note_write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History) {
        let target = match write {
            Write::SetData { .. } if history.ephemeral(call.key).is_none() => call.key,
            Write::Create { mode, .. } if mode.is_sequential() && !mode.is_ephemeral() => {
                call.parent()
            }
            _ => return,
        };
        if history.held_by(call.session).next().is_some() {
            self.latest_writes.insert(call.session, (target, call.event.seq));
        }
        if call.client != call.session {
            self.later.writes.insert((call.client, target), call.event.seq);
        }
    }
}

fn report(absence: &Absence<Use>, verdict: &Verdict, later: &Later, cases: &mut Cases) {
    let Absence { ref path, created, removal, detail: signs, is_given_up, .. } = *absence;
    // One who leaves a barrier looks once more. A service that follows its peers goes on looking.
    let has_left = is_given_up || !verdict.is_busy || (1..=2).contains(&verdict.listings);
    let neighbour = later.awaited.get((signs.client, Key::of(parent_of(path))));
    let is_at_barrier = neighbour.is_some_and(|it| *it != Key::of(path));
    // The holder of a lock ends the work that it did under it. A service goes on with its work.
    let has_stood_down = signs.guarded.is_some_and(|(target, seq)| {
        later.writes.get((signs.client, target)).is_none_or(|latest| *latest <= seq)
    });
    let is_unsure =
        signs.is_passing || has_stood_down || is_at_barrier || signs.is_listed && has_left;
    let level = if is_unsure { Level::Warning } else { verdict.level };
    let (who, note) = match verdict.is_certain {
        true => ("its client", "the same client, in a new session"),
        false => ("what may be its client", "a new session, among several clients that expired"),
    };
    cases.add(&ABOUT, level, path, || {
        Story::new(format!(
            "{path} went with session {}, and {who} went on for {} without creating it again.",
            created.session(),
            verdict.extent()
        ))
        .at(created, path, "ephemeral")
        .and(removal, "the node goes")
        .and(verdict.opened, note)
    });
}

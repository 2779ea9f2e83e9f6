//! A client writes to what it read or wrote under a lock, after the lock has passed to another who
//! writes there.
//!
//! A write's *target* is the node that it sets, or the parent that it adds to.

use std::sync::Arc;

use zoolet_protocol::SessionId;
use zoolet_protocol::path::parent_of;
use zoolet_trace::Step;

use super::depositions::{Deposition, Depositions};
use crate::call::{Call, Key, Read, Write, kept};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Cause, Ephemeral, History, Removal};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "deposed-writer",
    fix: Fix {
        plain: "Send each write in a multi with a check of your own lock node.",
        curator: "Stop on SUSPENDED or LOST, and write in a transaction() with a check() of that node.",
        kazoo: "Stop on SUSPENDED or LOST, and write in a transaction() with a check() of that node.",
    },
};

/// For one target, the latest.
const WRITES_MAX: usize = 16;
/// Of those that are held during one write.
const LOCKS_MAX: usize = 8;

#[derive(Default)]
pub struct DeposedWriter {
    targets: Recent<(Key, bool), Target, 3500>,
    /// The holdings under which something was written, by the place of their node's creation.
    holdings: Recent<u64, Holding, 3500>,
    /// When a client that has expired last looked at a lock, or asked for it.
    looks: Recent<(SessionId, Key), u64, 3500>,
    /// The locks that each client held when its session expired.
    losses: Recent<(SessionId, Key), Loss, 10_000>,
    /// One more than a target has writes, so that a client with too many lacks a write for one.
    depositions: Depositions<{ WRITES_MAX + 1 }>,
}

#[derive(Default)]
struct Target {
    /// One for each client and lock.
    writes: Vec<LockedWrite>,
    /// The locks that others write past, which so do not guard it.
    bypassed: Vec<Key>,
    /// Whether a client has written here after it gave its lock back, and so may need none.
    is_written_freely: bool,
    /// Whether a limit has kept a write out of `writes`.
    is_partial: bool,
    /// Whether it has done so only for locks of one node, as it does for one with many registrations.
    lacks_single_nodes: bool,
    /// It counts once the new holder writes here too.
    late: Option<Box<LateWrite>>,
}

#[derive(Clone)]
struct LockedWrite {
    client: SessionId,
    lock: Key,
    holding: u64,
    step: Step,
    path: Arc<str>,
}

#[derive(Clone)]
struct Holding {
    lock_path: Arc<str>,
    node_path: Arc<str>,
    end: Option<Removal>,
    is_given_back: bool,
}

struct Loss {
    /// The creation of the lock's node.
    created: Step,
    holding: Holding,
}

struct LateWrite {
    earlier: LockedWrite,
    /// What that did.
    note: &'static str,
    holding: Holding,
    step: Step,
    path: Arc<str>,
    level: Level,
}

impl Rule for DeposedWriter {
    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, _: Read, _: &History, _: &mut Cases) {
        if call.client != call.session {
            self.looks.insert((call.client, call.key), call.event.seq);
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, cases: &mut Cases) {
        let is_added = match write {
            Write::Create { mode, .. } if mode.is_ephemeral() => {
                if call.client != call.session {
                    self.looks.insert((call.client, call.key), call.event.seq);
                }
                return self.depositions.note_create(call);
            }
            Write::Create { .. } => true,
            Write::SetData { .. } => false,
            Write::Delete { .. } => return,
        };
        if call.is_ok()
            && (!self.targets.is_empty() || history.held_by(call.session).next().is_some())
        {
            self.note_write(call, is_added, history, cases);
        }
    }

    fn removed(&mut self, node: &Ephemeral, how: Removal, history: &History, _: &mut Cases) {
        let is_given_back = node.lost_delete.is_some()
            || how.cause != Cause::Expiry && how.step.session() == node.owner;
        if !is_given_back && (!node.is_sequential || node.is_entry() && history.is_first(node)) {
            let client = history.client_of(node.owner);
            self.depositions.note_loss(client, node);
            if how.cause == Cause::Expiry {
                let holding = Holding { end: Some(how), ..Holding::of(node) };
                self.losses.insert((client, node.lock()), Loss { created: node.created, holding });
            }
        }
        if let Some(holding) = self.holdings.get_mut(node.created.seq()) {
            (holding.end, holding.is_given_back) = (Some(how), is_given_back);
        }
    }
}

impl DeposedWriter {
    fn note_write(
        &mut self,
        call: &Call<'_>,
        is_added: bool,
        history: &History,
        cases: &mut Cases,
    ) {
        let target_path = if is_added { parent_of(call.path) } else { call.path };
        let key = (Key::of(target_path), is_added);
        // What a session keeps in its own ephemeral node is not shared.
        let held = history.held_by(call.session).filter(|it| it.key != call.key);
        let held: Vec<_> = held.take(LOCKS_MAX + 1).collect();
        if !history.is_conditional && self.may_miss(call, key, history) {
            cases.note_unseen("what a client wrote under a lock that it has lost");
        }
        if self.targets.get(key).is_none() && held.is_empty() {
            return;
        }
        if call.client != call.session && !is_added && !history.is_conditional {
            self.judge_first_write(call, history, cases);
        }
        let is_partial = self.targets.has_forgotten();
        let target =
            self.targets.get_or_insert_with(key, || Target { is_partial, ..Target::default() });
        let holds = |lock| history.holds(call.session, lock);
        if let Some(late) = target.late.take_if(|it| holds(it.earlier.lock))
            && late.earlier.client != call.client
        {
            late.report(call.step(), call.path, target_path, cases);
        }
        for write in target.writes.iter().filter(|it| !holds(it.lock)) {
            let Some(holding) = self.holdings.get(write.holding) else { continue };
            let is_own = |it: &LockedWrite| it.client == call.client && it.lock == write.lock;
            match holding.end {
                _ if target.bypassed.contains(&write.lock) => {}
                None if !target.writes.iter().any(is_own) => target.bypassed.push(write.lock),
                Some(end) if is_own(write) && !history.is_conditional => {
                    // One that has seen who holds the lock may be adding by right.
                    let look = self.looks.get((call.client, write.lock));
                    let may_know = is_added && look.is_some_and(|seq| *seq > end.step.seq());
                    target.is_written_freely |= holding.is_given_back;
                    let is_proven = !target.is_written_freely && !may_know;
                    let late = LateWrite {
                        earlier: write.clone(),
                        note: "written under the lock",
                        holding: holding.clone(),
                        step: call.step(),
                        path: kept(call.path),
                        level: Level::error_if(
                            is_proven && history.is_certain(call.client, write.step),
                        ),
                    };
                    let is_held =
                        history.holder(write.lock).is_some_and(|it| it.owner != call.session);
                    let is_heirs = |it: &&LockedWrite| {
                        it.lock == write.lock
                            && it.client != call.client
                            && it.step.seq() > end.step.seq()
                    };
                    match target.writes.iter().find(is_heirs) {
                        _ if holding.is_given_back && (is_added || !is_held) => {}
                        Some(heir) => late.report(heir.step, &heir.path, target_path, cases),
                        None if is_held => target.late = Some(Box::new(late)),
                        None => {}
                    }
                }
                _ => {}
            }
        }
        target.bypassed.drain(..target.bypassed.len().saturating_sub(WRITES_MAX));
        target.is_partial |= held.get(LOCKS_MAX).is_some_and(|it| it.is_sequential);
        target.lacks_single_nodes |= held.len() > LOCKS_MAX;
        let mut path = None;
        for node in held.iter().take(LOCKS_MAX) {
            let (client, lock, holding) = (call.client, node.lock(), node.created.seq());
            self.holdings.get_or_insert_with(holding, || Holding::of(node));
            target.writes.retain(|it| (it.client, it.lock) != (client, lock));
            if target.writes.len() == WRITES_MAX {
                target.writes.remove(0);
                target.is_partial = true;
            }
            let path = Arc::clone(path.get_or_insert_with(|| kept(call.path)));
            target.writes.push(LockedWrite { client, lock, holding, step: call.step(), path });
        }
    }

    /// Whether this write may be an error that a limit hides. Only a deposed client's can be.
    fn may_miss(&self, call: &Call<'_>, key: (Key, bool), history: &History) -> bool {
        let target = self.targets.get(key);
        let is_hidden = |&Deposition { lock, created, is_queue }: &Deposition| {
            let Some(target) = target else { return self.targets.has_forgotten() };
            let mut writes = target.writes.iter().filter(|it| it.lock == lock);
            match writes.clone().find(|it| it.client == call.client) {
                _ if target.bypassed.contains(&lock) => false,
                Some(own) => self.holdings.get(own.holding).is_none(),
                None if target.is_partial || target.lacks_single_nodes && !is_queue => true,
                None => {
                    writes.next().is_some()
                        && !key.1
                        && history.reads.may_have_forgotten(created.session(), call.key)
                }
            }
        };
        let is_open = |it: &&Deposition| {
            !history.holds(call.session, it.lock) && history.is_certain(call.client, it.created)
        };
        let has_forgotten = self.losses.has_forgotten() || self.depositions.has_forgotten();
        has_forgotten && target.is_some() && call.client != call.session
            || self.depositions.of(call.client).iter().filter(is_open).any(is_hidden)
    }

    /// The client has read the node under a lock, lost that, and only now comes to write.
    fn judge_first_write(&self, call: &Call<'_>, history: &History, cases: &mut Cases) {
        let Some(Target { writes, bypassed, is_written_freely, .. }) =
            self.targets.get((call.key, false))
        else {
            return;
        };
        let late = |heir: &LockedWrite| {
            let lock = heir.lock;
            let Loss { created, holding } = self.losses.get((call.client, lock))?;
            let (read, _) = history.reads.read_and_change(created.session(), call.key)?;
            let end = holding.end?.step.seq();
            let is_stale = created.seq() < read.seq()
                && end < heir.step.seq()
                && self.looks.get((call.client, call.key)).is_none_or(|look| *look < end);
            let is_first = !writes.iter().any(|it| (it.client, it.lock) == (call.client, lock));
            let is_unguarded = !bypassed.contains(&lock) && !history.holds(call.session, lock);
            (is_stale && is_first && is_unguarded).then(|| LateWrite {
                earlier: LockedWrite { client: call.client, step: read, ..heir.clone() },
                note: "read under the lock",
                holding: holding.clone(),
                step: call.step(),
                path: kept(call.path),
                level: Level::error_if(!is_written_freely && history.is_certain(call.client, read)),
            })
        };
        if let Some((heir, late)) = writes.iter().find_map(|heir| Some((heir, late(heir)?))) {
            late.report(heir.step, &heir.path, call.path, cases);
        }
    }
}

impl Holding {
    fn of(node: &Ephemeral) -> Self {
        let lock_path = kept(if node.is_sequential { parent_of(&node.path) } else { &node.path });
        Self { lock_path, node_path: Arc::clone(&node.path), end: None, is_given_back: false }
    }
}

impl LateWrite {
    fn report(&self, heirs: Step, heirs_path: &str, target: &str, cases: &mut Cases) {
        cases.add(&ABOUT, self.level, target, || {
            let story = Story::new(format!(
                "Session {} wrote to {target} after its client's lock {} had passed to session {}, \
                 which writes there too.",
                self.step.session(),
                self.holding.lock_path,
                heirs.session()
            ));
            let story = match self.holding.end {
                Some(Removal { step, cause: Cause::Delete }) => {
                    story.at(step, &self.holding.node_path, "the lock is released")
                }
                end => story.and(end.map(|end| end.step), "the lock goes with the session"),
            };
            story
                .at(self.earlier.step, &self.earlier.path, self.note)
                .at(heirs, heirs_path, "written by the new holder")
                .at(self.step, &self.path, "written without the lock")
        });
    }
}

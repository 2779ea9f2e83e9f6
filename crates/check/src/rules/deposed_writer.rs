//! A client writes to what it read or wrote under a lock, after the lock has passed to another who
//! writes there.
//!
//! A write's *target* is the node that it sets, or the parent that it adds to.

use std::sync::Arc;

use zoolet_protocol::SessionId;
use zoolet_trace::Step;

use crate::call::{Call, Key, Read, Write, kept, parent_of};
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
const WRITES_MAX: usize = 8;

#[derive(Default)]
pub struct DeposedWriter {
    targets: Recent<(Key, bool), Target, 3500>,
    /// The holdings under which something was written, by the place of their node's creation.
    holdings: Recent<u64, Holding, 3500>,
    /// When a client that has expired last looked at a lock, or asked for it.
    looks: Recent<(SessionId, Key), u64, 3500>,
    /// The locks that each client held when its session expired.
    losses: Recent<(SessionId, Key), Loss, 3500>,
}

#[derive(Default)]
struct Target {
    /// One for each client and lock.
    writes: Vec<LockedWrite>,
    /// The locks that others write past, which so do not guard it.
    bypassed: Vec<Key>,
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
                return;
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
        if how.cause == Cause::Expiry
            && node.lost_delete.is_none()
            && (!node.is_sequential || node.is_entry() && history.is_first(node))
        {
            let holding = Holding { end: Some(how), ..Holding::of(node) };
            let own = (history.client_of(node.owner), node.lock());
            self.losses.insert(own, Loss { created: node.created, holding });
        }
        if let Some(holding) = self.holdings.get_mut(node.created.seq()) {
            holding.end = Some(how);
            holding.is_given_back = node.lost_delete.is_some()
                || how.cause != Cause::Expiry && how.step.session() == node.owner;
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
        let held: Vec<_> = history.held_by(call.session).filter(|it| it.key != call.key).collect();
        let is_known = self.targets.get(key).is_some();
        if !is_known && call.client != call.session && self.targets.has_forgotten() {
            cases.note_unseen("an expired client's writes to more than 3,500 paths under locks");
        }
        if !is_known && held.is_empty() {
            return;
        }
        if call.client != call.session && !is_added && !history.is_conditional {
            self.judge_first_write(call, &held, history, cases);
        }
        let target = self.targets.get_or_insert_with(key, Target::default);
        let holds = |lock| held.iter().any(|it| it.lock() == lock);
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
                    let late = LateWrite {
                        earlier: write.clone(),
                        note: "written under the lock",
                        holding: holding.clone(),
                        step: call.step(),
                        path: kept(call.path),
                        level: Level::error_if(
                            !holding.is_given_back
                                && !may_know
                                && history.is_certain(call.client, write.step),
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
        for node in held.iter().take(WRITES_MAX / 2) {
            let (client, lock, holding) = (call.client, node.lock(), node.created.seq());
            self.holdings.get_or_insert_with(holding, || Holding::of(node));
            target.writes.retain(|it| (it.client, it.lock) != (client, lock));
            target.writes.drain(..target.writes.len().saturating_sub(WRITES_MAX - 1));
            let (step, path) = (call.step(), kept(call.path));
            target.writes.push(LockedWrite { client, lock, holding, step, path });
        }
    }

    /// The client has read the node under a lock, lost that, and only now comes to write.
    fn judge_first_write(
        &self,
        call: &Call<'_>,
        held: &[&Ephemeral],
        history: &History,
        cases: &mut Cases,
    ) {
        let Some(Target { writes, bypassed, .. }) = self.targets.get((call.key, false)) else {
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
            let is_unguarded = !bypassed.contains(&lock) && held.iter().all(|it| it.lock() != lock);
            (is_stale && is_first && is_unguarded).then(|| LateWrite {
                earlier: LockedWrite { client: call.client, step: read, ..heir.clone() },
                note: "read under the lock",
                holding: holding.clone(),
                step: call.step(),
                path: kept(call.path),
                level: Level::error_if(history.is_certain(call.client, read)),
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

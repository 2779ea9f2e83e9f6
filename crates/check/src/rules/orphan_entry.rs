//! A live session has left an entry in a lock or election that it no longer tends, and someone waits
//! behind it.
//!
//! To tend an entry is to list its queue after creating it, to watch something there until it is
//! first, to look again when that watch fires, and to delete it in the end. A holder that does all
//! that and then keeps its entry may simply be at work.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use zoolet_protocol::path::parent_of;
use zoolet_protocol::{ErrorCode, EventType, SessionId};
use zoolet_trace::{Fate, Step};

use crate::call::{Call, Key, Read, Wake, Write, hash, kept};
use crate::cases::{About, Cases, Story};
use crate::finding::{Fix, Level};
use crate::history::{Cause, Effort, Ephemeral, History, Removal, Session};
use crate::recent::Recent;
use crate::rule::Rule;

pub const ABOUT: About = About {
    name: "orphan-entry",
    fix: Fix {
        plain: "Put a unique id in the entry's name. When you fail or give up, find it and delete it.",
        curator: "Use create().withProtection(), and delete().guaranteed() in a finally block.",
        kazoo: "Use a Lock, or delete the entry through retry in a finally block.",
    },
};

/// All of this is of ephemeral nodes that the history has, and goes with them.
#[derive(Default)]
pub struct OrphanEntry {
    /// A session's entries in one queue.
    places: HashMap<(SessionId, Key), Place>,
    /// Who last watched each entry from behind it.
    waiters: HashMap<Key, Waiter>,
    /// Who last watched each queue as a whole.
    queue_waiters: HashMap<Key, Waiter>,
    /// The client of each entry that went with its session.
    expired: Recent<Key, SessionId, 3000>,
    /// How many of those each session has tried to delete, by queue.
    released: Recent<(SessionId, Key), usize, 3000>,
    /// The queues that each client has listed again when the entry ahead went.
    relisted: Recent<(SessionId, Key), (), 3000>,
    /// The queues in which each session has watched its own entry or a later one, as in a group.
    followed: Recent<(SessionId, Key), (), 3000>,
}

#[derive(Default)]
struct Place {
    /// By the place of their creation.
    entries: BTreeMap<u64, Key>,
    /// Those that no listing has followed. One that was replaced has the fault that came before.
    unlisted: BTreeMap<u64, Option<Box<(Step, Effort)>>>,
    watches_queue: bool,
    /// The entry ahead that it watches, and whether that is the only one.
    awaits: Option<(Key, bool)>,
    /// A step that the client should follow up, and has not yet.
    lapse: Option<Box<(Neglect, Step, Effort)>>,
    mistake: Option<Box<Mistake>>,
}

/// The client has deleted its expired session's entry, where it meant the one that replaced it.
struct Mistake {
    /// The place of the replacement's creation.
    entry: u64,
    delete: (Step, Arc<str>),
    /// The delete of a later entry, which shows that the client has moved on.
    later: Option<(Step, Arc<str>)>,
}

struct Waiter {
    step: Step,
    path: Arc<str>,
    /// The place of its own entry's creation, and the kind of that entry.
    entry: (u64, Kind),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Neglect {
    /// A fault came before the listing, and the client has made another entry.
    Replaced,
    /// A fault came before the listing.
    Unlisted,
    LostDelete,
    /// It saw that it was not first, and set no watch.
    NeverWaited,
    /// The entry ahead went, and it did not look again.
    NeverWoke {
        was_next: bool,
    },
}

impl Rule for OrphanEntry {
    #[inline(always)]
    fn read(&mut self, call: &Call<'_>, read: Read, history: &History, _: &mut Cases) {
        if self.places.is_empty() || call.reply == Fate::Lost {
            return;
        }
        if read.is_listing() && call.is_ok() {
            self.note_listing(call, read.has_watch, history);
        } else if read.has_watch {
            self.note_watch(call, history);
        }
    }

    #[inline(always)]
    fn write(&mut self, call: &Call<'_>, write: Write<'_>, history: &History, _: &mut Cases) {
        if matches!(write, Write::Delete { .. }) {
            if call.client != call.session && call.result == Some(ErrorCode::NO_NODE) {
                self.note_stale_delete(call);
            }
        } else if call.is_ok()
            && let Some(node) = history.ephemeral(call.key)
            && node.is_sequential
            && node.owner == call.session
        {
            self.note_own_write(node, write.creates_ephemeral(), history);
        }
    }

    fn woken(&mut self, wake: &Wake<'_>, history: &History) {
        if wake.change == EventType::NODE_DELETED
            && let Some(place) = self.places.get_mut(&(wake.session, Key::of(parent_of(wake.path))))
            && let Some((_, was_next)) = place.awaits.take_if(|it| it.0 == wake.key)
        {
            let effort = history.effort(wake.session);
            place.lapse = Some(Box::new((Neglect::NeverWoke { was_next }, wake.step, effort)));
        }
    }

    fn removed(&mut self, node: &Ephemeral, how: Removal, history: &History, cases: &mut Cases) {
        if how.cause != Cause::Delete || how.step.session() != node.owner {
            self.judge(node, history, cases);
        }
        if !node.is_sequential {
            return;
        }
        if how.cause == Cause::Expiry {
            self.expired.insert(node.key, history.client_of(node.owner));
        }
        self.waiters.remove(&node.key);
        let own = (node.owner, node.parent);
        let Some(place) = self.places.get_mut(&own) else { return };
        place.entries.remove(&node.created.seq());
        place.unlisted.remove(&node.created.seq());
        (place.awaits, place.lapse) = (None, None);
        if let Some(mistake) = &mut place.mistake
            && how.cause == Cause::Delete
            && mistake.entry < node.created.seq()
        {
            mistake.later.get_or_insert_with(|| (how.step, Arc::clone(&node.path)));
        }
        if place.entries.is_empty() {
            self.places.remove(&own);
        }
        if history.is_alone_in_queue(node) {
            self.queue_waiters.remove(&node.parent);
        }
    }

    fn conclude(&self, history: &History, cases: &mut Cases) {
        let entries = self.places.values().flat_map(|place| place.entries.values());
        for node in entries.filter_map(|key| history.ephemeral(*key)) {
            self.judge(node, history, cases);
        }
    }
}

impl OrphanEntry {
    fn note_own_write(&mut self, node: &Ephemeral, is_new: bool, history: &History) {
        let (own, seq) = ((node.owner, node.parent), node.created.seq());
        if !is_new {
            if let Some(place) = self.places.get_mut(&own) {
                place.unlisted.remove(&seq);
                place.lapse = None;
            }
            return;
        }
        let place = self.places.entry(own).or_default();
        if let Some((&earlier, fault)) = place.unlisted.iter_mut().next_back()
            && let Some(interruption) = history.interruption(node.owner)
            && interruption.0.seq() > earlier
        {
            fault.get_or_insert_with(|| Box::new(interruption));
        }
        place.entries.insert(seq, node.key);
        place.unlisted.insert(seq, None);
    }

    /// Where each thread or latch deletes its old entry and then makes a new one, the two counts agree.
    fn note_stale_delete(&mut self, call: &Call<'_>) {
        if self.expired.remove(call.key) != Some(call.client) {
            return;
        }
        let own = (call.session, call.parent());
        let released = self.released.get_or_insert_with(own, || 0);
        if let Some(place) = self.places.get_mut(&own).filter(|it| it.entries.len() > *released)
            && let Some(&entry) = place.entries.keys().next_back()
        {
            let delete = (call.step(), kept(call.path));
            place.mistake = Some(Box::new(Mistake { entry, delete, later: None }));
        }
        *released += 1;
    }

    fn note_listing(&mut self, call: &Call<'_>, has_watch: bool, history: &History) {
        let Some(place) = self.places.get_mut(&(call.session, call.key)) else { return };
        let Some(newest) = place.newest(history) else { return };
        // One session may have an entry for each of its threads, and each lists once. A listing
        // with a watch may be one of many by the thread that waits.
        match has_watch {
            true => drop(place.unlisted.remove(&newest.created.seq())),
            false => drop(place.unlisted.pop_last()),
        }
        if place.lapse.as_ref().is_some_and(|it| matches!(it.0, Neglect::NeverWoke { .. })) {
            self.relisted.insert((call.client, call.key), ());
        }
        place.watches_queue |= has_watch;
        let must_wait = !place.watches_queue && place.awaits.is_none() && !history.is_first(newest);
        let effort = history.effort(call.session);
        place.lapse = must_wait.then(|| Box::new((Neglect::NeverWaited, call.step(), effort)));
        if has_watch && !history.is_first(newest) {
            self.queue_waiters.insert(call.key, Waiter::of(call, newest));
        }
    }

    fn note_watch(&mut self, call: &Call<'_>, history: &History) {
        let Some(place) = self.places.get_mut(&(call.session, call.parent())) else { return };
        place.lapse = None;
        // One that watches two entries of its own is following nodes, and waits for no turn.
        let is_own = |key| history.ephemeral(key).is_some_and(|it| it.owner == call.session);
        if place.newest(history).is_some_and(|own| own.key == call.key)
            && let Some((ahead, _)) = place.awaits.take_if(|it| is_own(it.0))
            && self.waiters.get(&ahead).is_some_and(|it| it.step.session() == call.session)
        {
            self.waiters.remove(&ahead);
        }
        // One that watches the queue as well is a cache, and watches every entry.
        let watched = history.ephemeral(call.key).filter(|_| !place.watches_queue);
        let Some((watched, own)) = watched.zip(place.newest(history)) else { return };
        if watched.created.seq() < own.created.seq() {
            place.awaits = Some((call.key, history.is_first(watched)));
            self.waiters.insert(call.key, Waiter::of(call, own));
        } else {
            self.followed.insert((call.session, own.parent), ());
        }
    }

    fn judge(&self, node: &Ephemeral, history: &History, cases: &mut Cases) {
        let Some(place) = self.places.get(&(node.owner, node.parent)) else { return };
        if let Some(Mistake { entry, delete, later: Some(later) }) = place.mistake.as_deref()
            && *entry == node.created.seq()
        {
            return cases.add(&ABOUT, Level::Error, &node.path, || {
                Story::new(format!(
                    "Session {} no longer tends its entry {}, and its later entries queue behind it.",
                    node.owner, node.path
                ))
                .at(node.created, &node.path, "the entry, which is never deleted")
                .at(delete.0, &delete.1, "the expired session's entry is deleted in its place")
                .at(later.0, &later.1, "a later entry has come and gone")
            });
        }
        let Some((neglect, step, since)) = place.neglect(node, history) else { return };
        let effort = history.effort(node.owner) - since;
        let is_behind = |it: &&Waiter| it.entry.0 > node.created.seq();
        // Members of a group watch it too, so that counts only if the entry is surely unwanted.
        let is_unwanted = matches!(neglect, Neglect::Replaced | Neglect::LostDelete);
        let of_queue =
            || self.queue_waiters.get(&node.parent).filter(is_behind).filter(|_| is_unwanted);
        let Some(waiter) = self.waiters.get(&node.key).or_else(of_queue) else { return };
        // The request that is held may be the very one that tends the entry.
        let is_held = history.session(node.owner).is_some_and(Session::is_held);
        if is_held || !effort.is_long() || !is_unwanted && !history.is_first(node) {
            return;
        }
        let (is_proven, note) = match neglect {
            Neglect::Replaced => (true, "after this, the client made another entry"),
            Neglect::Unlisted => (true, "after this, the client never looked at the queue"),
            Neglect::LostDelete => (true, "lost, and never sent again"),
            // A reader need not wait for other readers, and a writer behind it must.
            Neglect::NeverWaited if !waiter.entry.1.is_like(Kind::of(node)) => return,
            Neglect::NeverWaited => (true, "it was not first, and neither waited nor left"),
            // One that was next, or is at work, may have taken this event for its turn.
            Neglect::NeverWoke { was_next } => {
                let own = (history.client_of(node.owner), node.parent);
                let must_look = !was_next || self.relisted.get(own).is_some();
                (must_look && effort.requests == 0, "the entry ahead went, and it never looked")
            }
        };
        let may_be_group = self.followed.get((waiter.step.session(), node.parent)).is_some()
            && !node.is_unanswered
            && neglect != Neglect::LostDelete;
        cases.add(&ABOUT, Level::error_if(is_proven && !may_be_group), &node.path, || {
            let (path, owner) = (&*node.path, node.owner);
            let story = Story::new(format!(
                "Session {owner} no longer tends its entry {path}, and session {} waits behind it.",
                waiter.step.session()
            ));
            let story = match neglect {
                Neglect::LostDelete => story.at(step, path, note),
                Neglect::NeverWaited => story.at(step, parent_of(path), note),
                _ => story.and(step, note),
            };
            story.at(node.created, path, "the entry").at(
                waiter.step,
                &waiter.path,
                "waits behind it",
            )
        });
    }
}

impl Place {
    /// With the step that shows it, and the session's effort at the time.
    fn neglect(&self, node: &Ephemeral, history: &History) -> Option<(Neglect, Step, Effort)> {
        let seq = node.created.seq();
        match (&node.lost_delete, self.unlisted.get(&seq)) {
            (Some(delete), _) => Some((Neglect::LostDelete, delete.0, delete.1)),
            (_, Some(Some(fault))) => Some((Neglect::Replaced, fault.0, fault.1)),
            (_, Some(None)) => {
                let (fault, effort) =
                    history.interruption(node.owner).filter(|(it, _)| it.seq() > seq)?;
                Some((Neglect::Unlisted, fault, effort))
            }
            _ => self.lapse.as_deref().copied().filter(|_| self.entries.len() == 1),
        }
    }

    fn newest<'a>(&self, history: &'a History) -> Option<&'a Ephemeral> {
        history.ephemeral(*self.entries.values().next_back()?)
    }
}

impl Waiter {
    fn of(call: &Call<'_>, own: &Ephemeral) -> Self {
        let entry = (own.created.seq(), Kind::of(own));
        Self { step: call.step(), path: kept(call.path), entry }
    }
}

/// Entries of one kind differ only in their number and in an id. That is either at the start of their
/// name and of one length, or anywhere and in digits.
#[derive(Clone, Copy)]
struct Kind {
    ending: u64,
    letters: u64,
}

impl Kind {
    fn of(node: &Ephemeral) -> Self {
        let name = node.path.trim_end_matches(|it: char| it.is_ascii_digit()).as_bytes();
        let letters = name.iter().filter(|it| !it.is_ascii_hexdigit() && **it != b'-');
        Self {
            ending: hash((name.len(), name.last_chunk::<5>())),
            letters: hash(letters.collect::<Vec<_>>()),
        }
    }

    fn is_like(self, other: Self) -> bool {
        self.ending == other.ending || self.letters == other.letters
    }
}

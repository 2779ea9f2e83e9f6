//! A bounded record of what clients asked and were told. It holds paths, and never data, ACLs or
//! credentials.

mod entry;
mod filter;
mod needs;
mod ring;

pub use entry::JournalEntry;
pub(crate) use entry::{Entry, EntryKind, EntryResult};
pub use filter::JournalFilter;
use filter::Matcher;
use needs::Needs;
pub use needs::OldestRelease;
use ring::Ring;
use slab::Slab;

use crate::error::ControlError;

/// A longer path is cut, so that the journal is bounded in bytes too.
const PATH_BYTES_MAX: usize = 1024;

/// A call that waits for an entry. It sees each one, also those that are dropped at once.
#[derive(Debug)]
struct Waiter {
    matcher: Matcher,
    found: Option<JournalEntry>,
}

#[derive(Debug)]
pub(crate) struct Journal {
    /// Kept apart, so that the events of one write do not push out the write itself.
    events: Ring,
    others: Ring,
    next_seq: u64,
    waiters: Slab<Waiter>,
    /// What new entries are stamped with.
    pub time_ms: i64,
    /// Of all requests, also those whose entries are gone.
    pub needs: Needs,
}

impl Journal {
    pub fn new(entries_max: usize) -> Self {
        Self {
            events: Ring::new(entries_max),
            others: Ring::new(entries_max),
            next_seq: 1,
            waiters: Slab::new(),
            time_ms: 0,
            needs: Needs::default(),
        }
    }

    #[inline(always)]
    pub fn record(&mut self, entry: Entry, path: Option<&str>) {
        let seq = self.reserve(1);
        self.record_at(seq, entry, path);
    }

    /// Sets `count` places aside, and gives the first. A request's result is known only after the
    /// events that it causes, and is to be read before them.
    #[inline]
    pub fn reserve(&mut self, count: usize) -> u64 {
        let seq = self.next_seq;
        self.next_seq += count as u64;
        seq
    }

    #[inline(always)]
    pub fn record_at(&mut self, seq: u64, entry: Entry, path: Option<&str>) {
        if !self.waiters.is_empty() {
            self.show_waiters(seq, &entry, path);
        }
        let ring = if entry.kind == EntryKind::Event { &mut self.events } else { &mut self.others };
        ring.insert(seq, self.time_ms, entry, path);
    }

    pub fn clear(&mut self) {
        self.events.clear();
        self.others.clear();
        self.needs = Needs::default();
    }

    /// The `seq` of the latest entry.
    pub fn last_seq(&self) -> u64 {
        self.next_seq - 1
    }

    /// Oldest first, with a `dropped` entry where some that might fit are gone.
    pub fn select(&self, filter: &JournalFilter) -> Result<Vec<JournalEntry>, ControlError> {
        let (matcher, limit) = (filter.matcher()?, filter.limit.unwrap_or(usize::MAX));
        let mut found: Vec<_> = self.gaps(&matcher).collect();
        for ring in [&self.events, &self.others] {
            match filter.after {
                Some(_) => found.extend(ring.select(&matcher).take(limit).map(Into::into)),
                None => found.extend(ring.select(&matcher).rev().take(limit).map(Into::into)),
            }
        }
        found.sort_by_key(|entry| entry.seq);
        match filter.after {
            Some(_) => found.truncate(limit),
            None => drop(found.drain(..found.len().saturating_sub(limit))),
        }
        Ok(found)
    }

    /// Begins to look for the first entry that `filter` picks, among those kept and those to come.
    pub fn add_waiter(&mut self, filter: &JournalFilter) -> Result<usize, ControlError> {
        let matcher = filter.matcher()?;
        let firsts = [&self.events, &self.others].map(|ring| ring.select(&matcher).next());
        let found = firsts.into_iter().flatten().min_by_key(|line| line.seq).map(Into::into);
        Ok(self.waiters.insert(Waiter { matcher, found }))
    }

    pub fn found_by(&self, waiter: usize) -> Option<&JournalEntry> {
        self.waiters[waiter].found.as_ref()
    }

    /// Whether the entry that `waiter` wants may have been dropped before it began to look.
    pub fn may_have_dropped(&self, waiter: usize) -> bool {
        self.gaps(&self.waiters[waiter].matcher).next().is_some()
    }

    pub fn remove_waiter(&mut self, waiter: usize) {
        self.waiters.remove(waiter);
    }

    fn gaps(&self, matcher: &Matcher) -> impl Iterator<Item = JournalEntry> {
        let events = self.events.gap(matcher, "events").filter(|_| matcher.may_pick_events());
        let others = self.others.gap(matcher, "entries").filter(|_| matcher.may_pick_others());
        events.into_iter().chain(others)
    }

    #[cold]
    fn show_waiters(&mut self, seq: u64, entry: &Entry, path: Option<&str>) {
        for (_, Waiter { matcher, found }) in &mut self.waiters {
            if found.as_ref().is_none_or(|later| seq < later.seq) && matcher.picks(seq, entry, path)
            {
                *found = Some(entry.describe(seq, self.time_ms, path.map(String::from)));
            }
        }
    }
}

//! The journal's entries around a run's faults. They are copied as they come, since a long test
//! pushes them out of the journal, and a reset clears it.

use crate::journal::Journal;
use crate::{JournalEntry, JournalFilter};

/// For each fault.
const ENTRIES_BEFORE: u64 = 1000;
const ENTRIES_AFTER: u64 = 2000;

#[derive(Debug, Default)]
pub(super) struct Timeline {
    pub entries: Vec<JournalEntry>,
    /// The entries after the first number and up to the second are still to be copied.
    wanted: (u64, u64),
    /// If this entry is gone, the journal has been reset, and what follows is another test's.
    witness: u64,
}

impl Timeline {
    /// A fault begins at the entry after `seq`.
    pub fn note_fault(&mut self, seq: u64) {
        let copied = self.entries.last().map_or(0, |entry| entry.seq);
        self.wanted = (copied.max(seq.saturating_sub(ENTRIES_BEFORE)), seq + ENTRIES_AFTER);
        self.witness = seq + 1;
    }

    pub fn copy_from(&mut self, journal: &Journal) {
        let (after, last) = (self.wanted.0, self.wanted.1.min(journal.last_seq()));
        if after >= last || self.witness > last {
            return;
        }
        let filter = JournalFilter::default().after(after.min(self.witness - 1)).before(last + 1);
        let found = journal.select(&filter).unwrap_or_default();
        if found.iter().any(|entry| entry.seq == self.witness) {
            self.entries.extend(found.into_iter().filter(|entry| entry.seq > after));
            self.witness = self.entries.last().map_or(self.witness, |entry| entry.seq);
            self.wanted.0 = last;
        } else {
            self.wanted.1 = after;
        }
    }
}

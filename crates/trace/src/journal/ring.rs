//! The latest entries of one kind, and how many came before them.

use std::collections::VecDeque;

use super::entry::{Entry, JournalEntry, shorten};
use super::filter::Matcher;

#[derive(Debug)]
struct Line {
    entry: Entry,
    path: Option<String>,
}

#[derive(Debug)]
pub(super) struct Ring {
    /// In the order of `seq`.
    lines: VecDeque<Line>,
    pub lines_max: usize,
    dropped: u64,
    /// The last that was dropped. Its room takes the next path, so a full ring allocates nothing.
    last_dropped: Option<Line>,
}

impl Ring {
    pub fn new(lines_max: usize) -> Self {
        Self { lines: VecDeque::new(), lines_max, dropped: 0, last_dropped: None }
    }

    #[inline(always)]
    pub fn insert(&mut self, entry: Entry, path: Option<&str>) {
        let path = path.map(|path| {
            let room = self.last_dropped.as_mut().and_then(|line| line.path.take());
            let mut room = room.unwrap_or_default();
            room.clear();
            room.push_str(shorten(path));
            room
        });
        if self.lines.back().is_none_or(|last| last.entry.seq < entry.seq) {
            self.lines.push_back(Line { entry, path });
        } else {
            let place = self.lines.partition_point(|line| line.entry.seq < entry.seq);
            self.lines.insert(place, Line { entry, path });
        }
        if self.lines.len() > self.lines_max {
            self.dropped += 1;
            self.last_dropped = self.lines.pop_front();
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.lines_max);
    }

    pub fn select(&self, matcher: &Matcher) -> impl DoubleEndedIterator<Item = JournalEntry> {
        let start = self.lines.partition_point(|line| line.entry.seq <= matcher.after);
        let lines = self.lines.range(start..);
        let picked = lines.filter(|line| matcher.picks(&line.entry, line.path.as_deref()));
        picked.map(|line| line.entry.describe(line.path.as_deref()))
    }

    /// The entry that stands for the dropped ones, which are called `what`.
    pub fn gap(&self, what: &str) -> Option<JournalEntry> {
        let Entry { seq, time_ms, zxid, .. } = self.last_dropped.as_ref()?.entry;
        Some(JournalEntry::dropped(seq, time_ms, zxid, format!("{} {what}", self.dropped)))
    }
}

//! The latest entries of one kind, and how many came before them.

use std::collections::VecDeque;

use zoolet_protocol::{SessionId, Zxid};

use super::filter::Matcher;
use super::{Entry, EntryKind, JournalEntry, PATH_BYTES_MAX};

#[derive(Debug)]
pub(super) struct Line {
    pub seq: u64,
    time_ms: i64,
    entry: Entry,
    path: Option<String>,
}

impl From<&Line> for JournalEntry {
    fn from(line: &Line) -> Self {
        line.entry.describe(line.seq, line.time_ms, line.path.clone())
    }
}

/// What has been dropped, as of the latest such entry.
#[derive(Debug, Default)]
struct Dropped {
    count: u64,
    seq: u64,
    time_ms: i64,
    zxid: Zxid,
}

#[derive(Debug)]
pub(super) struct Ring {
    /// In the order of `seq`.
    lines: VecDeque<Line>,
    lines_max: usize,
    dropped: Dropped,
    /// The room of the last path that was dropped, so that a full ring allocates nothing.
    spare: String,
}

impl Ring {
    pub fn new(lines_max: usize) -> Self {
        Self {
            lines: VecDeque::new(),
            lines_max,
            dropped: Dropped::default(),
            spare: String::new(),
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, seq: u64, time_ms: i64, entry: Entry, path: Option<&str>) {
        let path = path.map(|path| {
            let mut room = std::mem::take(&mut self.spare);
            path[..path.floor_char_boundary(PATH_BYTES_MAX)].clone_into(&mut room);
            room
        });
        let line = Line { seq, time_ms, entry, path };
        if self.lines.back().is_none_or(|last| last.seq < seq) {
            self.lines.push_back(line);
        } else {
            self.lines.insert(self.lines.partition_point(|other| other.seq < seq), line);
        }
        if self.lines.len() > self.lines_max
            && let Some(Line { seq, time_ms, entry, path }) = self.lines.pop_front()
        {
            let (count, seq) = (self.dropped.count + 1, seq.max(self.dropped.seq));
            self.dropped = Dropped { count, seq, time_ms, zxid: entry.zxid };
            self.spare = path.unwrap_or_default();
        }
    }

    pub fn clear(&mut self) {
        self.lines.clear();
        self.dropped = Dropped::default();
    }

    pub fn select(&self, matcher: &Matcher) -> impl DoubleEndedIterator<Item = &Line> {
        let start = self.lines.partition_point(|line| line.seq <= matcher.after);
        let lines = self.lines.range(start..);
        lines.filter(|line| matcher.picks(line.seq, &line.entry, line.path.as_deref()))
    }

    /// The entry that stands for the dropped ones, if `matcher` reaches back to them.
    pub fn gap(&self, matcher: &Matcher, what: &str) -> Option<JournalEntry> {
        let Dropped { count, seq, time_ms, zxid } = self.dropped;
        let seq = seq.min(matcher.before.saturating_sub(1));
        (matcher.after < seq).then(|| {
            let entry = Entry::new(SessionId(0), EntryKind::Dropped, zxid);
            JournalEntry { result: format!("{count} {what}"), ..entry.describe(seq, time_ms, None) }
        })
    }
}

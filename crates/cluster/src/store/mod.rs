//! openraft's log and vote, and a few records of our own, in one redb file.

mod tables;
mod writer;

use std::collections::VecDeque;
use std::fmt::Debug;
use std::fs;
use std::io::{self, ErrorKind::NotFound};
use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use openraft::storage::{IOFlushed, RaftLogStorage};
use openraft::{EntryPayload, LogState, RaftLogReader};
use parking_lot::Mutex;
use redb::{Database, ReadableDatabase, ReadableTable, TableError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{oneshot, watch};
use zoolet_storage::MemberDirectory;

use self::tables::*;
use self::writer::{File, Job, Waiter, Write};
use crate::types::{Entry, LogId, Types, Vote};

const FILE_CACHE_BYTES: usize = 1 << 20;
/// Of the entries that stay in memory once they are written, for followers that are a little behind.
const RECENT_BYTES_MAX: usize = 2 << 20;
/// One message to a follower takes no further entry past this size.
const SENT_BYTES_MAX: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct Store(Arc<Shared>);

struct Shared {
    file: Arc<File>,
    log: Mutex<Log>,
    vote: watch::Sender<Option<Vote>>,
    /// `None` only while it is dropped.
    writer: Option<(mpsc::Sender<Job>, JoinHandle<()>)>,
}

#[derive(Default)]
struct Log {
    /// The last entries, with all that are not written yet.
    recent: VecDeque<Entry>,
    recent_bytes: usize,
    last: Option<LogId>,
    purged: Option<LogId>,
    committed: Option<LogId>,
    /// Only a restart needs it, and may do with an older one. So it waits for another write.
    is_committed_unwritten: bool,
}

impl Store {
    pub fn open(directory: &MemberDirectory) -> io::Result<Self> {
        let path = directory.log_store();
        let opened = Self::open_unnamed(directory, &path);
        opened.map_err(|error| io::Error::other(format!("cannot open {}: {error}", path.display())))
    }

    fn open_unnamed(directory: &MemberDirectory, path: &Path) -> io::Result<Self> {
        let mut builder = Database::builder();
        builder.set_cache_size(FILE_CACHE_BYTES).set_check_integrity_on_open(true);
        // A kill while redb lays out a new file would leave one that looks damaged.
        let is_new =
            fs::metadata(path).map_or_else(|error| error.kind() == NotFound, |it| it.len() == 0);
        let database = if is_new {
            let unfinished = path.with_extension("tmp");
            fs::write(&unfinished, [])?;
            let database = builder.create(&unfinished).map_err(io::Error::other)?;
            fs::rename(unfinished, path)?;
            directory.sync_log_store_name().map_err(io::Error::other)?;
            database
        } else {
            builder.open(path).map_err(io::Error::other)?
        };
        let last: Option<Entry> = match read_table(&database, ENTRIES)? {
            Some(table) => table.last().map_err(io::Error::other)?.map(|it| decode(it.1.value())),
            None => None,
        }
        .transpose()?;
        let last = last.map(|entry| entry.log_id);
        let file = Arc::new(File {
            database,
            path: path.into(),
            written_before: last.map_or(0, |last| last.index + 1).into(),
            failure: OnceLock::new(),
        });
        let format = get::<u32>(&file, FORMAT)?;
        if let Some(other) = format.filter(|format| *format != FORMAT_VERSION) {
            let reason = format!("it has format {other}, and this zoolet reads {FORMAT_VERSION}");
            return Err(io::Error::other(reason));
        }
        let (purged, vote) = (get(&file, PURGED)?, watch::Sender::new(get(&file, VOTE)?));
        let committed = get::<Option<LogId>>(&file, COMMITTED)?.flatten();
        let log = Log { last: last.max(purged), purged, committed, ..Log::default() };
        let (jobs, received) = mpsc::channel();
        if format.is_none() {
            let write = Write::Put(FORMAT, encode(&FORMAT_VERSION));
            _ = jobs.send(Job(vec![write], Waiter::Raft(IOFlushed::noop())));
        }
        let own = Arc::clone(&file);
        let thread = thread::Builder::new().name("zoolet-log".into());
        let thread = thread.spawn(move || writer::run(&own, &received))?;
        Ok(Self(Arc::new(Shared {
            file,
            log: Mutex::new(log),
            vote,
            writer: Some((jobs, thread)),
        })))
    }

    pub fn vote(&self) -> Option<Vote> {
        *self.0.vote.borrow()
    }

    pub fn term(&self) -> u64 {
        self.vote().map_or(0, |vote| vote.leader_id.term)
    }

    pub async fn until_term_after(&self, term: u64) {
        let is_later = |vote: &Option<Vote>| vote.is_some_and(|vote| vote.leader_id.term > term);
        _ = self.0.vote.subscribe().wait_for(is_later).await;
    }

    pub fn last_log_id(&self) -> Option<LogId> {
        self.0.log.lock().last
    }

    /// Why nothing more can be written.
    pub fn failure(&self) -> Option<&str> {
        self.0.file.failure.get().map(String::as_str)
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        get(&self.0.file, name)
    }

    /// Returns once it is on the disk.
    pub async fn put(&self, name: &'static str, value: &impl Serialize) -> io::Result<()> {
        self.write(vec![Write::Put(name, encode(value))]).await
    }

    async fn write(&self, writes: Vec<Write>) -> io::Result<()> {
        let (done, outcome) = oneshot::channel();
        self.submit(writes, Waiter::Task(done))?;
        outcome.await.map_err(io::Error::other)?
    }

    fn submit(&self, mut writes: Vec<Write>, waiter: Waiter) -> io::Result<()> {
        let mut log = self.0.log.lock();
        if std::mem::take(&mut log.is_committed_unwritten) {
            writes.push(Write::Put(COMMITTED, encode(&log.committed)));
        }
        let (jobs, _) = self.0.writer.as_ref().expect("it is not being dropped");
        jobs.send(Job(writes, waiter)).map_err(|_| io::Error::other("the log's thread has ended"))
    }

    /// At least one entry if there is one, and no further one past `bytes_max`.
    fn read(&self, start: u64, end: u64, bytes_max: usize) -> io::Result<Vec<Entry>> {
        let log = self.0.log.lock();
        let start = start.max(log.purged.map_or(0, |purged| purged.index + 1));
        let end = end.min(log.last.map_or(0, |last| last.index + 1));
        let recent_start = log.recent.front().map_or(end, |entry| entry.log_id.index);
        let (mut entries, mut bytes) = (Vec::new(), 0);
        let mut take = |entry: Entry| {
            bytes += size(&entry);
            entries.push(entry);
            bytes < bytes_max
        };
        if start < recent_start.min(end)
            && let Some(table) = read_table(&self.0.file.database, ENTRIES)?
        {
            for stored in table.range(start..recent_start.min(end)).map_err(io::Error::other)? {
                if !take(decode(stored.map_err(io::Error::other)?.1.value())?) {
                    return Ok(entries);
                }
            }
        }
        let first = log.recent.partition_point(|entry| entry.log_id.index < start);
        let wanted = log.recent.range(first..).take_while(|entry| entry.log_id.index < end);
        _ = wanted.cloned().all(take);
        Ok(entries)
    }
}

impl Log {
    fn forget(&mut self, is_spent: impl Fn(&Entry) -> bool) {
        self.recent.retain(|entry| !is_spent(entry));
        self.recent_bytes = self.recent.iter().map(size).sum();
    }
}

impl Drop for Shared {
    /// Waits for the thread, so that the file is free for another server in this process.
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.writer.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}

impl RaftLogReader<Types> for Store {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<Entry>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let start = match range.start_bound() {
            Bound::Included(index) => *index,
            Bound::Excluded(index) => index.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(index) => index.saturating_add(1),
            Bound::Excluded(index) => *index,
            Bound::Unbounded => u64::MAX,
        };
        self.read(start, end, usize::MAX)
    }

    async fn limited_get_log_entries(&mut self, start: u64, end: u64) -> io::Result<Vec<Entry>> {
        self.read(start, end, SENT_BYTES_MAX)
    }

    async fn read_vote(&mut self) -> io::Result<Option<Vote>> {
        Ok(self.vote())
    }
}

impl RaftLogStorage<Types> for Store {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let log = self.0.log.lock();
        Ok(LogState { last_purged_log_id: log.purged, last_log_id: log.last })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &Vote) -> io::Result<()> {
        self.0.vote.send_replace(Some(*vote));
        self.put(VOTE, vote).await
    }

    async fn save_committed(&mut self, committed: Option<LogId>) -> io::Result<()> {
        let mut log = self.0.log.lock();
        (log.committed, log.is_committed_unwritten) = (committed, true);
        Ok(())
    }

    async fn read_committed(&mut self) -> io::Result<Option<LogId>> {
        Ok(self.0.log.lock().committed)
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = Entry> + Send,
    {
        let entries: Vec<_> = entries.into_iter().collect();
        {
            let log = &mut *self.0.log.lock();
            let written_before = self.0.file.written_before.load(Acquire);
            while log.recent_bytes > RECENT_BYTES_MAX
                && let Some(old) = log.recent.pop_front_if(|it| it.log_id.index < written_before)
            {
                log.recent_bytes -= size(&old);
            }
            log.recent_bytes += entries.iter().map(size).sum::<usize>();
            log.recent.extend(entries.iter().cloned());
            log.last = entries.last().map(|entry| entry.log_id).or(log.last);
        }
        self.submit(vec![Write::Append(entries)], Waiter::Raft(callback))
    }

    async fn truncate_after(&mut self, last: Option<LogId>) -> io::Result<()> {
        let end = last.map_or(0, |last| last.index + 1);
        let kept = self.read(end.saturating_sub(1), end, usize::MAX)?.pop();
        {
            let mut log = self.0.log.lock();
            log.forget(|entry| entry.log_id.index >= end);
            if log.last.is_some_and(|last| last.index >= end) {
                log.last = kept.map(|entry| entry.log_id).or(log.purged);
            }
        }
        self.write(vec![Write::RemoveFrom(end)]).await
    }

    async fn purge(&mut self, up_to: LogId) -> io::Result<()> {
        {
            let mut log = self.0.log.lock();
            log.forget(|entry| entry.log_id.index <= up_to.index);
            log.purged = Some(up_to);
            log.last = log.last.filter(|last| last.index > up_to.index).or(log.purged);
        }
        let writes = vec![Write::RemoveUpTo(up_to.index), Write::Put(PURGED, encode(&up_to))];
        self.submit(writes, Waiter::Raft(IOFlushed::noop()))
    }
}

fn size(entry: &Entry) -> usize {
    size_of::<Entry>()
        + match &entry.payload {
            EntryPayload::Normal(command) => command.bytes(),
            _ => 0,
        }
}

fn get<T: DeserializeOwned>(file: &File, name: &str) -> io::Result<Option<T>> {
    let Some(table) = read_table(&file.database, RECORDS)? else { return Ok(None) };
    table.get(name).map_err(io::Error::other)?.map(|value| decode(value.value())).transpose()
}

/// `None` before the first write.
fn read_table<K: redb::Key + 'static>(
    database: &Database,
    table: redb::TableDefinition<'_, K, &'static [u8]>,
) -> io::Result<Option<redb::ReadOnlyTable<K, &'static [u8]>>> {
    match database.begin_read().map_err(io::Error::other)?.open_table(table) {
        Err(TableError::TableDoesNotExist(_)) => Ok(None),
        opened => opened.map(Some).map_err(io::Error::other),
    }
}

//! The thread that writes the log's file. Whatever gathers during one sync shares the next.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Release};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock};

use openraft::storage::IOFlushed;
use redb::Database;
use tokio::sync::oneshot;

use super::tables::{ENTRIES, RECORDS, encode};
use crate::types::{Entry, Types};

pub(super) enum Write {
    Append(Vec<Entry>),
    Put(&'static str, Vec<u8>),
    RemoveFrom(u64),
    RemoveUpTo(u64),
}

pub(super) enum Waiter {
    Raft(IOFlushed<Types>),
    Task(oneshot::Sender<io::Result<()>>),
}

/// Its writes reach the disk together, and after those of all earlier jobs.
pub(super) struct Job(pub Vec<Write>, pub Waiter);

pub(super) struct File {
    pub database: Database,
    pub path: PathBuf,
    /// The entries before this index can be read from the database.
    pub written_before: AtomicU64,
    /// Nothing is written after it.
    pub failure: OnceLock<String>,
}

pub(super) fn run(file: &Arc<File>, jobs: &Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        let jobs: Vec<_> = [first].into_iter().chain(jobs.try_iter()).collect();
        if file.failure.get().is_none()
            && let Err(error) = commit(file, jobs.iter().flat_map(|job| &job.0))
        {
            _ = file.failure.set(format!("cannot write {}: {error}", file.path.display()));
        }
        for Job(_, waiter) in jobs {
            let outcome = file.failure.get().map_or(Ok(()), |why| Err(io::Error::other(&**why)));
            match waiter {
                Waiter::Raft(callback) => callback.io_completed(outcome),
                Waiter::Task(sender) => drop(sender.send(outcome)),
            }
        }
    }
}

fn commit<'a>(file: &File, writes: impl Iterator<Item = &'a Write>) -> Result<(), redb::Error> {
    let mut transaction = file.database.begin_write()?;
    // With one sync, damage to the last commit would pass for a torn write, and be dropped unseen.
    transaction.set_two_phase_commit(true);
    let mut end = None;
    {
        let mut entries = transaction.open_table(ENTRIES)?;
        let mut records = transaction.open_table(RECORDS)?;
        for write in writes {
            match write {
                Write::Append(appended) => {
                    for entry in appended {
                        entries.insert(entry.log_id.index, &*encode(entry))?;
                        end = Some(entry.log_id.index + 1);
                    }
                }
                Write::Put(name, value) => drop(records.insert(name, &**value)?),
                Write::RemoveFrom(index) => {
                    entries.retain_in(*index.., |_, _| false)?;
                    end = Some(*index);
                }
                Write::RemoveUpTo(index) => entries.retain_in(..=*index, |_, _| false)?,
            }
        }
    }
    transaction.commit()?;
    end.into_iter().for_each(|end| file.written_before.store(end, Release));
    Ok(())
}

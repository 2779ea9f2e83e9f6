//! From the files to the state: the newest sound snapshot, then every transaction after it.
//!
//! Damage is passed over only where the zxids prove that nothing is lost with it.

mod load_report;
mod ttl_3_5_3;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tracing::warn;
use zoolet_protocol::Zxid;
use zoolet_state::{NodeKind, Now, Settings, Snapshot, State};

use self::load_report::LoadReport;

use crate::directory::{DataFile, Directory, first_log_after, member_files, no_log_marker};
use crate::error::{Context, Damage, StorageError};
use crate::log::{Entry, LogReader, record};
use crate::snapshot::{self, Loaded, UNKNOWN_ACL};

/// The first transaction of a standalone server, and that of an ensemble.
const FIRST_ZXIDS: [Zxid; 2] = [Zxid(1), Zxid(1 << 32 | 1)];

/// No server gets this far, and counting on from here could overflow.
const LAST_EPOCH: Zxid = Zxid((i32::MAX as i64) << 32);

pub(crate) struct Recovered {
    pub state: State,
    /// How long the snapshot took to load.
    pub snapshot_time: Duration,
    /// The transactions that the snapshot lacked. They count towards the next one.
    pub replayed_count: u64,
    pub replayed_bytes: u64,
    /// Whether the newest snapshot is damaged, or there is none.
    pub needs_snapshot: bool,
    /// The newest log, and where its records end.
    last_log: Option<(PathBuf, u64)>,
    /// The zxids of the damaged snapshots, through which the logs must lead.
    damaged: Vec<Zxid>,
}

impl Recovered {
    /// Cuts off a torn tail. Then syncs what was read, since a server that was killed may have
    /// left it in the cache alone, and clients are about to see it.
    pub fn repair_and_sync(&self, directory: &Directory) -> Result<(), StorageError> {
        match &self.last_log {
            Some((path, end)) if *end > record::FILE_HEADER.len() as u64 => {
                let mut log = directory.disk.write(path, false).context("open", path)?;
                log.resize(*end).context("trim", path)?;
                log.sync().context("sync", path)?;
            }
            // The next log needs its name.
            Some((path, _)) => directory.remove(path)?,
            None if self.state.zxid() == Zxid(0) => {
                if self.needs_snapshot {
                    no_log_marker::set(directory, Zxid(0));
                }
                return Ok(());
            }
            None => {}
        }
        directory.sync(&directory.snapshot_home)?;
        directory.sync(&directory.log_home)
    }
}

/// Reads, and changes no file.
pub(crate) struct Recovery<'a> {
    directory: &'a Directory,
    frame_bytes: usize,
    report: LoadReport,
}

impl<'a> Recovery<'a> {
    pub fn new(directory: &'a Directory, frame_bytes: usize) -> Self {
        Self { directory, frame_bytes, report: LoadReport::start() }
    }

    pub fn run(
        &self,
        trust_empty: bool,
        settings: Settings,
        now: Now,
    ) -> Result<Recovered, StorageError> {
        let started = Instant::now();
        member_files::check(self.directory)?;
        self.directory.refuse_misplaced_files()?;
        let (snapshots, logs) = (self.directory.snapshots()?, self.directory.logs()?);
        let mut damaged = Vec::new();
        let sound = snapshots.iter().rev().find_map(|file| {
            let snapshot = self.load(file).map_err(|error| damaged.push((file.zxid, error)));
            Some((file.zxid, snapshot.ok()?))
        });
        let needs_snapshot = sound.is_none() || !damaged.is_empty();
        let (zxid, Loaded { snapshot, has_unknown_acls }) = match (sound, damaged.first()) {
            (Some(sound), _) => sound,
            (None, Some((_, damage))) => return Err(damage.clone()),
            (None, None) => without_snapshot(&logs, trust_empty)?,
        };

        let newest_in_snapshot = snapshot.zxid;
        let mut snapshot = Snapshot { zxid, ..snapshot };
        if settings.ttl_nodes && settings.ttl_owners_of_3_5_3 {
            ttl_3_5_3::convert(&mut snapshot);
        }
        let allows_ttl_nodes = settings.ttl_nodes;
        let state = State::from_snapshot(settings, snapshot, now);
        let mut recovered = Recovered {
            state,
            snapshot_time: started.elapsed(),
            replayed_count: 0,
            replayed_bytes: 0,
            needs_snapshot,
            last_log: None,
            damaged: damaged.iter().map(|(zxid, _)| *zxid).collect(),
        };
        let replay = self.replay(&logs[first_log_after(&logs, zxid)..], &mut recovered);
        let reached = recovered.state.zxid();
        match (replay, damaged.first()) {
            (Err(cause), None) => return Err(cause),
            (Err(cause), Some((_, damage))) => return Err(no_fallback(damage, cause)),
            (Ok(()), Some((zxid, damage))) if reached < *zxid => {
                return Err(no_fallback(damage, StorageError::LogsEnd(reached)));
            }
            (Ok(()), _) => {}
        }

        if reached >= LAST_EPOCH {
            let path = self.directory.snapshot_home.clone();
            return Err(StorageError::ZxidsUsedUp { path, reached });
        }
        if logs.is_empty()
            && !snapshots.is_empty()
            && !no_log_marker::is_set(self.directory, reached)
        {
            warn!(
                "there is a snapshot, but no log in {}; if dataLogDir was elsewhere, the writes \
                 after {reached} are missing",
                self.directory.log_home.display()
            );
        }
        for (_, damage) in damaged {
            warn!("{damage}; an older snapshot and the logs took its place, and nothing is lost");
        }
        if newest_in_snapshot > reached {
            warn!(
                "the snapshot holds some changes up to {newest_in_snapshot}, but the logs end at \
                 {reached}; if a log is missing, stop the server and restore it"
            );
        }
        if has_unknown_acls {
            warn_of_unknown_acls(&recovered.state);
        }
        if !allows_ttl_nodes {
            warn_of_ttl_nodes(&recovered.state);
        }
        recovered.state.finish_recovery(now);
        Ok(recovered)
    }

    fn load(&self, file: &DataFile) -> Result<Loaded, StorageError> {
        let source = self.directory.disk.read(&file.path).context("read", &file.path)?;
        snapshot::read(self.report.watch(file, source), self.frame_bytes)
            .map_err(|damage| damage.in_file(&file.path))
    }

    fn replay(&self, logs: &[DataFile], recovered: &mut Recovered) -> Result<(), StorageError> {
        let snapshot_zxid = recovered.state.zxid();
        for (index, log) in logs.iter().enumerate() {
            let (end, outcome) = self.replay_log(log, snapshot_zxid, recovered)?;
            let reached = recovered.state.zxid();
            let next = logs.get(index + 1).map(|next| next.zxid);
            match outcome {
                Ok(Tail::Clean) => {}
                Ok(Tail::Torn) if next.is_none_or(|next| follows(reached, next)) => warn!(
                    "dropped the torn tail of {} at offset {end}, after transaction {reached}",
                    log.path.display()
                ),
                Ok(Tail::Torn) => {
                    let what = "a record is cut short, and the next log does not hold it";
                    return Err(Damage::new(end, what).in_file(&log.path));
                }
                Err(damage) if next.is_some_and(|next| next.0 <= reached.0.saturating_add(1)) => {
                    warn!("{}; the next log holds all that follows", damage.in_file(&log.path));
                }
                Err(damage) => return Err(damage.in_file(&log.path)),
            }
            recovered.last_log = Some((log.path.clone(), end));
        }
        Ok(())
    }

    /// Returns where the sound records end, and what comes there.
    fn replay_log(
        &self,
        log: &DataFile,
        snapshot_zxid: Zxid,
        Recovered { state, replayed_count, replayed_bytes, damaged, .. }: &mut Recovered,
    ) -> Result<(u64, Result<Tail, Damage>), StorageError> {
        let expect = |after: Zxid, next: Zxid, offset: u64| match follows(after, next)
            && !skips_a_reset(after, next, damaged)
        {
            true => Ok(()),
            false => Err(StorageError::Gap { after, next, path: log.path.clone(), offset }),
        };
        expect(state.zxid(), log.zxid, 0)?;
        let source = self.directory.disk.read(&log.path).context("read", &log.path)?;
        let mut reader = LogReader::new(self.report.watch(log, source), self.frame_bytes);
        let mut first_offset = None;
        loop {
            let (end, outcome) = match reader.next_entry() {
                Ok((_, Entry::Txn(txn))) if txn.zxid <= snapshot_zxid => continue,
                Ok((offset, Entry::Txn(txn))) => {
                    expect(state.zxid(), txn.zxid, offset)?;
                    state.replay(&txn);
                    *replayed_count += 1;
                    first_offset.get_or_insert(offset);
                    continue;
                }
                Ok((offset, Entry::End)) => (offset, Ok(Tail::Clean)),
                Ok((offset, Entry::TornTail)) => (offset, Ok(Tail::Torn)),
                Err(damage) => (damage.offset, Err(damage)),
            };
            *replayed_bytes += first_offset.map_or(0, |first| end - first);
            return Ok((end, outcome));
        }
    }
}

enum Tail {
    Clean,
    Torn,
}

/// Whether no transaction lies between the two. Apache may repeat a zxid, and an ensemble's new
/// leader begins a new epoch, in the upper half, and counts from one again.
fn follows(last: Zxid, next: Zxid) -> bool {
    next.0 <= last.0.saturating_add(1) || (next.0 >> 32 > last.0 >> 32 && next.0 as u32 == 1)
}

/// A reset takes a zxid, but has no record. If a new epoch comes next, only the name of the reset's
/// snapshot shows that something lies between.
fn skips_a_reset(last: Zxid, next: Zxid, snapshots: &[Zxid]) -> bool {
    snapshots.iter().any(|zxid| last < *zxid && *zxid < next && zxid.0 as u32 != 0)
}

/// ZooKeeper 3.4 wrote no snapshot at first, which does no harm while the logs are all there.
fn without_snapshot(logs: &[DataFile], trust: bool) -> Result<(Zxid, Loaded), StorageError> {
    let zxid = match logs.first() {
        Some(log) if trust => Zxid((log.zxid.0 - 1).max(0)),
        Some(log) if !FIRST_ZXIDS.contains(&log.zxid) => {
            return Err(StorageError::NoSnapshot(log.path.clone()));
        }
        _ => Zxid(0),
    };
    Ok((zxid, Loaded { snapshot: Snapshot::fresh(), has_unknown_acls: false }))
}

fn no_fallback(damage: &StorageError, cause: StorageError) -> StorageError {
    StorageError::NoFallback { damage: damage.clone().into(), cause: cause.into() }
}

fn warn_of_unknown_acls(state: &State) {
    state.tree().walk("/", |path, node| {
        if *node.acl() == *UNKNOWN_ACL {
            warn!("no file holds the ACL of {path:?}, so only the super user may use the node");
        }
    });
}

fn warn_of_ttl_nodes(state: &State) {
    let mut count = 0;
    state.tree().walk_but_persistent_leaves(|_, node| {
        count += usize::from(matches!(node.kind(), NodeKind::Ttl { .. }));
    });
    if count > 0 {
        warn!(
            "extendedTypesEnabled is not true, so no TTL node can be created; zoolet keeps the \
             {count} in this directory, but Apache ZooKeeper would delete them"
        );
    }
}

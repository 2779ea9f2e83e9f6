//! openraft's state machine: it hands the entries that count to the host.

mod order;
mod snapshots;

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use futures_util::{Stream, StreamExt, stream};
use openraft::storage::{EntryResponder, RaftStateMachine};
use openraft::{EntryPayload, LogIdOptionExt, RaftLogReader};
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use zoolet_state::Restored;

use self::order::Order;
use self::snapshots::Builder;
pub(crate) use self::snapshots::{Contents, Header, RaftSnapshot, SnapshotData, Snapshots};
use crate::host::Host;
use crate::identity::Identity;
use crate::store::Store;
use crate::types::{Command, Founding, LogId, SnapshotMeta, StoredMembership, Types, Voters};

/// A snapshot is due after this much log, however few the requests.
const UNSAVED_BYTES_MAX: usize = 64 << 20;
/// Past this, it no longer waits for a follower that needs the log to catch up.
const OVERDUE_BYTES: usize = 1 << 30;

/// What the rest of the member waits for. None of it changes with an ordinary batch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Applied {
    /// That of the last entry.
    pub term: u64,
    pub founding: Option<Founding>,
    pub seed_zxid: i64,
    /// The nonce and the id of this member's stream.
    pub stream: Option<(u64, u64)>,
    pub voters: Voters,
    pub membership_version: i64,
    /// How often the whole tree has been replaced.
    pub installs: u64,
    pub is_snapshot_due: bool,
    pub is_snapshot_overdue: bool,
}

pub(crate) struct Machine {
    id: u8,
    snap_count: u64,
    host: Arc<dyn Host>,
    identity: Identity,
    snapshots: Snapshots,
    last: Option<LogId>,
    membership: StoredMembership,
    order: Order,
    /// The part of the seed that has come, and its size.
    seed: Option<(File, u64)>,
    /// Requests and bytes since the last snapshot.
    unsaved: (u64, usize),
    membership_version: i64,
    installs: u64,
    /// It refuses whatever openraft still hands it.
    is_closed: bool,
    pub applied: watch::Sender<Applied>,
    /// How many batches of this member's stream have been applied.
    pub own_batches: Arc<AtomicU64>,
}

impl Machine {
    /// Begins with the last snapshot. openraft applies the rest of the log.
    pub async fn open(
        settings: (u8, u64),
        host: Arc<dyn Host>,
        identity: Identity,
        snapshots: Snapshots,
    ) -> io::Result<Self> {
        let mut machine = Self::new(settings, host, identity, snapshots);
        if let Some(saved) = machine.snapshots.current().await? {
            machine.install_snapshot(&saved.meta, saved.snapshot).await?;
        }
        Ok(machine)
    }

    fn new(
        (id, snap_count): (u8, u64),
        host: Arc<dyn Host>,
        identity: Identity,
        snapshots: Snapshots,
    ) -> Self {
        Self {
            id,
            snap_count,
            host,
            identity,
            snapshots,
            last: None,
            membership: StoredMembership::default(),
            order: Order::default(),
            seed: None,
            unsaved: (0, 0),
            membership_version: 0,
            installs: 0,
            is_closed: false,
            applied: watch::Sender::default(),
            own_batches: Arc::default(),
        }
    }

    /// Saves a snapshot, and returns a machine that openraft does not know of to go on from there.
    pub async fn close(&mut self) -> io::Result<Self> {
        let Builder { snapshots, header, snapshot } = self.get_snapshot_builder().await;
        self.is_closed = true;
        // A snapshot has no place for half a seed.
        if self.order.founding.is_some() {
            snapshots.save(&header, snapshot).await?;
        }
        let (host, identity) = (Arc::clone(&self.host), self.identity.clone());
        let new = Self::new((self.id, self.snap_count), host, identity, snapshots);
        Ok(Self { last: self.last, order: header.order, seed: self.seed.take(), ..new })
    }

    /// Applies the rest of the log, committed or not, as Apache does with its own when it starts.
    /// Returns whether it then has the ensemble's tree.
    pub async fn apply_rest(mut self, mut log: Store) -> io::Result<bool> {
        let rest = log.try_get_log_entries(self.last.next_index()..).await?;
        // A snapshot that came too late to be installed may have taken the place of the first ones.
        if rest.first().is_some_and(|first| first.log_id.index == self.last.next_index()) {
            self.apply(stream::iter(rest).map(|entry| Ok((entry, None)))).await?;
        }
        Ok(self.order.founding.is_some())
    }

    fn ensure_open(&self) -> io::Result<()> {
        if self.is_closed { Err(io::Error::other("the member is stopping")) } else { Ok(()) }
    }

    async fn carry_out(&mut self, at: (u64, u64), command: Command) -> io::Result<()> {
        self.unsaved.1 += command.bytes();
        match command {
            Command::Batch { member, batch, stamp } => {
                if self.order.admit(at.0, member, &batch) {
                    let (items, version) = self.host.apply(member, &stamp, &batch.items);
                    (self.unsaved.0, self.membership_version) = (self.unsaved.0 + items, version);
                }
            }
            Command::Join { member, nonce } => self.order.join(at, member, nonce),
            Command::Lead { member, nonce } => {
                if self.order.lead(at, member, nonce) {
                    let imported = self.order.founding.map_or(0, |founding| founding.seed.epoch);
                    self.host.begin_epoch(imported.saturating_add(1));
                }
            }
            _ if self.order.founding.is_some() => {}
            Command::Seed { zxid, offset, bytes } => {
                self.order.seed_zxid = self.order.seed_zxid.max(zxid);
                if offset == 0 {
                    self.seed = Some((self.snapshots.scratch_file()?, 0));
                }
                self.seed.take_if(|(_, size)| *size != offset);
                if let Some((file, size)) = &mut self.seed {
                    file.write_all(&bytes)?;
                    *size += bytes.len() as u64;
                }
            }
            Command::Found { founding, notes } => {
                if let Some((file, _)) = self.seed.take() {
                    let (_, restored) = self.snapshots.read(Contents::File(file), &notes).await?;
                    self.order.founding = Some(founding);
                    self.install(restored).await?;
                }
            }
        }
        Ok(())
    }

    async fn install(&mut self, restored: Restored) -> io::Result<()> {
        let host = Arc::clone(&self.host);
        spawn_blocking(move || host.install(restored)).await?;
        self.membership_version = self.host.membership().0.version;
        self.installs += 1;
        match self.order.founding {
            Some(founding) => self.identity.set_cluster(founding.cluster).await,
            None => Ok(()),
        }
    }

    fn set_membership(&mut self, membership: StoredMembership) {
        if let [voters] = &membership.get_joint_config()[..] {
            self.host.note_voters(voters.iter().filter_map(|id| (*id).try_into().ok()).collect());
        }
        self.membership = membership;
    }

    fn publish(&self) {
        let stream = self.order.stream(self.id);
        self.own_batches.store(stream.map_or(0, |stream| stream.next), Relaxed);
        let is_long = self.unsaved.0 >= self.snap_count || self.unsaved.1 >= UNSAVED_BYTES_MAX;
        let applied = Applied {
            term: self.last.map_or(0, |last| last.leader_id.term),
            founding: self.order.founding,
            seed_zxid: self.order.seed_zxid,
            is_snapshot_overdue: self.unsaved.1 >= OVERDUE_BYTES,
            stream: stream.map(|stream| (stream.nonce, stream.id)),
            voters: Voters(self.membership.get_joint_config().clone()),
            membership_version: self.membership_version,
            installs: self.installs,
            is_snapshot_due: is_long && self.order.founding.is_some(),
        };
        self.applied.send_if_modified(|old| std::mem::replace(old, applied) != *old);
    }
}

impl RaftStateMachine<Types> for Machine {
    type SnapshotData = SnapshotData;
    type SnapshotBuilder = Builder;

    async fn applied_state(&mut self) -> io::Result<(Option<LogId>, StoredMembership)> {
        Ok((self.last, self.membership.clone()))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        self.ensure_open()?;
        while let Some(next) = entries.next().await {
            let (entry, responder) = next?;
            let log_id = entry.log_id;
            match entry.payload {
                EntryPayload::Blank => {}
                EntryPayload::Normal(command) => {
                    self.carry_out((log_id.leader_id.term, log_id.index), command).await?;
                }
                EntryPayload::Membership(membership) => {
                    self.set_membership(StoredMembership::new(Some(log_id), membership));
                }
            }
            (self.last, self.unsaved.0) = (Some(log_id), self.unsaved.0 + 1);
            responder.into_iter().for_each(|responder| responder.send(()));
            // A member that catches up must still answer its clients and its leader.
            tokio::task::coop::consume_budget().await;
        }
        self.publish();
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Builder {
        let (image, _) = self.host.image();
        let meta =
            SnapshotMeta { last_log_id: self.last, last_membership: self.membership.clone() };
        let header = Header { meta, order: self.order.clone(), notes: image.notes.into() };
        self.unsaved = (0, 0);
        self.publish();
        Builder { snapshots: self.snapshots.clone(), header, snapshot: image.snapshot }
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMeta,
        data: SnapshotData,
    ) -> io::Result<()> {
        self.ensure_open()?;
        let SnapshotData { header, contents } = data;
        let (snapshot, restored) = self.snapshots.read(contents, &header.notes).await?;
        self.snapshots.save(&header, snapshot).await?;
        (self.last, self.order) = (meta.last_log_id, header.order);
        (self.seed, self.unsaved) = (None, (0, 0));
        self.install(restored).await?;
        self.set_membership(meta.last_membership.clone());
        self.publish();
        Ok(())
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<RaftSnapshot>> {
        self.snapshots.current().await
    }
}

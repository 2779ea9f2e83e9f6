//! Plays the engine: runs seeded writes of every kind, and remembers the state after each.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use zoolet_protocol::{
    Acl, ConnectRequest, CreateMode, Encode, Perms, Request, SessionId, Zxid, frame,
};
use zoolet_test_support::requests::{create_as, delete, multi};

use super::simulated_disk::SimulatedDisk;
use crate::config::StorageConfig;
use crate::directory::Directory;
use crate::recovery::Recovery;
use crate::{Progress, Storage, StorageError};
use zoolet_state::{
    AclList, Call, ConnectionId, Database, Effects, Event, Identities, MemberIndex, Now, Settings,
    Snapshot, State, StoredStat, Tree, Txn,
};

pub const FRAME_BYTES: usize = frame::DEFAULT_MAX_BYTES;

pub fn directory(disk: &SimulatedDisk) -> Directory {
    let disk = Arc::new(disk.clone());
    Directory { disk, snapshot_home: "/data".into(), log_home: "/logs".into() }
}

pub fn config(snap_count: u64) -> StorageConfig {
    StorageConfig { snap_count, preallocate_bytes: 2000, ..StorageConfig::default() }
}

/// What the disk opens as, with no file changed.
pub fn recover(disk: &SimulatedDisk) -> Result<Snapshot, StorageError> {
    let directory = directory(disk);
    let recovery = Recovery::new(&directory, FRAME_BYTES);
    Ok(recovery.run(false, Settings::default(), Now::default())?.state.snapshot())
}

type NodeFacts = (Option<Vec<u8>>, AclList, StoredStat);

/// All that must survive, in a form that compares.
pub fn facts(snapshot: &Snapshot) -> (Zxid, Vec<(SessionId, i32)>, BTreeMap<String, NodeFacts>) {
    let mut nodes = BTreeMap::new();
    snapshot.tree.walk("/", |path, node| {
        nodes.insert(path.into(), (node.data().map(Vec::from), node.acl().clone(), node.stored()));
    });
    (snapshot.zxid, snapshot.sessions.clone(), nodes)
}

pub type History = BTreeMap<Zxid, Snapshot>;

pub struct Driver {
    pub state: State,
    pub log: Log,
    pub data_bytes_max: usize,
    rng: Rng,
    now: Now,
    sessions: Vec<SessionId>,
}

pub struct Log {
    pub storage: Storage,
    pub history: History,
    /// Follows transaction by transaction, where one step of the state may take several.
    follower: State,
}

impl Driver {
    pub fn open(disk: &SimulatedDisk, config: &StorageConfig, seed: u64) -> Self {
        Self::try_open(disk, config, seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"))
    }

    pub fn try_open(
        disk: &SimulatedDisk,
        config: &StorageConfig,
        seed: u64,
    ) -> Result<Self, StorageError> {
        let now = Now { wall_ms: 1_700_000_000_000, steady_ms: 0 };
        let (storage, state) =
            Storage::start(directory(disk), config, FRAME_BYTES, Settings::default(), now)?;
        let follower = State::from_snapshot(Settings::default(), state.snapshot(), now);
        let log = Log { storage, history: [(state.zxid(), state.snapshot())].into(), follower };
        let rng = Rng::with_seed(seed);
        Ok(Self { state, log, data_bytes_max: 700, rng, now, sessions: Vec::new() })
    }

    /// Makes `steps` writes as one batch, and waits. Returns what clients may now be told.
    pub fn batch(&mut self, steps: usize) -> Result<Zxid, Arc<StorageError>> {
        (0..steps).for_each(|_| self.step());
        self.log.storage.flush(&self.state);
        self.wait_for(self.state.zxid())
    }

    pub fn wait_for(&self, zxid: Zxid) -> Result<Zxid, Arc<StorageError>> {
        let mut progress = self.log.storage.progress();
        let settled = progress.wait_for(|now| !matches!(now, Progress::Synced(z) if *z < zxid));
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        match &*runtime.block_on(settled).unwrap() {
            Progress::Synced(zxid) => Ok(*zxid),
            Progress::Failed(error) => Err(error.clone()),
        }
    }

    /// Waits for the snapshot that is under way.
    pub fn settle(&self) {
        let _ = self.log.storage.snapshot.recv();
    }

    pub fn reset(&mut self) -> Result<Zxid, Arc<StorageError>> {
        let staged = self.log.storage.stager().stage(&Tree::initial())?;
        self.state.replace(Database::of_tree(Tree::initial()), self.now, &mut self.log);
        self.sessions.clear();
        self.log.follower =
            State::from_snapshot(Settings::default(), self.state.snapshot(), self.now);
        self.log.history.insert(self.state.zxid(), self.state.snapshot());
        self.log.storage.install(staged, self.state.zxid());
        self.wait_for(self.state.zxid())
    }

    pub fn begin_epoch(&mut self, epoch: u32) {
        self.log.storage.record_epoch(epoch);
        let snapshot = Snapshot { zxid: Zxid(i64::from(epoch) << 32), ..self.state.snapshot() };
        self.log.history.insert(snapshot.zxid, snapshot.clone());
        self.state = State::from_snapshot(Settings::default(), snapshot, self.now);
        self.sessions.clear();
    }

    pub fn close(mut self) -> History {
        assert_eq!(facts(&self.log.history[&self.state.zxid()]), facts(&self.state.snapshot()));
        self.log.storage.prepare_to_close(&self.state);
        self.log.storage.close().unwrap();
        self.log.history
    }

    pub fn send(&mut self, request: &Request<'_>) {
        if self.sessions.is_empty() {
            self.connect();
        }
        let session = self.sessions[self.rng.usize(..self.sessions.len())];
        let call = Call {
            member: MemberIndex(0),
            connection: ConnectionId(0),
            session,
            xid: self.rng.i32(1..),
        };
        self.state.serve(call, request.op(), Some(request), self.now, &mut self.log);
    }

    fn step(&mut self) {
        self.now.wall_ms += 7;
        match self.rng.u8(..24) {
            0 => self.connect(),
            1 if !self.sessions.is_empty() => {
                let session = self.sessions.swap_remove(0);
                self.state.expire(session, self.now, &mut self.log);
            }
            2 => self.state.leap(self.now, &mut self.log),
            3..=4 => {
                let (path, acl) = (Some(self.path().into()), self.acl());
                self.send(&Request::SetAcl { path, acl, version: -1 });
            }
            kind => {
                let count = if kind < 9 { self.rng.usize(..4) } else { 1 };
                let parts: Vec<_> = (0..count).map(|_| (self.path(), self.data())).collect();
                let writes: Vec<_> =
                    parts.iter().map(|(path, data)| self.write(path, data, kind < 9)).collect();
                self.send(&if kind < 9 { multi(writes) } else { writes[0].clone() });
            }
        }
    }

    fn connect(&mut self) {
        let hello = ConnectRequest { timeout_ms: self.rng.i32(4000..9000), ..Default::default() };
        let (connection, who) = (ConnectionId(0), Identities::operator());
        let granted =
            self.state.connect((MemberIndex(0), connection), who, &hello, self.now, &mut self.log);
        self.sessions.extend(granted.map(|(session, _)| session));
    }

    fn write<'a>(&mut self, node: &'a str, bytes: &'a [u8], in_multi: bool) -> Request<'a> {
        let (path, acl) = (Some(node.into()), self.acl());
        let data = (self.rng.u8(..8) > 0).then_some(bytes.into());
        match self.rng.u8(..14) {
            0..=2 => delete(node),
            3..=5 => Request::SetData { path, data, version: -1 },
            6 if in_multi => Request::Check { path, version: -1 },
            7 => Request::CreateContainer { path, data, acl, mode: CreateMode::CONTAINER },
            8 => Request::CreateTtl { path, data, acl, mode: CreateMode::TTL, ttl_ms: 100 },
            9..=10 => create_as(node, bytes, CreateMode(self.rng.i32(1..4))),
            _ => Request::Create2 { path, data, acl, mode: CreateMode::PERSISTENT },
        }
    }

    fn path(&mut self) -> String {
        (0..self.rng.u8(1..4)).map(|_| self.rng.choice(["/a", "/é"]).unwrap()).collect()
    }

    /// Zeros look like padding, or like a sector that was never written.
    fn data(&mut self) -> Vec<u8> {
        vec![self.rng.choice([0, b'B', 0xff]).unwrap(); self.rng.usize(..=self.data_bytes_max)]
    }

    fn acl(&mut self) -> Option<Vec<Acl<'static>>> {
        let extra = Acl::new(Perms(self.rng.i32(1..4)), "ip", "10.0.0.0/8");
        Some([Acl::OPEN].into_iter().chain(self.rng.bool().then_some(extra)).collect())
    }
}

impl Effects for Log {
    fn record(&mut self, txn: &Txn<'_>) {
        self.storage.append(txn);
        self.follower.replay(txn);
        self.history.insert(txn.zxid, self.follower.snapshot());
    }
    fn reply(&mut self, _: ConnectionId, _: &impl Encode) {}
    fn notify(&mut self, _: ConnectionId, _: Event<'_>) {}
    fn close(&mut self, _: ConnectionId, _: &'static str) {}
    fn expired(&mut self, _: SessionId) {}
}

//! The running server, less its sockets: the state machine, the gate, the log and every
//! connection's outbox.
//!
//! They are all in one [`Core`], under one lock, which gives requests, controls and timeouts one
//! order. The lock is held for a bounded batch, and never across an await or a wait for the disk.
//!
//! ```text
//! handle -> core: dispatch -> gate -> state machine -> delivery -> gate -> outbox -> handle
//! ```

mod admission;
mod audit;
mod batch;
mod budget;
mod checkpoints;
pub(crate) mod clock;
mod connections;
mod core;
mod delivery;
mod endpoints;
pub(crate) mod gate;
mod handle;
mod lock;
mod log;
mod needs;
mod outbox;
mod port;
mod registry;
mod report;
mod stats;
#[cfg(test)]
mod tests;
mod timers;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tokio::sync::{Notify, watch};
use zoolet_check::Checker;
use zoolet_state::{Database, State, Tree};
use zoolet_storage::{MemberDirectory, Progress, StagedSnapshot, Stager, Storage, StorageError};

pub(crate) use self::admission::Admission;
pub(crate) use self::audit::Audit;
pub(crate) use self::batch::OutputBatch;
pub(crate) use self::checkpoints::Checkpoints;
use self::clock::Clock;
pub(crate) use self::core::{ConnectionStatus, Core, MemberChange, ReadInterest, Stage};
pub use self::endpoints::EndpointState;
pub(crate) use self::endpoints::{Endpoint, Endpoints};
pub(crate) use self::handle::ConnectionHandle;
pub(crate) use self::lock::Guard;
pub use self::needs::OldestRelease;
pub(crate) use self::port::Port;
use self::registry::Registry;
pub(crate) use self::report::{ConnectionReport, EnsembleReport, Figures, Report};
pub(crate) use self::stats::Latency;
use crate::config::Config;
use crate::error::{Cause, ControlError, Error};
use crate::fixture;

pub(crate) struct Engine {
    pub config: Arc<Config>,
    /// Random, to tell this start of the server from any other.
    #[cfg(feature = "http")]
    pub instance: u64,
    pub checkpoints: Mutex<Checkpoints>,
    /// Unless checking is off. Its lock is taken after the core's, and never before.
    pub checker: Option<Arc<Mutex<Checker>>>,
    pub audit: Option<Audit>,
    /// Tells a member in a process of its own that it has a batch for the leader.
    pub proposed: Notify,
    /// Until that member takes it.
    member_directory: Mutex<Option<MemberDirectory>>,
    core: Mutex<Core>,
    /// Wakes the controls that wait for the core to change.
    changed: Condvar,
    /// How many of them there are. It changes only under the lock.
    waiters: AtomicUsize,
    registry: Registry,
    clock: Arc<Clock>,
    /// What a reset returns to.
    fixture: Database,
    /// How far the log has reached the disk, if there is one.
    progress: Option<watch::Receiver<Progress>>,
    /// Gone once the data directory is closed.
    stager: Mutex<Option<Stager>>,
    /// Tells the timer of a deadline before the one that it sleeps for.
    alarm_moved: Notify,
    /// A copy of what the budget says, for connections to read without the lock.
    is_short_of_input_room: AtomicBool,
    failure: watch::Sender<Option<Error>>,
}

impl Engine {
    /// Loads the users, the fixture and the data directory.
    pub fn open(config: Config, endpoints: Endpoints) -> Result<Arc<Self>, Error> {
        let config = Arc::new(config);
        let users = config.sasl.load_users().map_err(Cause::from)?;
        let fixture = config.fixture.as_deref().map(|path| fixture::load(path, &config));
        let mut fixture = fixture.transpose().map_err(Cause::from)?.unwrap_or_else(Tree::initial);
        fixture::reserve_top(&mut fixture, &config.sasl.root_users);
        let clock = Arc::new(Clock::start());
        let (settings, now) = (config.state.clone(), clock.read(Instant::now()));
        let (frame_bytes, mut storage, mut member_directory) =
            (config.limits.frame_bytes, None, None);
        let state = if config.ensemble.own_id.is_some() {
            let opened = MemberDirectory::open(&config.storage, frame_bytes, settings, now);
            let (directory, state) = opened.map_err(Arc::new)?;
            member_directory = Some(directory);
            state
        } else if config.storage.data_dir.is_some() {
            let opened = Storage::open(&config.storage, frame_bytes, settings, now);
            let (opened, state) = opened.map_err(Arc::new)?;
            // An earlier run may have moved its clock, and no node may be from the future.
            let changes = state.tree().nodes().map(|node| node.stored().mtime);
            clock.catch_up_with(changes.max().unwrap_or(0));
            storage = Some(opened);
            state
        } else {
            State::new(settings, now)
        };
        let checker = || Arc::new(Mutex::new(Checker::new(config.limits.frame_bytes)));
        let engine = Arc::new(Self {
            checkpoints: Mutex::new(Checkpoints::open(&config).map_err(Arc::new)?),
            #[cfg(feature = "http")]
            instance: fastrand::u64(..),
            checker: config.limits.is_checking.then(checker),
            audit: Audit::new(&config, users.as_ref().and_then(|users| users.principal())),
            proposed: Notify::new(),
            member_directory: Mutex::new(member_directory),
            changed: Condvar::new(),
            waiters: AtomicUsize::new(0),
            registry: Registry::new(),
            fixture: Database::of_tree(fixture),
            progress: storage.as_ref().map(Storage::progress),
            stager: Mutex::new(storage.as_ref().map(Storage::stager)),
            alarm_moved: Notify::new(),
            is_short_of_input_room: AtomicBool::new(false),
            failure: watch::Sender::new(None),
            core: Mutex::new(Core::new(&config, state, storage, endpoints, &clock, users)),
            clock,
            config,
        });
        engine.begin().map_err(Arc::new)?;
        Ok(engine)
    }

    fn begin(&self) -> Result<(), StorageError> {
        // A data directory that has been used keeps its tree.
        let is_prepared = self.config.fixture.is_some() || !self.config.sasl.root_users.is_empty();
        if is_prepared && self.lock().state().zxid().0 == 0 {
            self.staging(self.fixture.fork(), Core::replace)?;
        }
        let mut core = self.lock();
        if let Some(checker) = self.checker.clone() {
            core.subscribe(move |event| checker.lock().see(event));
        }
        if let Some(audit) = self.audit.clone() {
            core.subscribe(move |event| audit.see(event));
        }
        core.begin();
        Ok(())
    }

    pub fn take_member_directory(&self) -> Option<MemberDirectory> {
        self.member_directory.lock().take()
    }

    /// As the trace's events have it.
    pub fn uptime_ms(&self) -> i64 {
        self.clock.uptime_ms(Instant::now())
    }

    /// Expires every session and goes on from `database`, on disk too.
    pub fn replace(&self, control: &'static str, database: Database) -> Result<(), ControlError> {
        self.refuse_on_real_member(control)?;
        let install = |core: &mut Core, database, staged| {
            core.trace_control(control);
            core.replace(database, staged)
        };
        Ok(self.staging(database, install).map(drop)?)
    }

    /// Goes on from the fixture, with no fault left.
    pub fn reset(&self) -> Result<(), ControlError> {
        self.refuse_on_real_member("reset")?;
        let (_replaced, reopened) = self.staging(self.fixture.fork(), Core::reset)?;
        self.wait_for_sync().and(reopened)
    }

    /// Writes `database` to disk for `install`. That takes time in proportion to the tree, and so
    /// does dropping the old one, so both are done outside the lock.
    fn staging<T>(
        &self,
        database: Database,
        install: impl FnOnce(&mut Core, Database, Option<StagedSnapshot>) -> T,
    ) -> Result<T, StorageError> {
        // Kept locked, so that the data directory is not closed under the new file.
        let stager = self.stager.lock();
        let staged = stager.as_ref().map(|stager| stager.stage(database.tree())).transpose()?;
        Ok(install(&mut self.lock(), database, staged))
    }

    /// Waits until every write so far is on disk. What shows a write may leave only after that.
    pub async fn synced(&self) -> Result<(), Arc<StorageError>> {
        let Some(mut progress) = self.progress.clone() else { return Ok(()) };
        let wanted = self.lock().log().recorded();
        let reached = progress
            .wait_for(|progress| !matches!(progress, Progress::Synced(zxid) if *zxid < wanted));
        match reached.await.as_deref() {
            Ok(Progress::Failed(error)) => Err(Arc::clone(error)),
            // The log goes away only when it has been closed, and so synced.
            Ok(Progress::Synced(_)) | Err(_) => Ok(()),
        }
    }

    /// Waits for a reason why the server cannot go on.
    pub async fn failed(&self) -> Error {
        let mut failure = self.failure.subscribe();
        let failure = failure.wait_for(Option::is_some).await;
        failure.ok().and_then(|error| error.clone()).expect("the sender is a field of self")
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.borrow().clone()
    }

    /// The first failure is the one that is reported.
    pub fn fail(&self, error: Error) {
        self.failure.send_modify(|failure| _ = failure.get_or_insert(error));
    }

    /// Closes the ports, and ends every control that waits.
    pub fn stop(&self) {
        self.lock().stop();
    }

    /// Syncs the log, and lets go of the data directory.
    pub fn close(&self) -> Result<(), Arc<StorageError>> {
        self.checkpoints.lock().close();
        self.stager.lock().take();
        self.take_member_directory();
        let storage = self.lock().take_storage();
        let closed = storage.map_or(Ok(()), Storage::close);
        if let Some((audit, progress)) = self.audit.as_ref().zip(self.progress.as_ref())
            && let Progress::Synced(zxid) = *progress.borrow()
        {
            audit.note_synced(zxid);
        }
        Ok(closed?)
    }
}

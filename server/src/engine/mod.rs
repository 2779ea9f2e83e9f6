//! The running server, less its sockets: the state machine, the gate, the log and every
//! connection's outbox.
//!
//! They are all in one [`Core`], under one lock, which gives requests, controls and timeouts one
//! order. The lock is held for a bounded batch, and never across an await or a wait for the disk.
//!
//! ```text
//! handle -> dispatch -> gate -> state machine -> delivery -> gate -> outbox -> handle
//! ```

pub(crate) mod availability;
mod backpressure;
mod batch;
mod budget;
mod checkpoints;
mod connections;
mod core;
mod delivery;
mod dispatch;
mod endpoints;
pub(crate) mod ensemble;
pub(crate) mod gate;
mod handle;
pub(crate) mod journalling;
mod lock;
mod log;
mod outbox;
mod port;
mod registry;
mod report;
mod sasl;
mod stats;
#[cfg(test)]
mod tests;
mod timers;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tokio::sync::{Notify, watch};

pub(crate) use self::batch::OutputBatch;
pub(crate) use self::checkpoints::Checkpoints;
pub(crate) use self::core::Core;
pub use self::endpoints::EndpointState;
pub(crate) use self::endpoints::{Endpoint, Endpoints};
pub(crate) use self::handle::{ConnectionHandle, ConnectionStatus, ReadInterest, Stage};
pub(crate) use self::lock::Guard;
pub(crate) use self::port::Port;
pub(crate) use self::registry::Admission;
use self::registry::Registry;
pub(crate) use self::report::{ConnectionReport, EnsembleReport, Figures, Report};
pub(crate) use self::stats::Latency;
use crate::clock::Clock;
use crate::config::Config;
use crate::error::{Cause, Error};
use crate::fixture;
use crate::state::{Database, State, Tree};
use crate::storage::{Progress, Stager, Storage, StorageError};

pub(crate) struct Engine {
    pub config: Arc<Config>,
    /// Random, to tell this start of the server from any other.
    #[cfg(feature = "http")]
    pub instance: u64,
    pub checkpoints: Mutex<Checkpoints>,
    core: Mutex<Core>,
    /// Wakes the controls that wait for the core to change.
    changed: Condvar,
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
        let (storage, state) = if config.storage.data_dir.is_some() {
            let opened = Storage::open(&config.storage, config.limits.frame_bytes, settings, now);
            opened.map(|(storage, state)| (Some(storage), state)).map_err(Arc::new)?
        } else {
            (None, State::new(settings, now))
        };
        // An earlier run may have moved its clock, and no node may be from the future.
        clock
            .catch_up_with(state.tree().nodes().map(|node| node.stored().mtime).max().unwrap_or(0));
        let engine = Arc::new(Self {
            checkpoints: Mutex::new(Checkpoints::open(&config).map_err(Arc::new)?),
            #[cfg(feature = "http")]
            instance: fastrand::u64(..),
            changed: Condvar::new(),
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
        if is_prepared && self.lock().state.zxid().0 == 0 {
            self.replace(self.fixture(), |_| {}, |_| {})?;
        }
        let core = &mut *self.lock();
        ensemble::form(core);
        // The time that loading took is not the clients' fault.
        core.state.restart_timeouts(core.now);
        Ok(())
    }

    pub fn fixture(&self) -> Database {
        self.fixture.fork()
    }

    /// Expires every session and goes on from `database`, on disk too. `before` and `after` run
    /// under the same lock. All that takes time in proportion to the tree is done outside it.
    pub fn replace(
        &self,
        database: Database,
        before: impl FnOnce(&mut Core),
        after: impl FnOnce(&mut Core),
    ) -> Result<(), StorageError> {
        // Kept locked, so that the data directory is not closed under the new file.
        let stager = self.stager.lock();
        let staged = stager.as_ref().map(|stager| stager.stage(database.tree())).transpose()?;
        let mut core = self.lock();
        before(&mut core);
        let replaced = core.step(|state, now, delivery| state.replace(database, now, delivery));
        let zxid = core.state.zxid();
        core.log.install(staged, zxid);
        after(&mut core);
        drop(core);
        drop(replaced);
        Ok(())
    }

    /// Waits until every write so far is on disk. What shows a write may leave only after that.
    pub async fn synced(&self) -> Result<(), Arc<StorageError>> {
        let Some(mut progress) = self.progress.clone() else { return Ok(()) };
        let wanted = self.lock().log.recorded();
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
        let mut core = self.lock();
        core.is_stopped = true;
        core.endpoints.close();
    }

    /// Syncs the log, and lets go of the data directory.
    pub fn close(&self) -> Result<(), Arc<StorageError>> {
        self.checkpoints.lock().close();
        self.stager.lock().take();
        let storage = {
            let core = &mut *self.lock();
            core.log.take_storage(Some(&core.state).filter(|_| !core.is_poisoned))
        };
        Ok(storage.map_or(Ok(()), Storage::close)?)
    }
}

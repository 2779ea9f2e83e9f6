//! Taking the engine's lock, letting go of it, and waiting for what is under it to change.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::{Core, Engine};
use crate::error::{Cause, ControlError};

/// Each wait takes a thread, and HTTP has 512 for all its calls.
const WAITERS_MAX: usize = 256;

/// Letting go of it hands new transactions to the log, and wakes whoever waits for a change.
pub(crate) struct Guard<'a> {
    core: MutexGuard<'a, Core>,
    engine: &'a Engine,
    /// Destructors take the lock too, while a panic from elsewhere unwinds.
    was_panicking: bool,
}

impl Engine {
    #[inline]
    pub fn lock(&self) -> Guard<'_> {
        let mut core = self.core.lock();
        core.read_clock();
        Guard { core, engine: self, was_panicking: thread::panicking() }
    }

    /// Takes the lock for the control with this name, and tells the trace of its use. A real
    /// member refuses.
    pub fn lock_for(&self, control: &'static str) -> Result<Guard<'_>, ControlError> {
        self.refuse_on_real_member(control).map(|()| self.lock_on_any_server(control))
    }

    /// As [`Engine::lock_for`], for a control that cannot make real members differ.
    pub fn lock_on_any_server(&self, control: &'static str) -> Guard<'_> {
        let mut core = self.lock();
        core.trace_control(control);
        core
    }

    pub fn refuse_on_real_member(&self, what: &str) -> Result<(), ControlError> {
        let Some(id) = self.config.ensemble.own_id else { return Ok(()) };
        let count = self.config.ensemble.servers.len();
        Err(ControlError::Conflict(format!(
            "{what} needs all members in one process, and this is member {id} alone; \
             simulate them with --ensemble {count}"
        )))
    }

    /// Calls `look` after every change, until it finds something. After `patience` of real time,
    /// `describe` says what there is instead.
    pub fn wait_for<T>(
        &self,
        patience: Duration,
        mut look: impl FnMut(&Core) -> Result<Option<T>, ControlError>,
        describe: impl FnOnce(&Core) -> String,
    ) -> Result<T, ControlError> {
        let deadline = Instant::now() + patience;
        let mut core = self.core.lock();
        loop {
            if let Some(found) = look(&core)? {
                return Ok(found);
            }
            if core.is_stopped() || Instant::now() >= deadline {
                let why = match core.is_stopped() {
                    true => "the server has stopped".into(),
                    false => format!("after {} ms", patience.as_millis()),
                };
                return Err(ControlError::Timeout(format!("{why}, {}", describe(&core))));
            }
            if self.waiters.load(Relaxed) >= WAITERS_MAX {
                let reason = format!("{WAITERS_MAX} calls are waiting already, which is the limit");
                return Err(ControlError::Limit(reason));
            }
            self.waiters.fetch_add(1, Relaxed);
            self.changed.wait_until(&mut core, deadline);
            self.waiters.fetch_sub(1, Relaxed);
        }
    }

    /// Blocks until every write so far is on disk.
    pub fn wait_for_sync(&self) -> Result<(), ControlError> {
        let mut core = self.core.lock();
        let wanted = core.log().recorded();
        self.changed
            .wait_while(&mut core, |core| !core.log().is_synced(wanted) && !core.is_stopped());
        self.failure().map_or(Ok(()), |error| Err(ControlError::Storage(error.to_string())))
    }
}

impl Deref for Guard<'_> {
    type Target = Core;

    fn deref(&self) -> &Core {
        &self.core
    }
}

impl DerefMut for Guard<'_> {
    fn deref_mut(&mut self) -> &mut Core {
        &mut self.core
    }
}

impl Drop for Guard<'_> {
    #[inline]
    fn drop(&mut self) {
        let core = &mut *self.core;
        if thread::panicking() && !self.was_panicking {
            // A half-applied transaction must reach neither a client nor a snapshot.
            core.poison();
            tracing::error!("an internal check has failed, so the server stops");
            self.engine.fail(Cause::Panic.into());
        }
        self.engine.changed.notify_all();
        if !core.is_poisoned() && core.finish_turn() {
            self.engine.alarm_moved.notify_one();
        }
        if core.state().has_batch() {
            self.engine.proposed.notify_one();
        }
    }
}

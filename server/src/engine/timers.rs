//! The tasks that wake the core when a deadline passes, and when a sync finishes.

use std::sync::Arc;
use std::time::Duration;

use zoolet_storage::Progress;

use super::Engine;
use crate::error::ControlError;

/// How many ready sockets the runtime takes from the system at a time.
const SOCKETS_PER_POLL: usize = 1024;

impl Engine {
    /// Sleeps from one deadline to the next, so that an idle server uses no CPU.
    pub async fn run_timers(self: Arc<Self>) {
        loop {
            let Some(pause) = self.lock().set_alarm() else {
                self.alarm_moved.notified().await;
                continue;
            };
            if tokio::time::timeout(pause, self.alarm_moved.notified()).await.is_ok() {
                continue;
            }
            // If the server itself was busy, pings that came in time may still be in the sockets.
            // So every connection gets a turn before anything that is due by now is acted on.
            let cutoff_ms = self.lock().now().steady_ms;
            for _ in 0..=self.registry.count() / SOCKETS_PER_POLL {
                tokio::task::yield_now().await;
            }
            let mut core = self.lock();
            if !core.is_poisoned() {
                core.meet_deadlines(cutoff_ms);
            }
        }
    }

    /// Lets out the output that waited for each sync, and stops the server if the disk fails.
    pub async fn follow_log(self: Arc<Self>) {
        let Some(mut progress) = self.progress.clone() else { return };
        loop {
            let latest = progress.borrow_and_update().clone();
            match latest {
                Progress::Synced(zxid) => {
                    self.audit.iter().for_each(|audit| audit.note_synced(zxid));
                    self.lock().note_synced(zxid);
                }
                Progress::Failed(error) => return self.fail(error.into()),
            }
            if progress.changed().await.is_err() {
                return;
            }
        }
    }

    /// Moves the clock forward, and does all that comes due.
    pub fn advance_clock(&self, by: Duration) -> Result<(), ControlError> {
        if !by.is_zero() {
            self.lock_for("advance_clock")?.advance_clock(by)?;
            // The timer sleeps by real time, which has not moved.
            self.alarm_moved.notify_one();
        }
        Ok(())
    }
}

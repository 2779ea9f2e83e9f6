//! Figures for monitoring, since the start.

use std::time::{Duration, SystemTime};

use zoolet_protocol::Zxid;

#[derive(Clone, Copy, Debug, Default)]
pub struct StorageStats {
    pub startup: Startup,
    /// Of the log.
    pub fsyncs: Timings,
    pub slow_fsyncs: u64,
    pub snapshots: u64,
    /// Of the snapshots that are written in the background, which those of a reset are not.
    pub snapshot_times: Timings,
    pub last_snapshot: Option<(Zxid, SystemTime)>,
}

/// What it took to read the data directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Startup {
    pub time: Duration,
    /// The part of `time` that went into the snapshot.
    pub snapshot_time: Duration,
    pub transactions: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub count: u64,
    pub total: Duration,
    pub min: Duration,
    pub max: Duration,
}

impl Timings {
    pub(crate) fn add(&mut self, time: Duration) {
        self.min = if self.count == 0 { time } else { self.min.min(time) };
        self.max = self.max.max(time);
        self.total += time;
        self.count += 1;
    }
}

impl StorageStats {
    pub(crate) const SLOW_SYNC: Duration = Duration::from_secs(1);

    pub(crate) fn note_sync(&mut self, time: Duration) {
        self.fsyncs.add(time);
        self.slow_fsyncs += u64::from(time > Self::SLOW_SYNC);
    }

    pub(crate) fn note_snapshot(&mut self, zxid: Zxid) {
        self.snapshots += 1;
        // A reset may overtake an older snapshot that is still being written.
        self.last_snapshot = self.last_snapshot.max(Some((zxid, SystemTime::now())));
    }
}

//! The thread that writes snapshots and purges old files, so that no client waits for either.

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::directory::{Directory, SNAPSHOT};
use super::disk::DiskFile;
use super::error::{Context, StorageError};
use super::progress::Reporter;
use super::{compression, snapshot};
use crate::config::StorageConfig;
use crate::state::Image;

/// Apache would load any name that begins with `snapshot`.
const UNFINISHED: &str = "unfinished.tmp";
/// A sync of the log may have to wait for all that a snapshot has left unsynced.
const UNSYNCED_BYTES_MAX: usize = 2 << 20;

pub(super) struct Order {
    image: Image,
    _done: Sender<()>,
}

impl Order {
    /// The receiver is disconnected once the order is over, whether it went well or not.
    pub fn new(image: Image) -> (Self, Receiver<()>) {
        let (_done, receiver) = channel();
        (Self { image, _done }, receiver)
    }
}

pub(super) struct Snapshotter {
    pub directory: Directory,
    pub config: StorageConfig,
    pub reporter: Reporter,
    pub orders: Receiver<Order>,
}

impl Snapshotter {
    /// Orders go before the first purge, which could otherwise keep only damaged snapshots.
    pub fn run(self) {
        let mut purge_at = self.config.purge_interval.map(|_| Instant::now());
        loop {
            let wait = purge_at.map_or(Duration::MAX, |at| at.duration_since(Instant::now()));
            match self.orders.recv_timeout(wait) {
                Ok(order) => {
                    if let Err(error) = self.save(&order.image) {
                        self.reporter.report(Err(error));
                        purge_at = None;
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if purge_at.is_some_and(|at| at <= Instant::now()) {
                if let Err(error) = self.directory.purge(self.config.snap_retain_count) {
                    tracing::warn!("autopurge: {error}");
                }
                purge_at = self.config.purge_interval.and_then(|i| Instant::now().checked_add(i));
            }
        }
    }

    /// A snapshot gets its name only once all of it is on the disk.
    fn save(&self, image: &Image) -> Result<(), StorageError> {
        let Directory { disk, snapshot_home: home, .. } = &self.directory;
        let suffix = compression::suffix(self.config.compression);
        let path = home.join(format!("{SNAPSHOT}{:x}{suffix}", image.zxid.0));
        let unfinished = home.join(UNFINISHED);
        self.directory.remove(&unfinished)?;
        let written = self.write(image, &unfinished).and_then(|()| disk.rename(&unfinished, &path));
        if written.is_err() {
            // On a full disk, the next start needs the room.
            let _ = self.directory.remove(&unfinished);
        }
        written.context("write", &path)?;
        tracing::debug!("wrote {}", path.display());
        self.directory.sync(home)
    }

    fn write(&self, image: &Image, path: &Path) -> io::Result<()> {
        let mut out = Paced { file: self.directory.disk.write(path, true)?, unsynced_bytes: 0 };
        compression::pack(self.config.compression, &mut out, |out| snapshot::write(image, out))?;
        out.flush()
    }
}

/// Syncs as it goes.
struct Paced {
    file: Box<dyn DiskFile>,
    unsynced_bytes: usize,
}

impl Write for Paced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced_bytes >= UNSYNCED_BYTES_MAX {
            self.flush()?;
        }
        let count = self.file.write(bytes)?;
        self.unsynced_bytes += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unsynced_bytes = 0;
        self.file.sync()
    }
}

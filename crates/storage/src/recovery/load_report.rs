//! Tells how far a load has come, once it has taken long enough for someone to wonder.

use std::cell::Cell;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use crate::directory::DataFile;

const INTERVAL: Duration = Duration::from_secs(1);

/// One for the whole load, so that many small files are reported too.
pub(super) struct LoadReport {
    next_report: Cell<Instant>,
}

impl LoadReport {
    pub fn start() -> Self {
        Self { next_report: Cell::new(Instant::now() + INTERVAL) }
    }

    pub fn watch<'a>(&'a self, file: &'a DataFile, source: impl Read + 'a) -> impl Read + 'a {
        CountingReader { report: self, file, source, read_bytes: 0 }
    }
}

struct CountingReader<'a, R> {
    report: &'a LoadReport,
    file: &'a DataFile,
    source: R,
    read_bytes: u64,
}

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.read_bytes += count as u64;
        let now = Instant::now();
        if now >= self.report.next_report.get() {
            self.report.next_report.set(now + INTERVAL);
            let DataFile { path, bytes, .. } = self.file;
            let percent = self.read_bytes * 100 / self.read_bytes.max(*bytes).max(1);
            tracing::info!("loading {}: {percent}% of {} MiB", path.display(), bytes >> 20);
        }
        Ok(count)
    }
}

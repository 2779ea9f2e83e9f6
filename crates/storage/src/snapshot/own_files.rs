//! The files that this run of the server has written, and which of them it no longer needs.
//!
//! No other file is ever listed here. So what the directory held before stays, whoever wrote it.

use std::collections::VecDeque;
use std::path::PathBuf;

use crate::directory::{SNAPSHOT, zxid_in_name};

/// The newest, and two more for whoever resets by mistake.
const RESETS_KEPT: usize = 3;
/// Of the files between two resets. Any more are left to autopurge.
const FILES_PER_RESET_MAX: usize = 10_000;

/// Each list is in the order of the log.
#[derive(Debug, Default)]
pub(crate) struct OwnFiles {
    before_first_reset: Vec<PathBuf>,
    /// For each recent reset, its snapshot and the files written from then until the next.
    resets: VecDeque<Vec<PathBuf>>,
}

impl OwnFiles {
    pub fn note_file(&mut self, path: PathBuf) {
        let files = self.latest();
        if files.len() < FILES_PER_RESET_MAX {
            files.push(path);
        }
    }

    /// Returns the files to remove.
    pub fn note_reset(&mut self, snapshot: PathBuf) -> Vec<PathBuf> {
        self.resets.push_back(vec![snapshot]);
        self.resets.drain(..self.resets.len().saturating_sub(RESETS_KEPT)).flatten().collect()
    }

    /// Returns the files since the last reset that come before the newest `count` snapshots.
    pub fn keep_snapshots(&mut self, count: usize) -> Vec<PathBuf> {
        let files = self.latest();
        let snapshots = (0..files.len()).filter(|&at| zxid_in_name(&files[at], SNAPSHOT).is_some());
        let oldest_kept = snapshots.rev().nth(count.saturating_sub(1));
        files.drain(..oldest_kept.unwrap_or(0)).collect()
    }

    fn latest(&mut self) -> &mut Vec<PathBuf> {
        self.resets.back_mut().unwrap_or(&mut self.before_first_reset)
    }
}

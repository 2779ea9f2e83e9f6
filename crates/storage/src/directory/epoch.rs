//! The files in which a member of an Apache ensemble keeps its epoch.
//!
//! A standalone server has none. Where they exist, a member refuses to start unless
//! `acceptedEpoch >= currentEpoch >=` the epoch of the last zxid.

use std::io::{self, Read};

use zoolet_protocol::Zxid;

use super::Directory;
use crate::disk::TemporaryFile;
use crate::error::{Context, StorageError};

/// In the order of writing, which keeps the rule above through a crash.
const FILES: [&str; 2] = ["acceptedEpoch", "currentEpoch"];
const UNFINISHED: &str = "zoolet-epoch.tmp";
const FILE_BYTES_MAX: u64 = 64;

pub(crate) fn epoch_of(zxid: Zxid) -> u32 {
    (zxid.0 >> 32) as u32
}

pub(crate) fn first_zxid_of(epoch: u32) -> Zxid {
    Zxid(i64::from(epoch) << 32)
}

/// What each of [`FILES`] holds, if it exists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EpochFiles([Option<u32>; 2]);

impl EpochFiles {
    /// A standalone Apache server does not read them, so one that makes no sense counts as 0.
    pub fn read(directory: &Directory) -> Self {
        Self(FILES.map(|name| {
            let path = directory.snapshot_home.join(name);
            let read = directory.disk.read(&path);
            match read.and_then(|file| io::read_to_string(file.take(FILE_BYTES_MAX))) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                text => text.ok().and_then(|text| parse(&text)).or_else(|| {
                    tracing::warn!("cannot read an epoch from {}; using 0", path.display());
                    Some(0)
                }),
            }
        }))
    }

    pub fn greatest(self) -> Option<u32> {
        self.0.into_iter().max().flatten()
    }

    /// Raises both files to `epoch`, and makes them if need be.
    pub fn raise(&mut self, directory: &Directory, epoch: u32) -> Result<(), StorageError> {
        let Directory { disk, snapshot_home: home, .. } = directory;
        for (name, stored) in FILES.iter().zip(&mut self.0) {
            if *stored < Some(epoch) {
                let path = home.join(name);
                TemporaryFile::write(disk, home.join(UNFINISHED), |out| write!(out, "{epoch}"))
                    .context("write", &path)?
                    .persist(&path)?;
                *stored = Some(epoch);
            }
        }
        Ok(())
    }

    /// Keeps files that exist from falling behind `zxid`, as a restored tree's may be far ahead.
    pub fn cover(&mut self, directory: &Directory, zxid: Zxid) -> Result<(), StorageError> {
        self.greatest().map_or(Ok(()), |_| self.raise(directory, epoch_of(zxid)))
    }
}

/// An epoch must leave room for the next one in a positive zxid.
fn parse(text: &str) -> Option<u32> {
    let epoch: u32 = text.trim_start_matches('\u{feff}').trim().parse().ok()?;
    (epoch < i32::MAX as u32 - 1).then_some(epoch)
}

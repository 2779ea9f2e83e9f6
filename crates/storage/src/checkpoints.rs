//! Named snapshots, in a directory beside `version-2` that Apache does not look at.
//!
//! A checkpoint's file is `NAME.snapshot`. Where macOS or Windows would take that for another
//! checkpoint's file or for a device, it is `1+NAME.snapshot`, `2+NAME.snapshot` or the like.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoolet_state::{Snapshot, Tree};

use crate::config::{Compression, StorageConfig};
use crate::disk::{Disk, RealDisk};
use crate::error::{Context, StorageError};
use crate::offline::read_snapshot;
use crate::snapshot;

const HOME: &str = "zoolet-checkpoints";
const SUFFIX: &str = ".snapshot";

/// The caller sees to it that a name has only ASCII letters, digits, `-`, `_` and `.`.
#[derive(Debug)]
pub struct CheckpointFiles {
    disk: Arc<dyn Disk>,
    home: PathBuf,
    compression: Compression,
    frame_bytes: usize,
}

impl CheckpointFiles {
    /// `None` without a data directory.
    pub fn of(config: &StorageConfig, frame_bytes: usize) -> Option<Self> {
        Some(Self {
            disk: Arc::new(RealDisk),
            home: config.data_dir.as_ref()?.join(HOME),
            compression: config.compression,
            frame_bytes,
        })
    }

    pub fn names(&self) -> Result<Vec<String>, StorageError> {
        Ok(self.files()?.iter().filter_map(|file| name_in(file)).map(String::from).collect())
    }

    pub fn save(&self, name: &str, snapshot: &Snapshot) -> Result<(), StorageError> {
        let data_dir = self.home.parent().unwrap_or(Path::new("."));
        let made = fs::create_dir_all(&self.home);
        made.and_then(|()| self.disk.sync_directory(data_dir)).context("create", &self.home)?;
        snapshot::save(&self.disk, &self.home, &self.file_of(name)?, snapshot, self.compression)
    }

    pub fn load(&self, name: &str) -> Result<Tree, StorageError> {
        Ok(read_snapshot(&self.home.join(self.file_of(name)?), self.frame_bytes)?.tree)
    }

    pub fn remove(&self, name: &str) -> Result<(), StorageError> {
        let path = self.home.join(self.file_of(name)?);
        let removed = self.disk.remove(&path).and_then(|()| self.disk.sync_directory(&self.home));
        removed.context("remove", &path)
    }

    /// The file that holds the checkpoint, or else a free name for one.
    fn file_of(&self, name: &str) -> Result<String, StorageError> {
        let files = self.files()?;
        if let Some(file) = files.iter().find(|file| name_in(file) == Some(name)) {
            return Ok(file.clone());
        }
        let plain = (!is_windows_device(name)).then(|| format!("{name}{SUFFIX}"));
        let numbered = (1_u64..).map(|number| format!("{number}+{name}{SUFFIX}"));
        let is_free = |new: &String| !files.iter().any(|file| file.eq_ignore_ascii_case(new));
        Ok(plain
            .into_iter()
            .chain(numbered)
            .find(is_free)
            .expect("there are fewer files than numbers"))
    }

    fn files(&self) -> Result<Vec<String>, StorageError> {
        if !self.home.exists() {
            return Ok(Vec::new());
        }
        let files = self.disk.list(&self.home).context("list", &self.home)?;
        let names = files.iter().filter_map(|(path, _)| path.file_name()?.to_str());
        Ok(names.map(String::from).collect())
    }
}

fn name_in(file: &str) -> Option<&str> {
    let stem = file.strip_suffix(SUFFIX)?;
    let numbered = stem.split_once('+').filter(|(number, _)| number.parse::<u64>().is_ok());
    Some(numbered.map_or(stem, |(_, name)| name))
}

/// Windows keeps these names for devices, whatever follows a dot.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}

//! A file among the snapshots which says where their logs are, if that is elsewhere.
//!
//! The snapshots alone are an older tree, and nothing in them shows that. The file also names its
//! own directory, so it means nothing in a copy.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Directory, no_log_marker};
use crate::error::{Context, StorageError};

const NAME: &str = "zoolet-log-location";

/// The logs' directory, as the last server to open these snapshots had it.
pub(crate) fn read(snapshot_home: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(snapshot_home.join(NAME)).ok()?;
    let (own, log_home) = text.trim_end().split_once('\n')?;
    (fs::canonicalize(snapshot_home).ok()? == Path::new(own)).then(|| log_home.into())
}

/// Refuses a `dataLogDir` with no logs while the former one has some that are needed.
pub(crate) fn check(directory: &Directory) -> Result<(), StorageError> {
    let Some(log_home) = read(&directory.snapshot_home) else { return Ok(()) };
    let former = Directory { log_home, ..directory.clone() };
    let newest = directory.snapshots()?.pop();
    let needs_logs = !newest.is_some_and(|file| no_log_marker::is_set(directory, file.zxid));
    if needs_logs
        && directory.logs()?.is_empty()
        && former.logs().is_ok_and(|logs| !logs.is_empty())
    {
        let expected = directory.log_home.clone();
        return Err(StorageError::LogsElsewhere { found: former.log_home, expected });
    }
    Ok(())
}

pub(crate) fn record(directory: &Directory) -> Result<(), StorageError> {
    let Directory { snapshot_home, log_home, .. } = directory;
    if read(snapshot_home).as_ref().unwrap_or(snapshot_home) == log_home {
        return Ok(());
    }
    let path = snapshot_home.join(NAME);
    let text = format!("{}\n{}\n", snapshot_home.display(), log_home.display());
    fs::write(&path, text).context("write", &path)
}

//! Where the data is kept, and the checks that it is not kept in memory by mistake.

use std::path::{Path, PathBuf};

use super::raw::Source;
use super::{Config, ConfigError};

impl Config {
    /// Keeps the data in `directory`, in Apache's format. If that replaces another `dataDir`, the
    /// `dataLogDir` that went with it is dropped too. TTL nodes then need `extendedTypesEnabled`,
    /// as they do on an Apache server that opens the directory.
    #[must_use]
    pub fn data_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        if self.storage.data_dir.as_ref().is_some_and(|before| !is_same(before, &directory)) {
            self.storage.log_dir = None;
        }
        self.storage.data_dir = Some(directory);
        self.raw.sources.insert("dataDir".into(), Source::Set);
        self.derive();
        self
    }

    /// Whether a fixture may list TTL nodes. It can make them again, so a data directory is no bar.
    pub(crate) fn loads_ttl_nodes(&self) -> bool {
        self.raw.ttl_nodes.unwrap_or(!self.deployed)
    }

    /// `zoolet.inMemory` beats the directories of a zoo.cfg, but not one that a flag gives.
    pub(super) fn derive_directories(&mut self) {
        if self.raw.in_memory {
            let storage = &mut self.storage;
            for (key, directory) in
                [("dataDir", &mut storage.data_dir), ("dataLogDir", &mut storage.log_dir)]
            {
                directory.take_if(|_| self.raw.sources.get(key) != Some(&Source::Set));
            }
        }
    }

    pub(super) fn check_directories(&self) -> Result<(), ConfigError> {
        let (raw, log_dir) = (&self.raw, self.storage.log_dir.as_ref());
        let Some(data_dir) = &self.storage.data_dir else {
            let has_zoo_cfg = self.deployed
                && (self.file.is_some() || raw.sources.values().any(|&from| from == Source::File));
            return match &raw.mistyped_data_dir {
                Some(error) if !raw.in_memory => Err(error.clone()),
                _ if log_dir.is_some() => self.refuse("dataLogDir", "is set, but dataDir is not"),
                _ if has_zoo_cfg && !raw.in_memory => {
                    self.refuse("dataDir", &format!("not set ({NEEDS_DATA_DIR})"))
                }
                _ => Ok(()),
            };
        };
        if data_dir.as_os_str().is_empty() {
            return Err(ConfigError::new("the data directory", "expected a directory"));
        }
        match &raw.unused_directories {
            // Its snapshots without its logs would be an older tree.
            Some((data, log)) if log_dir.is_none() && is_same(data, data_dir) => {
                let log = log.display();
                let reason = format!(
                    "holds the logs of this data directory, but a throwaway server writes only \
                     where it is told to; add --set dataLogDir={log}"
                );
                self.refuse("dataLogDir", &reason)
            }
            _ => Ok(()),
        }
    }
}

pub(super) const NEEDS_DATA_DIR: &str = "without dataDir, every write would be lost on exit; \
    set it, or set zoolet.inMemory=true";

pub(super) fn is_same(one: &Path, other: &Path) -> bool {
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    one == other || resolve(one).is_some_and(|one| Some(one) == resolve(other))
}

//! Named copies of the tree. A copy shares its nodes with the tree until they change.

use std::collections::BTreeMap;

use zoolet_state::Tree;
use zoolet_storage::{CheckpointFiles, StorageError};

use crate::config::Config;

#[derive(Debug)]
pub(crate) struct Checkpoints {
    /// With a data directory, the trees are in files instead.
    pub trees: BTreeMap<String, Option<Tree>>,
    pub files: Option<CheckpointFiles>,
}

impl Checkpoints {
    pub fn open(config: &Config) -> Result<Self, StorageError> {
        let files = CheckpointFiles::of(&config.storage, config.limits.frame_bytes);
        let names = files.as_ref().map_or(Ok(Vec::new()), CheckpointFiles::names)?;
        Ok(Self { trees: names.into_iter().map(|name| (name, None)).collect(), files })
    }

    /// The data directory is about to be another server's to take.
    pub fn close(&mut self) {
        self.files = None;
    }
}

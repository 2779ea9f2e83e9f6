//! Named copies of the tree. A copy shares its nodes with the tree until they change.

use std::collections::BTreeMap;

use super::Controls;
use crate::control::ControlError;
use crate::state::Tree;

const NAME_BYTES_MAX: usize = 128;

#[derive(Debug, Default)]
pub(in crate::engine) struct Checkpoints(BTreeMap<String, Tree>);

impl Controls {
    /// Saves the tree under `name`, in place of any checkpoint of that name.
    ///
    /// # Errors
    ///
    /// If there are too many checkpoints, or the name is not 1 to 128 ASCII letters, digits, `-`,
    /// `_` and `.`, or begins with a dot.
    pub fn checkpoint(&self, name: &str) -> Result<(), ControlError> {
        check_name(name)?;
        let saved = &mut self.engine.checkpoints.lock().0;
        let count_max = self.engine.config.limits.checkpoints;
        if saved.len() >= count_max && !saved.contains_key(name) {
            return Err(ControlError::limit(count_max, "checkpoints", "zoolet.maxCheckpoints"));
        }
        let tree = self.engine.lock().state.tree().clone();
        saved.insert(name.to_owned(), tree);
        Ok(())
    }

    /// Returns to a checkpoint. Every session expires, so no ephemeral node comes back. The zxid
    /// never goes back, and fault rules stay.
    ///
    /// # Errors
    ///
    /// If there is no such checkpoint, or the data directory cannot be written.
    pub fn restore(&self, name: &str) -> Result<(), ControlError> {
        let tree = self.engine.checkpoints.lock().0.get(name).cloned();
        let tree = tree.ok_or_else(|| missing(name))?;
        self.engine
            .lock()
            .replace_tree(tree)
            .map_err(|error| ControlError::Storage(error.to_string()))
    }

    /// The names of the checkpoints, sorted.
    pub fn checkpoints(&self) -> Vec<String> {
        self.engine.checkpoints.lock().0.keys().cloned().collect()
    }

    /// Forgets a checkpoint.
    ///
    /// # Errors
    ///
    /// If there is no such checkpoint.
    pub fn delete_checkpoint(&self, name: &str) -> Result<(), ControlError> {
        self.engine.checkpoints.lock().0.remove(name).map(drop).ok_or_else(|| missing(name))
    }
}

/// A name must be safe in a URL and as a file name.
fn check_name(name: &str) -> Result<(), ControlError> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_plain && (1..=NAME_BYTES_MAX).contains(&name.len()) && !name.starts_with('.') {
        return Ok(());
    }
    let rule =
        format!("use 1 to {NAME_BYTES_MAX} letters, digits, '-', '_' and '.', and no dot first");
    Err(ControlError::invalid("name", rule))
}

fn missing(name: &str) -> ControlError {
    ControlError::not_found(format!("checkpoint {name:?}"))
}

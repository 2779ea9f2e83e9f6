//! The `myid` file, which the images write from a variable before the server starts.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use super::environment::Environment;
use super::{bitnami, confluent, official};

/// Confluent's image writes the file at each start. The other two keep one that exists, and take
/// 1 if no variable is set. Apache's own script, outside an image, has no such default.
pub fn write(directory: &Path, environment: &Environment, is_image: bool) -> Result<()> {
    let is_confluent = confluent::is_replaced(environment)?;
    let path = directory.join("myid");
    let stored = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let stored = String::from_utf8_lossy(&stored);
    let stored = stored.trim_start_matches('\u{feff}').trim();
    let id = match variable(environment)? {
        None if stored.is_empty() && is_image && !is_confluent => "1".into(),
        None => return Ok(()),
        Some((_, id)) if id == stored => return Ok(()),
        Some((name, id)) if id.parse::<i64>().is_err() => {
            tracing::warn!("{name}: {id:?} is not a number, so it is not written to myid");
            return Ok(());
        }
        Some((_, id)) if stored.is_empty() || is_confluent => id,
        Some((name, id)) => {
            let path = path.display();
            tracing::warn!("{name}={id} has no effect, since {path} exists and says {stored:?}");
            return Ok(());
        }
    };
    let written = fs::create_dir_all(directory).and_then(|()| fs::write(&path, id + "\n"));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Compose files often set another image's variable too, so that of the image in use comes first.
fn variable(environment: &Environment) -> Result<Option<(&'static str, String)>> {
    let own = match (confluent::is_replaced(environment)?, bitnami::is_replaced(environment)?) {
        (true, _) => confluent::ID,
        (false, true) => bitnami::ID,
        (false, false) => official::ID,
    };
    for name in [own, official::ID, bitnami::ID, confluent::ID] {
        if let Some(id) = environment.get(name)? {
            return Ok(Some((name, id)));
        }
    }
    Ok(None)
}

//! How long the README's build takes.

use std::process::Command;

use anyhow::{Result, ensure};

use super::seconds;
use crate::servers::Contender;
use crate::trial::Trial;

/// Into an empty directory, from crates that have been downloaded already.
pub fn cold(_: Contender) -> Result<Trial> {
    Ok(Trial::new(0, 1, || {
        let target = tempfile::tempdir()?;
        let mut cargo = Command::new("cargo");
        cargo
            .args(["build", "--release", "--frozen", "--quiet", "--target-dir"])
            .arg(target.path());
        cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.."));
        seconds(|| {
            ensure!(cargo.status()?.success(), "the build failed");
            Ok(())
        })
    }))
}

//! One file for what the members log and what is done to them, in the order that it happened.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Debug)]
pub(crate) struct Log {
    file: Arc<File>,
    started: Instant,
}

impl Log {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self { file: file.into(), started: Instant::now() })
    }

    pub fn note(&self, text: &str) {
        let line = format!("{:7.3} {text}\n", self.started.elapsed().as_secs_f64());
        (&*self.file).write_all(line.as_bytes()).expect("the log can be written");
    }
}

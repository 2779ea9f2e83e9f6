//! A member in a process of its own, for a test that reads its log.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use zoolet_test_support::{Client, Zoolet, ask};

use crate::support::{Ensemble, until};

pub struct Process {
    zoolet: Zoolet,
    log: PathBuf,
}

impl Process {
    pub fn start(ensemble: &Ensemble, id: u8) -> Self {
        Self::start_with(ensemble, id, &[])
    }

    pub fn start_with(ensemble: &Ensemble, id: u8, flags: &[&str]) -> Self {
        let (settings, log) = (ensemble.write_settings(id), ensemble.directory(id).join("log"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_zoolet"));
        command.env_remove("RUST_LOG").arg("--config").arg(settings).args(flags);
        Self { zoolet: Zoolet::spawn(command.stderr(File::create(&log).unwrap())), log }
    }

    pub fn connect(&self) -> Client {
        until("a session is granted", || Client::connect(self.zoolet.address).ok())
    }

    pub fn serves(&self) -> bool {
        Client::connect(self.zoolet.address).is_ok()
    }

    pub fn ask(&self, word: &str) -> String {
        ask(self.zoolet.address, word)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        until(&format!("the log says {words:?}"), || self.log().contains(words).then_some(()));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.log.display(), self.log());
        }
    }
}

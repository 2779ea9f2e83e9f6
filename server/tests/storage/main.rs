//! The data directory on a real disk, under the real binary, and in Apache's hands.

mod apache;
mod directory;
mod kills;
mod survey;
mod ttl_3_5_3;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use zoolet::{Config, Server};

/// However slow the machine, no container and no session goes while a test compares trees.
const STANDSTILL: [(&str, &str); 3] = [
    ("znode.container.checkIntervalMs", "36000000"),
    ("minSessionTimeout", "600000"),
    ("maxSessionTimeout", "600000"),
];

fn config(data_dir: &Path, settings: &[(&str, &str)]) -> Config {
    let set = |config: Config, (key, value): &(&str, &str)| config.set(key, value).unwrap();
    let all = settings.iter().chain(&STANDSTILL).chain([&("extendedTypesEnabled", "true")]);
    all.fold(Config::default().data_dir(data_dir), set)
}

fn serve(data_dir: &Path, settings: &[(&str, &str)]) -> Server {
    Server::with_config(config(data_dir, settings)).unwrap()
}

fn command(data_dir: &Path, settings: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zoolet"));
    command.args(["--listen", "127.0.0.1:0", "--data-dir"]).arg(data_dir);
    command.args(["--set", "extendedTypesEnabled=true"]);
    command.args(settings.iter().flat_map(|setting| ["--set", setting]));
    command.args(standstill().iter().flat_map(|setting| ["--set", setting]));
    command
}

fn standstill() -> [String; 3] {
    STANDSTILL.map(|(key, value)| format!("{key}={value}"))
}

/// The snapshots or the logs, each with the zxid in its name, oldest first.
fn files(data_dir: &Path, kind: &str) -> Vec<(i64, PathBuf)> {
    let describe = |path: PathBuf| {
        let hex = path.file_name()?.to_str()?.strip_prefix(kind)?.split('.').nth(1)?;
        Some((i64::from_str_radix(hex, 16).ok()?, path))
    };
    let entries = fs::read_dir(data_dir.join("version-2")).unwrap();
    let mut files: Vec<_> = entries.filter_map(|entry| describe(entry.unwrap().path())).collect();
    files.sort();
    files
}

fn copy_of(data_dir: &Path) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_folder(data_dir, copy.path());
    copy
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to),
            false => fs::write(to, fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
}

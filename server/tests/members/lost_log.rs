//! A member that was killed, and has lost its dataLogDir.

use std::fs;
use std::path::PathBuf;

use zoolet::{Config, Server};
use zoolet_test_support::requests::create;

use crate::process::Process;
use crate::support::{Ensemble, until};

const SETTINGS: &str = "dataLogDir={home}/logs";

fn own_file(ensemble: &Ensemble, name: &str) -> PathBuf {
    ensemble.directory(1).join("version-2/zoolet-member").join(name)
}

/// Takes the log of member 1, and what its clean stop has left.
fn lose_log(ensemble: &Ensemble) {
    let exported = own_file(ensemble, "exported");
    let name = fs::read_to_string(&exported).unwrap();
    let snapshot = ensemble.directory(1).join("version-2").join(name.split(' ').next().unwrap());
    [exported, snapshot].iter().for_each(|path| fs::remove_file(path).unwrap());
    fs::remove_dir_all(ensemble.directory(1).join("logs")).unwrap();
}

fn stopped_with_a_lost_log() -> Ensemble {
    let mut ensemble = Ensemble::formed(SETTINGS);
    ensemble.connect(1).ok(&create("/kept", b""));
    ensemble.stop([1, 2, 3]);
    lose_log(&ensemble);
    ensemble
}

#[test]
fn it_rejoins_but_founds_nothing_even_once_it_has_heard_of_its_ensemble() {
    let mut ensemble = stopped_with_a_lost_log();
    let other = Process::start(&ensemble, 2);
    let waiting = Process::start(&ensemble, 1);
    waiting.wait_for_log("it must hear from more of the others");
    drop((waiting, other));

    // Alone in its settings, it would be a quorum.
    ensemble.settings += "\nstandaloneEnabled=false\nreconfigEnabled=true";
    ensemble.listed = vec![1];
    let alone = Process::start(&ensemble, 1);
    alone.wait_for_log("it has lost its log");
    assert!(!alone.serves());
    drop(alone);

    (ensemble.listed, ensemble.settings) = (vec![1, 2, 3], SETTINGS.into());
    ensemble.start([1, 2, 3]);
    assert!(ensemble.connect(1).node("/kept").is_some());
}

#[test]
fn it_shows_no_empty_tree_to_read_only_clients() {
    let mut ensemble = stopped_with_a_lost_log();
    ensemble.settings += "\n4lw.commands.whitelist=isro";
    let read_only = ["--set", "readonlymode.enabled=true"];
    let [without, with] = [1, 2].map(|id| Process::start_with(&ensemble, id, &read_only));
    until("the one with a log is read-only", || (with.ask("isro") == "ro").then_some(()));
    without.wait_for_log("this member is not serving");
    assert_ne!(without.ask("isro"), "ro");
}

#[test]
fn it_keeps_its_snapshot_when_the_others_have_begun_anew() {
    let mut ensemble = stopped_with_a_lost_log();
    for id in [2, 3] {
        ensemble.wipe(id);
        fs::remove_dir_all(ensemble.directory(id).join("logs")).unwrap();
    }
    ensemble.start([2, 3]);
    ensemble.start([1]);
    ensemble.stop([1]);

    let config = Config::default().fixture(own_file(&ensemble, "snapshot-without-log"));
    assert!(Server::with_config(config).unwrap().node("/kept").is_ok());
}

#[test]
fn it_leaves_no_older_tree_for_apache_while_it_catches_up() {
    let mut ensemble = Ensemble::formed(SETTINGS);
    let mut client = ensemble.connect(1);
    for index in 0..50 {
        client.ok(&create(&format!("/{index}"), &vec![7; 1_000_000]));
    }
    ensemble.stop([1]);
    lose_log(&ensemble);
    ensemble.leader();
    ensemble.launch([1]);
    let log = ensemble.directory(1).join("logs/version-2/zoolet-member/log.redb");
    until("the log is on its way", || fs::metadata(&log).ok().filter(|it| it.len() > 2 << 20));
    ensemble.stop([1]);

    let logs = ensemble.directory(1).join("logs");
    let config = Config::default().data_dir(ensemble.directory(1));
    match Server::with_config(config.file_entry("dataLogDir", logs.to_str().unwrap()).unwrap()) {
        Ok(server) => assert!(server.node("/49").is_ok()),
        Err(refusal) => assert!(refusal.to_string().contains("was killed"), "{refusal}"),
    }
}

#[test]
fn it_goes_on_once_its_log_is_back() {
    let mut ensemble = Ensemble::formed(SETTINGS);
    ensemble.connect(1).ok(&create("/kept", b""));
    ensemble.stop([1, 2, 3]);
    let [logs, unmounted] = ["logs", "unmounted"].map(|name| ensemble.directory(1).join(name));
    fs::rename(&logs, &unmounted).unwrap();
    fs::create_dir(&logs).unwrap();
    lose_log(&ensemble);
    Process::start(&ensemble, 1).wait_for_log("it has lost its log");

    fs::remove_dir_all(&logs).unwrap();
    fs::rename(unmounted, logs).unwrap();
    ensemble.start([1, 2]);
    assert!(ensemble.connect(1).node("/kept").is_some());
}

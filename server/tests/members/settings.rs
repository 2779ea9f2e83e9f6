//! Settings that only a running member shows the effect of.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use zoolet::{Config, Server};
use zoolet_test_support::Client;

use crate::process::Process;
use crate::support::{Ensemble, until};

#[test]
fn a_taken_port_between_members_stops_the_start() {
    let mut ensemble = Ensemble::new(3, "");
    let port = ensemble.quorum_port(1);
    for port in [port, port + 1] {
        let _taken = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let error = ensemble.try_launch(1).unwrap_err().to_string();
        assert!(error.starts_with(&format!("cannot listen on 127.0.0.1:{port} for server.1")));
    }
    assert!(!ensemble.directory(1).join("version-2").exists());
}

#[test]
fn a_server_for_one_run_never_becomes_a_member() {
    let ensemble = Ensemble::new(3, "");
    let (file, directory) = (ensemble.write_settings(1), ensemble.directory(1));
    assert_eq!(Config::from_file(&file).unwrap().member_id(), Some(1));
    let throwaway = || Config::from_file(&file).unwrap().throwaway();
    let error = Server::with_config(throwaway().data_dir(&directory)).unwrap_err().to_string();
    assert!(error.ends_with("add --ensemble 3"), "{error}");
    assert_eq!(Server::with_config(throwaway().ensemble(3)).unwrap().members().len(), 3);

    let zoolet = env!("CARGO_BIN_EXE_zoolet");
    for name in ["run", "check", "explore"] {
        let mut command = Command::new(zoolet);
        command.current_dir(&directory).args([name, "--config"]).arg(&file);
        let output = command.args(["--", zoolet, "--version"]).output().unwrap();
        let says_why = String::from_utf8_lossy(&output.stderr).contains("add --ensemble 3");
        assert!(!output.status.success() && says_why, "{output:?}");
    }
    assert!(!directory.join("version-2").exists());
}

#[test]
fn without_autocreate_empty_members_join_an_ensemble_but_found_none_unasked() {
    let mut ensemble = Ensemble::new(3, "db.autocreate=false");
    let first = Process::start(&ensemble, 1);
    ensemble.launch([2]);
    first.wait_for_log("it has no data, and db.autocreate is false");
    assert!(!first.serves());

    let files = [1, 2].map(|id| ensemble.directory(id).join("initialize"));
    files.iter().for_each(|file| fs::write(file, "").unwrap());
    first.connect();
    assert!(!files.iter().any(|file| file.exists()));
    ensemble.launch([3]);
    ensemble.connect(3);
}

#[test]
fn members_with_different_fixtures_begin_with_one_tree() {
    let mut ensemble = Ensemble::new(3, "");
    let start = |id| {
        let (file, fixture) = (ensemble.write_settings(id), ensemble.directory(id).join("a.yaml"));
        fs::write(&fixture, format!("/of-{id}: data")).unwrap();
        Server::with_config(Config::from_file(file).unwrap().fixture(fixture)).unwrap()
    };
    let members = [start(2), start(1)];
    let connect = |member: &Server| until("it serves", || Client::connect(member.address()).ok());
    let tree = connect(&members[0]).children("/");
    assert_eq!(tree.iter().filter(|name| name.starts_with("of-")).count(), 1);
    assert_eq!(connect(&members[1]).children("/"), tree);
    ensemble.launch([3]);
    assert_eq!(ensemble.connect(3).children("/"), tree);
}

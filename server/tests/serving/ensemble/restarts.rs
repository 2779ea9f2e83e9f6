use std::fs;
use std::path::Path;

use zoolet::{Config, Role, Server};
use zoolet_protocol::Request;
use zoolet_test_support::Client;
use zoolet_test_support::requests::*;

use super::{address, client, data, roles};

#[test]
fn epochs_never_go_back_across_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let standalone = Config::default().data_dir(directory.path());
    let start = || Server::with_config(standalone.clone().ensemble(3)).unwrap();
    let epoch = |server: &Server| server.stats().zxid.0 >> 32;

    let server = start();
    client(&server, 1).ok(&create("/x", b"kept"));
    // No transaction records these epochs.
    server.elect_member(1).unwrap();
    server.elect_member(2).unwrap();
    assert_eq!(epoch(&server), 3);
    server.stop().unwrap();

    let server = start();
    assert_eq!(epoch(&server), 4);
    client(&server, 2).ok(&create("/y", b"too"));
    server.checkpoint("two").unwrap();
    server.reset().unwrap();
    server.restore("two").unwrap();
    client(&server, 1).ok(&create("/z", b"last"));
    server.stop().unwrap();

    let server = Server::with_config(standalone).unwrap();
    let mut reader = Client::connect(server.address()).unwrap();
    assert_eq!(["/x", "/y", "/z"].map(|path| data(&mut reader, path)), ["kept", "too", "last"]);
}

#[test]
fn one_server_line_is_an_ensemble_only_if_standalone_is_disabled() {
    for (enabled, role) in [("true", Role::Standalone), ("false", Role::Leader)] {
        let config = Config::default().set("server.7", "localhost:2888:3888").unwrap();
        let server =
            Server::with_config(config.set("standaloneEnabled", enabled).unwrap()).unwrap();
        assert_eq!(roles(&server), [role]);
        let session = Client::connect(server.address()).unwrap().session;
        assert_eq!(session.0 >> 56, if role == Role::Leader { 7 } else { 1 });
    }
}

/// An ensemble on free ports, from which a reconfig has removed member 1.
fn reconfigured(directory: &Path) -> Config {
    let config = Config::default().data_dir(directory).ensemble(3).set("skipACL", "yes").unwrap();
    let config = config.set("reconfigEnabled", "true").unwrap();
    let server = Server::with_config(config.clone()).unwrap();
    let (joining, leaving, members) = (None, Some("1".into()), None);
    client(&server, 3).ok(&Request::Reconfig { joining, leaving, members, config_id: -1 });
    server.stop().unwrap();
    config
}

/// The client addresses in `/zookeeper/config`.
fn listed(server: &Server) -> Vec<String> {
    let text = data(&mut client(server, 1), "/zookeeper/config");
    text.lines().filter_map(|line| Some(line.split_once(';')?.1.into())).collect()
}

#[test]
fn a_reconfig_outlives_restarts_and_restores_until_a_reset() {
    let directory = tempfile::tempdir().unwrap();
    let config = reconfigured(directory.path());
    for _ in 0..2 {
        let server = Server::with_config(config.clone()).unwrap();
        assert_eq!(listed(&server), [2, 3].map(|id| address(&server, id).to_string()));
        server.checkpoint("now").unwrap();
        server.restore("now").unwrap();
        server.stop().unwrap();
    }

    let server = Server::with_config(config.clone()).unwrap();
    server.reset().unwrap();
    server.stop().unwrap();
    assert_eq!(listed(&Server::with_config(config).unwrap()).len(), 3);
}

#[test]
fn a_reconfig_gives_way_to_other_members_in_the_settings_and_to_damage() {
    let directory = tempfile::tempdir().unwrap();
    let config = reconfigured(directory.path());
    let count = |config: Config| listed(&Server::with_config(config).unwrap()).len();
    assert_eq!(count(config.clone().ensemble(5)), 5);

    let file = directory.path().join("version-2/zoolet-membership");
    let text = fs::read_to_string(&file).unwrap();
    fs::write(&file, format!("\u{feff}{}", text.replace('\n', " \r\n"))).unwrap();
    assert_eq!(count(config.clone()), 2);
    for damaged in [&text[..text.find("version").unwrap()], "server.2=\u{0}", ""] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(count(config.clone()), 3);
    }
}

#[test]
fn members_have_the_ids_of_their_lines() {
    let line = |config: Config, id| config.set(format!("server.{id}"), "localhost:1:2").unwrap();
    let config = [40, 7, 200].into_iter().fold(Config::default().ensemble(3), line);
    let server = Server::with_config(config).unwrap();
    for id in [7, 40, 200] {
        assert_eq!((client(&server, id).session.0 >> 56) as u8, id);
    }
}

//! The settings of an ensemble.

use zoolet_state::ServerSpec;

use super::*;

#[test]
fn a_server_line_is_displayed_as_apache_writes_it() {
    for (text, expected) in [
        ("zk1:2888:3888", "zk1:2888:3888:participant"),
        ("zk1:2888:3888;", "zk1:2888:3888:participant"),
        ("zk1:2888:3888:OBSERVER;2181", "zk1:2888:3888:observer;0.0.0.0:2181"),
        ("[::1]:1:2;[::1]:3;h:4", "[::1]:1:2:participant;[::1]:3;h:4"),
        ("b:1:2|a:3:4:observer;;5", "a:3:4|b:1:2:observer;;0.0.0.0:5"),
    ] {
        assert_eq!(text.parse::<ServerSpec>().unwrap().to_string(), expected);
        assert_eq!(expected.parse::<ServerSpec>().unwrap().to_string(), expected);
    }
    for text in ["", "h:1", "h:1:x", "h:1:2:boss", "h:1:2;a:b:3", "[::1:1:2", "h:1:2:observer:3"] {
        assert!(text.parse::<ServerSpec>().is_err(), "{text}");
    }
}

#[test]
fn several_servers_are_read() {
    let mut config = Config::default();
    for line in "server.2=b:1:2;3 server.1=a:1:2;3 initLimit=10 syncLimit=5 peerType=observer \
                 standaloneEnabled=false"
        .split_whitespace()
    {
        let (key, value) = line.split_once('=').unwrap();
        config = config.file_entry(key, value).unwrap();
    }
    let ensemble = &config.ensemble;
    assert_eq!(ensemble.servers[&1].to_string(), "a:1:2:participant;0.0.0.0:3");
    assert_eq!((ensemble.servers.len(), ensemble.init_limit, ensemble.sync_limit), (2, 10, 5));
    assert!(!ensemble.standalone_enabled);
}

fn ensemble_of(size: usize, lines: &str) -> Config {
    let entries = lines.split_whitespace().map(|line| line.split_once('=').unwrap());
    let with_entry = |config: Config, (key, value)| config.file_entry(key, value).unwrap();
    entries.fold(Config::apache_defaults(), with_entry).data_dir("d").ensemble(size)
}

#[test]
fn each_member_gets_a_port_of_its_own() {
    let listening = |port| ensemble_of(3, "").listen(([127, 0, 0, 1], port).into());
    for (config, expected) in [
        (ensemble_of(3, "clientPort=2181"), "[::]:2181 [::]:2182 [::]:2183"),
        (ensemble_of(2, "server.1=a:1:2;7"), "[::]:7 [::]:8"),
        (ensemble_of(2, "server.1=a:1:2;7 server.2=b:1:2;7"), "[::]:7 [::]:8"),
        (ensemble_of(2, "server.0=a:1:2;9 server.5=b:1:2;127.0.0.1:7"), "[::]:9 127.0.0.1:7"),
        (ensemble_of(2, "server.1=a:1:2 server.2=b:1:2 clientPort=7"), "[::]:7 [::]:8"),
        (listening(7), "127.0.0.1:7 127.0.0.1:8 127.0.0.1:9"),
        (listening(0), "127.0.0.1:0 127.0.0.1:0 127.0.0.1:0"),
    ] {
        config.check().unwrap();
        let addresses: Vec<_> =
            config.endpoints().iter().map(|it| it.address.to_string()).collect();
        assert_eq!(addresses.join(" "), expected);
    }
}

#[test]
fn an_ensemble_that_cannot_form_is_refused() {
    let here = ([127, 0, 0, 1], 0).into();
    for (config, expected) in [
        (ensemble_of(0, "clientPort=7"), "ensemble: must be from 1 to 32, found 0"),
        (ensemble_of(33, "clientPort=7"), "ensemble: must be from 1 to 32, found 33"),
        (ensemble_of(3, "server.1=a:1:2;7 server.2=b:1:2"), "is 3, but there are 2 server lines"),
        (ensemble_of(2, "server.1=a:1:2;7 server.256=b:1:2"), "server.256: a member's id is from"),
        (ensemble_of(1, "server.1=a:1:2:observer;7"), "needs a participant"),
        (ensemble_of(2, "").listen(here).listen(here).listen(here), "3 addresses for 2 members"),
        (Config::default().lag(crate::Lag::until_caught_up()), "lag: needs --ensemble"),
    ] {
        let error = config.check().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

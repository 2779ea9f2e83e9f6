//! Each case gives variables, and the zoo.cfg that the image in question would have written.

use std::path::Path;

use anyhow::Result;
use zoolet::Config;

use super::environment::Environment;
use super::settings::configure;
use super::{bitnami, confluent, myid, official};

const OFFICIAL: &str =
    "dataDir=/data dataLogDir=/datalog tickTime=2000 -Dzoolet.snapshotAtStartAndStop=true";

fn configured(variables: &[(&str, &str)], is_volume: fn(&Path) -> bool) -> Result<Config> {
    configure(&environment(variables, is_volume), None)
}

fn environment(variables: &[(&str, &str)], is_volume: fn(&Path) -> bool) -> Environment {
    Environment::new(variables.iter().map(|&(name, value)| (name.into(), value.into())), is_volume)
}

/// Each word is a line of a zoo.cfg, or a `-D` flag.
fn from_words(words: &str) -> Config {
    let mut pairs = words.split_whitespace().map(|word| word.split_once('=').unwrap());
    let apply = |config: Config, (key, value): (&str, &str)| match key.strip_prefix("-D") {
        Some(name) => config.java_property(name, value),
        None => config.file_entry(key, value),
    };
    pairs.try_fold(Config::apache_defaults(), apply).unwrap()
}

#[track_caller]
fn check_volumes(variables: &[(&str, &str)], is_volume: fn(&Path) -> bool, expected: &str) {
    let expected = from_words(&format!("{OFFICIAL} {expected}"));
    assert_eq!(
        format!("{:#?}", configured(variables, is_volume).unwrap()),
        format!("{expected:#?}")
    );
}

#[track_caller]
fn check(variables: &[(&str, &str)], expected: &str) {
    check_volumes(variables, |_| false, expected);
}

#[test]
fn the_official_variables() {
    check(&[], "clientPort=2181");
    check(
        &[
            ("ZOO_DATA_DIR", "/d"),
            ("ZOO_TICK_TIME", " 500\r"),
            ("ZOO_MAX_CLIENT_CNXNS", ""),
            ("ZOO_4LW_COMMANDS_WHITELIST", "srvr, mntr"),
            ("ZOO_ADMINSERVER_ENABLED", "false"),
            ("ZOO_SERVERS", "server.1=zoo1:2888:3888;2182"),
            ("ZOO_CFG_EXTRA", "snapCount=9  enforceQuota=true"),
        ],
        "dataDir=/d tickTime=500 4lw.commands.whitelist=srvr,mntr admin.enableServer=false \
         initLimit=5 syncLimit=2 server.1=zoo1:2888:3888;2182 snapCount=9 enforceQuota=true",
    );
}

#[test]
fn jvm_flags_count_as_java_properties_and_the_last_one_wins() {
    check(
        &[
            ("ZOO_4LW_COMMANDS_WHITELIST", "ruok"),
            ("SERVER_JVMFLAGS", "-Djute.maxbuffer=1 -Dzookeeper.4lw.commands.whitelist=*"),
            ("JVMFLAGS", "-Xmx1g -Djute.maxbuffer=2 -Dssl.other=1 -Dcom.sun.management.jmxremote"),
            ("KAFKA_OPTS", "-Djava.security.auth.login.config=/jaas"),
        ],
        "clientPort=2181 4lw.commands.whitelist=ruok -Dzookeeper.4lw.commands.whitelist=* \
         -Djute.maxbuffer=2 -Djava.security.auth.login.config=/jaas",
    );
    check(&[("JVMFLAGS", "\"-Xmx1g -Djute.maxbuffer=2\"")], "clientPort=2181 -Djute.maxbuffer=2");
}

#[test]
fn extra_words_that_apache_passes_over_have_no_effect() {
    for (extra, expected) in [
        ("\"skipACL=yes\"", ""),
        ("'skipACL=yes' snapCount=9", "snapCount=9"),
        ("#skipACL=yes snapCount:9", "snapCount=9"),
        (
            "4lw.commands.whitelist=mntr, ruok snapCount=9",
            "4lw.commands.whitelist=mntr, snapCount=9",
        ),
    ] {
        check(&[("ZOO_CFG_EXTRA", extra)], &format!("clientPort=2181 {expected}"));
    }
}

#[test]
fn each_images_list_of_servers_gives_server_lines() {
    let both = "server.1=a:1:2 server.2=b:1:2 clientPort=2181";
    check(&[("ZOOKEEPER_SERVERS", "a:1:2;b:1:2")], both);
    check(
        &[("ZOO_SERVERS", "server.1=a:1:2 server.2=b:1:2"), ("ZOO_SYNC_LIMIT", "7")],
        &format!("{both} initLimit=5 syncLimit=7"),
    );
    let with_ports = "server.1=a:1:2;2181 server.2=b:1:2:observer;2181";
    check(&[("ZOO_SERVERS", with_ports)], &format!("{with_ports} initLimit=5 syncLimit=2"));
    check(&[("ZOO_SERVERS", "a:1:2, b:1:2:observer")], with_ports);
    check(
        &[("ZOO_SERVERS", "b:1:2::5,a:1:2::0"), ("ZOO_PORT_NUMBER", "7")],
        "server.0=a:1:2;7 server.5=b:1:2;7 clientPort=7",
    );
    check(
        &[("ZOOKEEPER_GROUPS", "1:2;3"), ("ZOOKEEPER_WEIGHTS", "1;0")],
        "group.1=1:2 group.2=3 weight.1=1 weight.2=0 clientPort=2181",
    );
}

#[test]
fn security_between_members_reaches_the_settings() {
    let tls = "clientPort=2181 sslQuorum=true ssl.quorum.keyStore.location=/k.jks";
    let store = ("ZOO_TLS_QUORUM_KEYSTORE_FILE", "/k.jks");
    check(&[("ZOO_TLS_QUORUM_ENABLE", "yes"), store], tls);
    check(&[store], "clientPort=2181");
    check(
        &[("ZOOKEEPER_SSL_QUORUM", "true"), ("ZOOKEEPER_SSL_QUORUM_KEYSTORE_LOCATION", "/k.jks")],
        tls,
    );
}

#[test]
fn confluents_variables() {
    check(
        &[("ZOOKEEPER_CLIENT_PORT", "32181"), ("ZOOKEEPER_SERVERS", "zk:2888:3888;")],
        "clientPort=32181 tickTime=3000 server.1=zk:2888:3888",
    );
    check(
        &[("ZOOKEEPER_SECURE_CLIENT_PORT", "2182"), ("ZOOKEEPER_TICK_TIME", "100")],
        "secureClientPort=2182 tickTime=100",
    );
    check(&[("ZOOKEEPER_CLIENT_PORT", "tcp://10.0.0.7:2181")], "clientPort=2181");
}

#[test]
fn bitnamis_variables() {
    check(
        &[
            ("ALLOW_ANONYMOUS_LOGIN", "yes"),
            ("ZOO_PORT_NUMBER", "2182"),
            ("ZOO_RECONFIG_ENABLED", "YES"),
            ("ZOO_TLS_CLIENT_ENABLE", "true"),
            ("ZOO_TLS_CLIENT_KEYSTORE_FILE", "/k.jks"),
            ("ZOO_CFG_autopurge_snapRetainCount", "5"),
        ],
        "clientPort=2182 reconfigEnabled=true secureClientPort=3181 ssl.keyStore.location=/k.jks \
         autopurge.snapRetainCount=5 4lw.commands.whitelist=srvr,mntr",
    );
    check(&[("ZOO_ENABLE_AUTH", "on")], "clientPort=2181");
    check(
        &[("ZOO_ENABLE_AUTH", "yes"), ("ZOO_ENABLE_ADMIN_SERVER", "no")],
        "clientPort=2181 4lw.commands.whitelist=srvr,mntr admin.enableServer=false \
         -Dzookeeper.authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
    );
}

#[test]
fn the_data_is_where_a_volume_is() {
    let both = "dataDir=/var/lib/zookeeper/data dataLogDir=/var/lib/zookeeper/log clientPort=2181";
    check_volumes(&[], |path| path == "/var/lib/zookeeper", both);
    let one = "dataDir=/var/lib/zookeeper/data clientPort=2181";
    check_volumes(&[], |path| path == "/var/lib/zookeeper/data", one);
    let bitnami = "dataDir=/bitnami/zookeeper/data dataLogDir=/bitnami/zookeeper/data";
    check_volumes(&[], |path| path == "/bitnami", &format!("{bitnami} clientPort=2181"));
    check_volumes(&[], |path| path == "/var" || path == "/", "clientPort=2181");
}

#[test]
fn every_variable_in_the_tables_names_a_real_key() {
    let tables = [
        official::VARIABLES,
        confluent::VARIABLES,
        bitnami::VARIABLES,
        bitnami::TLS_VARIABLES,
        bitnami::QUORUM_TLS_VARIABLES,
    ];
    for (name, key) in tables.concat() {
        // An unknown key would neither change anything nor be refused.
        let outcome = Config::default().set(key, "!").map(|config| format!("{config:?}"));
        assert_ne!(outcome, Ok(format!("{:?}", Config::default())), "{name}");
    }
}

#[test]
fn a_refusal_names_the_variable_and_no_secret() {
    let auth = ("ZOO_ENABLE_AUTH", "yes");
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("ZOO_TICK_TIME", "2s")], "ZOO_TICK_TIME: tickTime: "),
        (
            &[("JVMFLAGS", "-Xmx1g \"-Dzookeeper.x=hunter2\"")],
            "JVMFLAGS: a flag begins with a quote",
        ),
        (
            &[auth, ("ZOO_SERVER_USERS", "a,b"), ("ZOO_SERVER_PASSWORDS", "hunter2")],
            "ZOO_SERVER_USERS has 2 names, but ZOO_SERVER_PASSWORDS has 1",
        ),
        (&[auth, ("ZOO_SERVER_USERS_FILE", "/no/such")], "ZOO_SERVER_USERS_FILE: cannot read"),
    ];
    for (variables, expected) in cases {
        let error = format!("{:#}", configured(variables, |_| false).unwrap_err());
        assert!(error.starts_with(expected) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_mistyped_directory_is_not_replaced_by_the_images_default() {
    for (variable, meant) in [
        (("ZOO_CFG_EXTRA", "datadir=/mine"), "write dataDir"),
        (("ZOO_CFG_DATA_LOG_DIR", "/mine"), "write dataLogDir"),
    ] {
        let error = configured(&[variable], |_| false).unwrap_err().to_string();
        assert!(error.starts_with(variable.0) && error.ends_with(meant), "{error}");
    }
    let in_memory = configured(&[("ZOO_CFG_zoolet_inMemory", "true")], |_| false).unwrap();
    assert_eq!(in_memory.data_directory(), None);
}

#[test]
fn myid_is_written_as_each_image_writes_it() {
    let after = |variables: &[(&str, &str)], before: Option<&str>, is_image| {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("myid");
        before.into_iter().for_each(|text| std::fs::write(&path, text).unwrap());
        myid::write(home.path(), &environment(variables, |_| false), is_image).unwrap();
        std::fs::read_to_string(path).unwrap_or("no file".into())
    };
    let ids = [("ZOO_MY_ID", "2"), ("ZOO_SERVER_ID", "3"), ("ZOOKEEPER_SERVER_ID", "4")];
    let (bitnami, confluent) = (("ALLOW_ANONYMOUS_LOGIN", "yes"), ("ZOOKEEPER_CLIENT_PORT", "1"));
    let with = |variable| [&ids[..], &[variable]].concat();

    assert_eq!(after(&ids, None, true), "2\n");
    assert_eq!(after(&with(bitnami), Some(""), true), "3\n");
    assert_eq!(after(&with(confluent), None, true), "4\n");
    assert_eq!(after(&ids[1..], None, false), "3\n");

    assert_eq!(after(&ids, Some("9"), true), "9");
    assert_eq!(after(&with(bitnami), Some("9"), true), "9");
    assert_eq!(after(&with(confluent), Some("9"), true), "4\n");
    assert_eq!(after(&with(confluent), Some("\u{feff}4\r\n"), true), "\u{feff}4\r\n");

    assert_eq!(after(&[], None, true), "1\n");
    assert_eq!(after(&[], None, false), "no file");
    assert_eq!(after(&[confluent], None, true), "no file");
    assert_eq!(after(&[("ZOO_MY_ID", "{{.Task.Slot}}")], None, true), "no file");
}

//! With the Prometheus provider, `mntr` and `/commands/monitor` have other names and numbers.

use std::collections::{BTreeMap, BTreeSet};

use zoolet_test_support::{Apache, apache_classpath};

use super::commands::free_address;
use super::*;

const PROVIDER: &str =
    "metricsProvider.className=org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider";
/// A line for each key that zoolet has too, with the roles in which Apache has it.
const RECORDED: &str = include_str!("prometheus-keys.txt");
const ROLES: [&str; 3] = ["standalone", "leader", "follower"];
const WORDS: [&str; 3] = ["version", "server_state", "peer_state"];

fn start_with_provider(config: Config) -> Server {
    start(config, &format!("{PROVIDER} metricsProvider.httpPort=0"))
}

/// The role and the keys, once it is checked that both forms have them and only doubles.
fn read(client_port: SocketAddr, admin_port: SocketAddr) -> (String, BTreeSet<String>) {
    let (text, json) = (ask(client_port, "mntr"), command(admin_port, "monitor"));
    let lines = text.lines().map(|line| line["zk_".len()..].split_once('\t').unwrap());
    let figures: BTreeMap<_, _> = lines.filter(|(key, _)| !key.starts_with("zoolet_")).collect();
    for (key, value) in figures.iter().filter(|(key, _)| !WORDS.contains(key)) {
        assert!(*value == "NaN" || value.contains('.') && value.parse::<f64>().is_ok(), "{key}");
        assert!(json[key] == "NaN" || json[key].is_f64(), "{key}: {}", json[key]);
    }
    (figures["server_state"].into(), figures.into_keys().map(String::from).collect())
}

fn keys_of_zoolet() -> BTreeMap<String, BTreeSet<String>> {
    let servers = [Config::default(), Config::default().ensemble(3)].map(start_with_provider);
    let members = servers.iter().flat_map(|server| server.members());
    members.map(|member| read(member.address, member.address)).collect()
}

#[track_caller]
fn check_against_the_record(role: &str, keys: &BTreeSet<String>) {
    let lines = RECORDED.lines().map(|line| line.split_once(' ').unwrap());
    for (key, roles) in lines {
        assert_eq!(keys.contains(key), roles.contains(role), "{role}: {key}");
    }
}

#[test]
fn each_role_has_the_recorded_keys() {
    let keys = keys_of_zoolet();
    for role in ROLES {
        check_against_the_record(role, &keys[role]);
        let is_recorded = |key: &&String| RECORDED.contains(&format!("{key} "));
        assert_eq!(keys[role].iter().find(|key| !is_recorded(key)), None, "{role}");
    }
}

#[test]
fn the_figures_are_the_same_under_their_other_names() {
    let server = start_with_provider(Config::default());
    let _client = client_with_events(server.address());
    let mntr = ask(server.address(), "mntr");
    for line in ["zk_znode_count\t6.0", "zk_node_changed_watch_count_sum\t3.0"] {
        assert!(mntr.lines().any(|found| found == line), "{line} in {mntr}");
    }
    let old = start_with_provider(Config::default().emulate("3.5".parse().unwrap()));
    assert!(ask(old.address(), "mntr").contains("zk_znode_count\t5\n"));
}

#[test]
#[ignore = "needs a JDK and Maven: tests/long/monitoring-parity"]
fn apache_has_the_recorded_keys() {
    let peer = |id| format!("server.{id}={}:{}\n", free_address(), free_address().port());
    let ensemble = format!("initLimit=30\nsyncLimit=30\n{}", [1, 2, 3].map(peer).concat());
    let members = [("", 0), (&*ensemble, 1), (&*ensemble, 2), (&*ensemble, 3)];
    let homes = members.map(|_| tempfile::tempdir().unwrap());
    // At once, since a member serves only when it has a quorum.
    let servers: Vec<_> = std::thread::scope(|scope| {
        let threads = members.iter().zip(&homes).map(|((settings, id), home)| {
            std::fs::write(home.path().join("myid"), id.to_string()).unwrap();
            scope.spawn(move || {
                start_apache(&format!("{settings}dataDir={}", home.path().display()))
            })
        });
        threads.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let keys: BTreeMap<_, _> =
        servers.iter().map(|(apache, admin)| read(apache.address, *admin)).collect();
    for role in ROLES {
        check_against_the_record(role, &keys[role]);
    }
}

/// With the address of its AdminServer.
fn start_apache(settings: &str) -> (Apache, SocketAddr) {
    let (admin, metrics) = (free_address(), free_address().port());
    let ports = format!(
        "admin.enableServer=true\nadmin.serverAddress=127.0.0.1\nadmin.serverPort={}\n\
         metricsProvider.httpHost=127.0.0.1\nmetricsProvider.httpPort={metrics}\n\
         metricsProvider.exportJvmInfo=false",
        admin.port()
    );
    let jars = std::env::var("ADMIN_SERVER_CLASSPATH").expect("the script sets this");
    let classpath = format!("{}:{jars}", apache_classpath());
    let (settings, flags) = ([settings, PROVIDER, &ports], ["-XX:TieredStopAtLevel=1"]);
    (Apache::start_main(&classpath, "quorum.QuorumPeerMain", &settings, &flags), admin)
}

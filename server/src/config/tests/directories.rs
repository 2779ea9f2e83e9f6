use super::*;

fn lines(words: &str) -> Config {
    let mut pairs = words.split_whitespace().map(|word| word.split_once('=').unwrap());
    let start = Config::apache_defaults();
    pairs.try_fold(start, |config, (key, value)| config.file_entry(key, value)).unwrap()
}

#[test]
fn memory_beats_the_directories_of_a_file_but_not_a_flag() {
    for words in ["dataDir=d dataLogDir=l zoolet.inMemory=true", "zoolet.inMemory=true dataDir=d"] {
        let config = lines(words);
        assert_eq!((config.data_directory(), &config.storage.log_dir), (None, &None), "{words}");
        assert_eq!(config.data_dir("flag").data_directory(), Some(Path::new("flag")));
    }
}

#[test]
fn entries_are_refused_like_a_file_without_a_data_directory() {
    let error = lines("clientPort=1").check().unwrap_err().to_string();
    assert!(error.starts_with("dataDir: not set"), "{error}");
    assert_eq!(lines("clientPort=1 datadir=x dataDir=d").check(), Ok(()));
}

#[test]
fn a_throwaway_server_has_free_ports_on_loopback() {
    let config = lines(
        "server.1=a:1:2;2181 server.2=b:1:2;2182 secureClientPort=2281 admin.serverPort=9 \
         admin.serverAddress=0.0.0.0 metricsProvider.className=\
         org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider",
    );
    let config = config.throwaway().ensemble(2);
    assert_eq!(endpoints(&config), "127.0.0.1:0 Plain, 127.0.0.1:0 Plain, 127.0.0.1:0 Tls");
    for port in [config.monitoring.admin, config.monitoring.metrics] {
        assert_eq!(port.unwrap().address.to_string(), "127.0.0.1:0");
    }
    let admin = config.set("admin.serverPort", "9").unwrap().monitoring.admin;
    assert_eq!(admin.unwrap().address.port(), 9);
    assert_eq!(Config::default().throwaway().monitoring.admin, None);
}

#[test]
fn ttl_nodes_reach_a_data_directory_only_with_apaches_key() {
    assert!(!Config::default().data_dir("d").state.ttl_nodes);
    assert!(!set("dataDir=d").unwrap().state.ttl_nodes);
    assert!(set("extendedTypesEnabled=true").unwrap().data_dir("d").state.ttl_nodes);
    assert!(Config::default().data_dir("d").throwaway().state.ttl_nodes);
}

#[test]
fn only_a_server_without_a_zoo_cfg_purges_its_own_files() {
    let durable = Config::default().data_dir("/data");
    assert!(durable.storage.purges_own_files);
    assert!(!Config::apache_defaults().data_dir("/data").storage.purges_own_files);
    assert!(!durable.set("autopurge.purgeInterval", "0").unwrap().storage.purges_own_files);
}

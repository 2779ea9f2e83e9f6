use std::time::Duration;

use super::*;

mod directories;
mod ensemble;
mod logins;
mod member;
mod sources;

const SASL: &str = "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider";

/// The developer's defaults, with `key=value` words.
fn set(words: &str) -> Result<Config, ConfigError> {
    let mut pairs = words.split_whitespace().map(|word| word.split_once('=').unwrap());
    let config =
        pairs.try_fold(Config::default(), |config, (key, value)| config.set(key, value))?;
    config.check().map(|()| config)
}

/// A zoo.cfg, which needs no `dataDir`. Errors call it by that name alone.
fn file(text: impl AsRef<[u8]>) -> Result<Config, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("zoo.cfg");
    std::fs::write(&path, text).unwrap();
    let config = Config::from_file(&path).and_then(|mut config| {
        config.raw.in_memory = config.storage.data_dir.is_none();
        config.check().map(|()| config)
    });
    let config = config.map(|config| Config { file: None, ..config });
    config.map_err(|error| error.to_string().replace(path.to_str().unwrap(), "zoo.cfg"))
}

fn endpoints(config: &Config) -> String {
    let all = config.endpoints().into_iter().map(|e| format!("{} {:?}", e.address, e.transport));
    all.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_zoo_cfg_brings_apaches_defaults() {
    let config = file("clientPort=2181").unwrap();
    assert_eq!(endpoints(&config), "[::]:2181 Plain");
    assert_eq!(config.state.session_timeout_range(), (6000, 60_000));
    assert!(config.deployed && !config.state.ttl_nodes);
    assert_eq!(config.limits.connections_per_address, 60);
    assert_eq!(config.monitoring.whitelist, Some(vec![]));
    let admin = SidePort { address: "[::]:8080".parse().unwrap(), chosen: false };
    assert_eq!((config.monitoring.admin, config.monitoring.metrics), (Some(admin), None));
}

#[test]
fn a_key_leaves_the_developers_defaults_alone() {
    let config = set("zookeeper.tickTime=50").unwrap();
    assert_eq!(endpoints(&config), "127.0.0.1:0 Plain");
    assert_eq!(config.state.session_timeout_range(), (100, 1000));
    assert!(!config.deployed && config.state.ttl_nodes);
    assert_eq!((config.monitoring.whitelist, config.monitoring.admin), (None, None));
}

#[test]
fn values_are_read_as_apache_reads_them() {
    let config = set("jute.maxbuffer=0xfffff preAllocSize=64 autopurge.snapRetainCount=1 \
         autopurge.purgeInterval=2 minSessionTimeout=-1 maxClientCnxns=-1 forceSync=no \
         4lw.commands.whitelist=ruok,,mntr readonlymode.enabled=TRUE \
         ssl.enabledProtocols=TLSv1.3 ssl.protocol=TLSv1.2 \
         java.security.auth.login.config==file:/etc/jaas.conf")
    .unwrap();
    assert_eq!(config.limits.frame_bytes, 1_048_575);
    assert_eq!(config.limits.connections_per_address, 0);
    assert_eq!((config.storage.preallocate_bytes, config.storage.snap_retain_count), (65_536, 3));
    assert_eq!(config.storage.purge_interval, Some(Duration::from_secs(7200)));
    assert!(!config.storage.force_sync);
    assert_eq!(config.state.session_timeout_ms_min, None);
    assert_eq!(config.monitoring.whitelist.unwrap(), ["ruok", "mntr", "isro"]);
    assert_eq!(config.tls.protocols, ["TLSv1.3"]);
    assert!(set("ssl.protocol=TLSv1.3").unwrap().tls.protocols.is_empty());
    assert_eq!(config.sasl.jaas_file.unwrap(), Path::new("/etc/jaas.conf"));
}

#[test]
fn the_state_machines_limits_have_keys() {
    let config = set("zoolet.maxSessions=1 zoolet.maxTreeBytes=8589934592 \
         zoolet.maxWatchBytes=3 zoolet.maxMultiReadBytes=4");
    let state = config.unwrap().state;
    assert_eq!((state.sessions_max, state.tree_bytes_max), (1, 8 << 30));
    assert_eq!((state.watch_bytes_max, state.multi_read_bytes_max), (3, 4));
}

#[test]
fn a_token_that_no_request_could_carry_is_refused() {
    for token in ["", "two words", "line\n", "é"] {
        let error = Config::default().control_token(token).check().unwrap_err();
        assert!(error.to_string().starts_with("the control token: must be"), "{error}");
    }
}

#[test]
fn only_apaches_exact_word_turns_a_safeguard_off() {
    let config = set("skipACL=true forceSync=false").unwrap();
    assert!(!config.state.skip_acl && config.storage.force_sync);
    assert!(set("skipACL=yes").unwrap().state.skip_acl);
}

#[test]
fn ports_come_from_keys_in_any_order_or_the_server_line() {
    for (text, expected) in [
        ("clientPortAddress=localhost\nclientPort=1", "127.0.0.1:1 Plain"),
        ("clientPort=1\nclientPortAddress=::1", "[::1]:1 Plain"),
        ("server.1=zk1:2888:3888;2181", "[::]:2181 Plain"),
        ("server.1=zk1:2888:3888:participant;0.0.0.0:2", "0.0.0.0:2 Plain"),
        ("server.7=[::1]:2888:3888;[::1]:2", "[::1]:2 Plain"),
        ("server.1=zk1:2888:3888\nclientPort=3", "[::]:3 Plain"),
        ("server.1=h:2888:3888;2181;2281", "[::]:2181 Plain, [::]:2281 Tls"),
        ("server.1=h:2888:3888;;127.0.0.1:2281", "127.0.0.1:2281 Tls"),
        ("clientPort=1\nclientPortAddress=", "127.0.0.1:1 Plain"),
        ("clientPort=1\nclient.portUnification=true", "[::]:1 Plain"),
        ("secureClientPort=4", "[::]:4 Tls"),
        (
            "secureClientPort=4\nclient.portUnification=true\nclientPort=5\nssl.keyStore.location=k",
            "[::]:5 Either, [::]:4 Tls",
        ),
    ] {
        assert_eq!(endpoints(&file(text).unwrap()), expected, "{text}");
    }
    assert_eq!(endpoints(&set("clientPort=9").unwrap()), "127.0.0.1:9 Plain, [::1]:9 Plain");
}

#[test]
fn listen_replaces_the_client_port_and_confines_the_others() {
    let config = file("clientPort=1\nsecureClientPort=2").unwrap();
    let config = config.listen("127.0.0.1:3".parse().unwrap());
    assert_eq!(endpoints(&config), "127.0.0.1:3 Plain, 127.0.0.1:2 Tls");
    assert_eq!(config.monitoring.admin.unwrap().address.to_string(), "127.0.0.1:8080");
}

#[test]
fn the_metrics_port_of_a_zoo_cfg_needs_the_prometheus_provider() {
    let port = "clientPort=1\nmetricsProvider.httpPort=7001\n";
    let class = "metricsProvider.className=\
                 org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider";
    assert_eq!(file(port).unwrap().monitoring.metrics, None);
    let metrics = file(format!("{port}{class}")).unwrap().monitoring.metrics.unwrap();
    assert_eq!((metrics.address.port(), metrics.chosen), (7001, true));
}

#[test]
fn a_dynamic_file_gives_the_server_line() {
    let dynamic = tempfile::NamedTempFile::new().unwrap();
    let text = format!("dynamicConfigFile={}", dynamic.path().display());
    std::fs::write(&dynamic, format!("server.1=a:1:2:participant;0.0.0.0:7\n{text}")).unwrap();
    assert_eq!(endpoints(&file(&text).unwrap()), "0.0.0.0:7 Plain");
    std::fs::write(&dynamic, "server.1=a:1:2;7\nserver.2=b:1:2;7").unwrap();
    assert_eq!(file(format!("{text}\nclientPort=7")).unwrap().ensemble.servers.len(), 2);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "tickTime=500\ndataDir=/données\nclientPort=1\n4lw.commands.whitelist=ruok,mntr\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1_comment = [b"# M\xfcller\n", clean.as_bytes()].concat();
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', " \t\n\n  "),
        clean.replace('=', " : "),
        clean.replace(',', ", \\\n    "),
        clean.replace('é', "\\u00e9"),
        clean.trim_end().into(),
        format!("\u{feff}{clean}"),
        format!("# kept in C:\\users\\me\n! too\ntickTime=soon\n{clean}"),
    ];
    let expected = file(clean).unwrap();
    assert_eq!(expected.storage.data_dir.as_deref(), Some(Path::new("/données")));
    for variant in variants.map(String::into_bytes).into_iter().chain([utf16, latin1_comment]) {
        let text = String::from_utf8_lossy(&variant);
        assert_eq!(format!("{:?}", file(&variant).unwrap()), format!("{expected:?}"), "{text}");
    }
}

#[test]
fn a_value_that_is_not_utf_8_is_refused() {
    let error = file(b"clientPort=1\ndataDir=/donn\xe9es").unwrap_err();
    assert!(error.ends_with("zoo.cfg:2: this is not UTF-8; save the file as UTF-8"), "{error}");
}

#[test]
fn a_bad_file_names_the_place_and_the_key() {
    for (text, expected) in [
        ("\ntickTime=2s", r#"zoo.cfg:2: tickTime: expected a whole number, found "2s""#),
        ("tickTime=0", "zoo.cfg:1: tickTime: must be at least 1, found 0"),
        ("tickTime=3000000000", "zoo.cfg:1: tickTime: 3000000000 is too large"),
        ("clientPort=1 # main", "zoo.cfg:1: clientPort: expected a port"),
        ("reconfigEnabled=on", r#"zoo.cfg:1: reconfigEnabled: expected "true" or "false""#),
        ("server.1=a:1:2;x", "zoo.cfg:1: server.1: expected a port"),
        ("dataDir=C:\\users", "zoo.cfg: Malformed \\uxxxx"),
        ("dataDir=/d", "zoo.cfg: clientPort: not set"),
        ("clientPort=1\ndataLogDir=/d", "zoo.cfg: dataLogDir: is set, but dataDir is not"),
        ("maxSessionTimeout=10", "zoo.cfg: minSessionTimeout: 6000 is above maxSessionTimeout, 10"),
        (&"#".repeat(2 << 20), "zoo.cfg: over 1 MiB"),
    ] {
        let error = file(text).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn security_that_cannot_be_honoured_is_refused_by_name() {
    for setting in [
        "kerberos.removeHost=true",
        "zookeeper.ssl.crl=true",
        "ssl.ocsp=true",
        "ssl.clientHostnameVerification=true",
        "ssl.context.supplier.class=a.B",
        "ssl.keystore.password=hunter2",
        "authProvider.2=com.example.Ldap",
        "DigestAuthenticationProvider.digestAlg=MD2",
        "DigestAuthenticationProvider.superdigest=hunter2",
        "admin.forceHttps=true",
        "metricsProvider.ssl.keyStore.password=hunter2",
        "enforce.auth.enabled=true",
        "enforce.auth.schemes=ldap enforce.auth.enabled=true",
        "enforce.auth.schemes=digest enforce.auth.enabled=true DigestAuthenticationProvider.enabled=false",
        "sessionRequireClientSASLAuth=true",
        "zoolet.rootSaslUsers=bob",
    ] {
        let error = set(setting).unwrap_err().to_string();
        assert!(error.starts_with(setting.split('=').next().unwrap()), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn required_logins_follow_apaches_rules() {
    let required = |words: &str| set(words).unwrap().state.required_schemes;
    let digest = "enforce.auth.schemes=digest,ip";
    assert!(required(digest).is_empty());
    assert_eq!(required(&format!("{digest} enforce.auth.enabled=true")), ["digest", "ip"]);
    assert_eq!(required(&format!("sessionRequireClientSASLAuth=true {SASL} {digest}")), ["sasl"]);
    assert!(set("secureClientPort=0").unwrap().state.x509_scheme);
}

#[test]
fn apaches_limit_on_a_connection_without_a_session_is_the_handshake_timeout() {
    let config = set("zookeeper.nio.sessionlessCnxnTimeout=1500").unwrap();
    assert_eq!(config.limits.handshake_timeout, Duration::from_millis(1500));
}

#[test]
fn secrets_stay_out_of_debug_output() {
    let config = set("ssl.keyStore.password=hunter2 ssl.trustStore.password=hunter2 \
         DigestAuthenticationProvider.superDigest=hunter2 \
         SASLAuthenticationProvider.superPassword=hunter2");
    let config = config.unwrap().sasl_user("bob", "hunter2").control_token("hunter2");
    assert!(!format!("{config:?}").contains("hunter2"));
}

#[test]
fn only_unknown_keys_get_a_warning() {
    let warning = |key| Config::default().read(Source::Set, key, "false").unwrap();
    for key in [
        "electionAlg",
        "zookeeper.ssl.client.enable",
        "quorum.auth.enableSasl",
        "ssl.quorum.keyStore.location",
        "ssl.crl",
        "zookeeper.jmx.log4j.disable",
        "zookeeper.serverCnxnFactory",
        "zookeeper.sasl.client",
        "zookeeper.clientCnxnSocket",
    ] {
        assert_eq!(warning(key), None, "{key}");
    }
    assert_eq!(warning("ticktime").unwrap(), "unknown key, ignored; did you mean tickTime?");
    assert_eq!(warning("initLimt").unwrap(), "unknown key, ignored; did you mean initLimit?");
    assert_eq!(warning("colour").unwrap(), "unknown key, ignored");
}

#[test]
fn quotes_and_trailing_comments_stay_in_the_value_with_a_warning() {
    for (value, expected) in [
        ("\"/data\"", Some("a quote is part of the value, as in Java")),
        ("/data\t# mine", Some("what follows # on a line is part of the value, as in Java")),
        ("/it's/no#1", None),
    ] {
        let mut config = Config::default();
        assert_eq!(config.read(Source::File, "dataDir", value).unwrap().as_deref(), expected);
        assert_eq!(config.storage.data_dir.unwrap(), Path::new(value));
    }
}

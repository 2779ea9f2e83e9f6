//! The variables, volume and SASL users of Bitnami's `zookeeper` image.

use anyhow::{Result, ensure};
use zoolet::Config;

use super::environment::{Environment, Setting};

pub const CONF_DIR: &str = "/opt/bitnami/zookeeper/conf";
pub const ID: &str = "ZOO_SERVER_ID";
const DATA_DIR: &str = "/bitnami/zookeeper/data";
const PROMETHEUS: &str = "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider";
const SASL_PROVIDER: &str = "org.apache.zookeeper.server.auth.SASLAuthenticationProvider";

/// Besides those that it shares with the official image.
pub const VARIABLES: &[(&str, &str)] = &[
    ("ZOO_PORT_NUMBER", "clientPort"),
    ("ZOO_PEER_TYPE", "peerType"),
    ("ZOO_MAX_CNXNS", "maxCnxns"),
    ("ZOO_MAX_SESSION_TIMEOUT", "maxSessionTimeout"),
    ("ZOO_SNAPCOUNT", "snapCount"),
    ("ZOO_PRE_ALLOC_SIZE", "preAllocSize"),
    ("ZOO_AUTOPURGE_INTERVAL", "autopurge.purgeInterval"),
    ("ZOO_AUTOPURGE_RETAIN_COUNT", "autopurge.snapRetainCount"),
    ("ZOO_ADMIN_SERVER_ADDRESS", "admin.serverAddress"),
    ("ZOO_ADMIN_SERVER_PORT_NUMBER", "admin.serverPort"),
    ("ZOO_PROMETHEUS_METRICS_PORT_NUMBER", "metricsProvider.httpPort"),
];

pub const SWITCHES: &[(&str, &str)] = &[
    ("ZOO_ENABLE_ADMIN_SERVER", "admin.enableServer"),
    ("ZOO_RECONFIG_ENABLED", "reconfigEnabled"),
    ("ZOO_LISTEN_ALLIPS_ENABLED", "quorumListenOnAllIPs"),
    ("ZOO_TLS_QUORUM_ENABLE", "sslQuorum"),
    ("ZOO_ENABLE_QUORUM_AUTH", "quorum.auth.enableSasl"),
    ("ZOO_ENABLE_QUORUM_AUTH", "quorum.auth.learnerRequireSasl"),
    ("ZOO_ENABLE_QUORUM_AUTH", "quorum.auth.serverRequireSasl"),
];

pub const TLS_VARIABLES: &[(&str, &str)] = &[
    ("ZOO_TLS_PORT_NUMBER", "secureClientPort"),
    ("ZOO_TLS_CLIENT_AUTH", "ssl.clientAuth"),
    ("ZOO_TLS_CLIENT_KEYSTORE_FILE", "ssl.keyStore.location"),
    ("ZOO_TLS_CLIENT_KEYSTORE_PASSWORD", "ssl.keyStore.password"),
    ("ZOO_TLS_CLIENT_KEYSTORE_TYPE", "ssl.keyStore.type"),
    ("ZOO_TLS_CLIENT_TRUSTSTORE_FILE", "ssl.trustStore.location"),
    ("ZOO_TLS_CLIENT_TRUSTSTORE_PASSWORD", "ssl.trustStore.password"),
    ("ZOO_TLS_CLIENT_TRUSTSTORE_TYPE", "ssl.trustStore.type"),
];

pub const QUORUM_TLS_VARIABLES: &[(&str, &str)] = &[
    ("ZOO_TLS_QUORUM_CLIENT_AUTH", "ssl.quorum.clientAuth"),
    ("ZOO_TLS_QUORUM_KEYSTORE_FILE", "ssl.quorum.keyStore.location"),
    ("ZOO_TLS_QUORUM_KEYSTORE_PASSWORD", "ssl.quorum.keyStore.password"),
    ("ZOO_TLS_QUORUM_KEYSTORE_TYPE", "ssl.quorum.keyStore.type"),
    ("ZOO_TLS_QUORUM_TRUSTSTORE_FILE", "ssl.quorum.trustStore.location"),
    ("ZOO_TLS_QUORUM_TRUSTSTORE_PASSWORD", "ssl.quorum.trustStore.password"),
    ("ZOO_TLS_QUORUM_TRUSTSTORE_TYPE", "ssl.quorum.trustStore.type"),
];

/// That image does not start without one of these variables, so they tell that we stand in for it.
pub fn is_replaced(environment: &Environment) -> Result<bool> {
    let is_on = |name| environment.switch(name).map(|switch| switch == Some(true));
    Ok(is_on("ALLOW_ANONYMOUS_LOGIN")? || is_on("ZOO_ENABLE_AUTH")?)
}

pub fn settings(environment: &Environment) -> Result<Vec<Setting>> {
    let is_on = |name| environment.switch(name).map(|switch| switch == Some(true));
    let mut settings = Vec::new();
    if environment.has_volume(DATA_DIR, "/bitnami") {
        settings.extend(Setting::defaults(&[("dataDir", DATA_DIR), ("dataLogDir", DATA_DIR)]));
    }
    if is_replaced(environment)? {
        settings.extend(Setting::defaults(&[("4lw.commands.whitelist", "srvr, mntr")]));
    }
    if is_on("ZOO_ENABLE_PROMETHEUS_METRICS")? {
        settings.extend(Setting::defaults(&[("metricsProvider.className", PROMETHEUS)]));
    }
    if is_on("ZOO_TLS_CLIENT_ENABLE")? {
        settings.extend(Setting::defaults(&[("secureClientPort", "3181")]));
        settings.extend(environment.settings(TLS_VARIABLES)?);
    }
    if is_on("ZOO_TLS_QUORUM_ENABLE")? {
        settings.extend(environment.settings(QUORUM_TLS_VARIABLES)?);
    }
    settings.extend(environment.settings(VARIABLES)?);
    settings.extend(servers(environment)?);
    for (name, key) in SWITCHES {
        settings
            .extend(environment.switch(name)?.map(|on| Setting::new(name, key, &on.to_string())));
    }
    for (name, value) in environment.variables() {
        // EXTRA is the official image's.
        let key = name.strip_prefix("ZOO_CFG_").filter(|key| !key.starts_with("EXTRA"));
        settings.extend(key.map(|key| Setting::new(name, &key.replace('_', "."), value)));
    }
    Ok(settings)
}

/// `host:2888:3888` or `host:2888:3888::ID` for each server, to which the image adds its own client
/// port. The official image has the same variable, with whole lines in it.
fn servers(environment: &Environment) -> Result<Vec<Setting>> {
    let list =
        environment.get("ZOO_SERVERS")?.filter(|list| !list.contains('=')).unwrap_or_default();
    let port = environment.get("ZOO_PORT_NUMBER")?.unwrap_or("2181".into());
    let mut lines = Setting::numbered("ZOO_SERVERS", "server", list.split([',', ';', ' ']));
    for line in &mut lines {
        if let Some((server, id)) = line.value.rsplit_once("::")
            && id.parse::<u64>().is_ok()
        {
            *line = Setting::new(&line.source, &format!("server.{id}"), server);
        }
        line.value += &format!(";{port}");
    }
    Ok(lines)
}

/// As in that image, a client need not log in, but the top of a new tree is closed to all but these
/// users.
pub fn add_users(config: Config, environment: &Environment) -> Result<Config> {
    if environment.switch("ZOO_ENABLE_AUTH")? != Some(true) {
        return Ok(config);
    }
    let list = |name| -> Result<Vec<String>> {
        let text = environment.get(name)?.unwrap_or_default();
        Ok(text.split([',', ';', ' ']).filter(|item| !item.is_empty()).map(Into::into).collect())
    };
    let (users, passwords) = (list("ZOO_SERVER_USERS")?, list("ZOO_SERVER_PASSWORDS")?);
    ensure!(
        users.len() == passwords.len(),
        "ZOO_SERVER_USERS has {} names, but ZOO_SERVER_PASSWORDS has {} passwords",
        users.len(),
        passwords.len(),
    );
    if users.is_empty() {
        tracing::warn!(
            "ZOO_ENABLE_AUTH is on, but ZOO_SERVER_USERS is not set: nobody can log in, and the \
             tree is open to all"
        );
        return Ok(config.java_property("zookeeper.authProvider.1", SASL_PROVIDER)?);
    }
    let config = config.set("zoolet.rootSaslUsers", users.join(","))?;
    let logins = users.into_iter().zip(passwords);
    Ok(logins.fold(config, |config, (user, password)| config.sasl_user(user, password)))
}

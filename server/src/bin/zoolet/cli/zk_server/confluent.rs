//! The variables and volumes of Confluent's `cp-zookeeper` image.

use anyhow::Result;

use super::environment::{Environment, Setting};

const HOME: &str = "/var/lib/zookeeper";
const DIRECTORIES: [(&str, &str); 2] =
    [("dataDir", "/var/lib/zookeeper/data"), ("dataLogDir", "/var/lib/zookeeper/log")];

pub const ID: &str = "ZOOKEEPER_SERVER_ID";
const CLIENT_PORT: &str = "ZOOKEEPER_CLIENT_PORT";
const SECURE_PORT: &str = "ZOOKEEPER_SECURE_CLIENT_PORT";

pub const VARIABLES: &[(&str, &str)] = &[
    (CLIENT_PORT, "clientPort"),
    (SECURE_PORT, "secureClientPort"),
    ("ZOOKEEPER_CLIENT_PORT_ADDRESS", "clientPortAddress"),
    ("ZOOKEEPER_CLIENT_PORT_UNIFICATION", "client.portUnification"),
    ("ZOOKEEPER_TICK_TIME", "tickTime"),
    ("ZOOKEEPER_INIT_LIMIT", "initLimit"),
    ("ZOOKEEPER_SYNC_LIMIT", "syncLimit"),
    ("ZOOKEEPER_QUORUM_LISTEN_ON_ALL_IPS", "quorumListenOnAllIPs"),
    ("ZOOKEEPER_MIN_SESSION_TIMEOUT", "minSessionTimeout"),
    ("ZOOKEEPER_MAX_SESSION_TIMEOUT", "maxSessionTimeout"),
    ("ZOOKEEPER_MAX_CLIENT_CNXNS", "maxClientCnxns"),
    ("ZOOKEEPER_JUTE_MAX_BUFFER", "jute.maxbuffer"),
    ("ZOOKEEPER_FORCE_SYNC", "forceSync"),
    ("ZOOKEEPER_SNAP_COUNT", "snapCount"),
    ("ZOOKEEPER_PRE_ALLOC_SIZE", "preAllocSize"),
    ("ZOOKEEPER_AUTOPURGE_PURGE_INTERVAL", "autopurge.purgeInterval"),
    ("ZOOKEEPER_AUTOPURGE_SNAP_RETAIN_COUNT", "autopurge.snapRetainCount"),
    ("ZOOKEEPER_ADMIN_ENABLE_SERVER", "admin.enableServer"),
    ("ZOOKEEPER_ADMIN_SERVER_ADDRESS", "admin.serverAddress"),
    ("ZOOKEEPER_ADMIN_SERVER_PORT", "admin.serverPort"),
    ("ZOOKEEPER_ADMIN_COMMAND_URL", "admin.commandURL"),
    ("ZOOKEEPER_SKIP_ACL", "skipACL"),
    ("ZOOKEEPER_AUTH_PROVIDER_SASL", "authProvider.sasl"),
    ("ZOOKEEPER_AUTH_PROVIDER_X509", "authProvider.x509"),
    ("ZOOKEEPER_X509_AUTHENTICATION_PROVIDER_SUPER_USER", "X509AuthenticationProvider.superUser"),
    ("ZOOKEEPER_SSL_KEYSTORE_LOCATION", "ssl.keyStore.location"),
    ("ZOOKEEPER_SSL_KEYSTORE_PASSWORD", "ssl.keyStore.password"),
    ("ZOOKEEPER_SSL_KEYSTORE_TYPE", "ssl.keyStore.type"),
    ("ZOOKEEPER_SSL_TRUSTSTORE_LOCATION", "ssl.trustStore.location"),
    ("ZOOKEEPER_SSL_TRUSTSTORE_PASSWORD", "ssl.trustStore.password"),
    ("ZOOKEEPER_SSL_TRUSTSTORE_TYPE", "ssl.trustStore.type"),
    ("ZOOKEEPER_SSL_CLIENT_AUTH", "ssl.clientAuth"),
    ("ZOOKEEPER_SSL_ENABLED_PROTOCOLS", "ssl.enabledProtocols"),
    ("ZOOKEEPER_SSL_CIPHER_SUITES", "ssl.ciphersuites"),
    ("ZOOKEEPER_SSL_AUTH_PROVIDER", "ssl.authProvider"),
    ("ZOOKEEPER_SSL_CONTEXT_SUPPLIER_CLASS", "ssl.context.supplier.class"),
    ("ZOOKEEPER_SSL_CRL", "ssl.crl"),
    // This is how the image spells it.
    ("ZOOKEEPER_SSL_OCPS", "ssl.ocsp"),
    ("ZOOKEEPER_SSL_QUORUM", "sslQuorum"),
    ("ZOOKEEPER_SSL_QUORUM_KEYSTORE_LOCATION", "ssl.quorum.keyStore.location"),
    ("ZOOKEEPER_SSL_QUORUM_KEYSTORE_PASSWORD", "ssl.quorum.keyStore.password"),
    ("ZOOKEEPER_SSL_QUORUM_KEYSTORE_TYPE", "ssl.quorum.keyStore.type"),
    ("ZOOKEEPER_SSL_QUORUM_TRUSTSTORE_LOCATION", "ssl.quorum.trustStore.location"),
    ("ZOOKEEPER_SSL_QUORUM_TRUSTSTORE_PASSWORD", "ssl.quorum.trustStore.password"),
    ("ZOOKEEPER_SSL_QUORUM_TRUSTSTORE_TYPE", "ssl.quorum.trustStore.type"),
    ("ZOOKEEPER_SSL_QUORUM_CLIENT_AUTH", "ssl.quorum.clientAuth"),
    ("ZOOKEEPER_SSL_QUORUM_ENABLED_PROTOCOLS", "ssl.quorum.enabledProtocols"),
    ("ZOOKEEPER_SSL_QUORUM_CIPHER_SUITES", "ssl.quorum.ciphersuites"),
    ("ZOOKEEPER_SSL_QUORUM_HOSTNAME_VERIFICATION", "ssl.quorum.hostnameVerification"),
    ("ZOOKEEPER_SSL_QUORUM_CONTEXT_SUPPLIER_CLASS", "ssl.quorum.context.supplier.class"),
    ("ZOOKEEPER_SSL_QUORUM_CRL", "ssl.quorum.crl"),
    ("ZOOKEEPER_SSL_QUORUM_OCPS", "ssl.quorum.ocsp"),
];

/// Each gives the lines `KEY.1`, `KEY.2` and so on, with `;` between their values.
const LISTS: [(&str, &str); 3] = [
    ("ZOOKEEPER_SERVERS", "server"),
    ("ZOOKEEPER_GROUPS", "group"),
    ("ZOOKEEPER_WEIGHTS", "weight"),
];

/// That image does not start without one of these variables, so they tell that we stand in for it.
pub fn is_replaced(environment: &Environment) -> Result<bool> {
    Ok(environment.get(CLIENT_PORT)?.or(environment.get(SECURE_PORT)?).is_some())
}

pub fn settings(environment: &Environment) -> Result<Vec<Setting>> {
    let mut defaults = DIRECTORIES.to_vec();
    defaults.retain(|(_, directory)| environment.has_volume(directory, HOME));
    if is_replaced(environment)? {
        defaults.push(("tickTime", "3000"));
    }
    let mut settings = [Setting::defaults(&defaults), environment.settings(VARIABLES)?].concat();
    for (name, key) in LISTS {
        let list = environment.get(name)?.unwrap_or_default();
        settings.extend(Setting::numbered(name, key, list.split(';')));
    }
    Ok(settings)
}

/// Unlike the other images, this one opens no plain port unless it is asked to.
pub fn is_secure_only(environment: &Environment) -> Result<bool> {
    Ok(environment.get(SECURE_PORT)?.is_some() && environment.get(CLIENT_PORT)?.is_none())
}

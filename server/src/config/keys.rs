//! The table of keys. Names stand without the `zookeeper.` that makes a zoo.cfg key a property.

use super::parse::*;
use super::{Config, file, ignored};
use crate::state::{DigestAlgorithm, Secret};

type Apply = fn(&mut Config, &str) -> Parsed<()>;

#[rustfmt::skip]
pub(super) const KEYS: &[(&str, Apply)] = &[
    // Ports
    ("clientPort", |c, v| port(v).map(|v| c.stated.client.port = Some(v))),
    ("clientPortAddress", |c, v| host(v).map(|v| c.stated.client.host = Some(v))),
    ("clientPortListenBacklog", |c, v| count_or_none(v).map(|v| c.limits.listen_backlog = (v > 0).then_some(v as i32))),
    ("secureClientPort", |c, v| port(v).map(|v| c.stated.secure.port = Some(v))),
    ("secureClientPortAddress", |c, v| host(v).map(|v| c.stated.secure.host = Some(v))),
    ("client.portUnification", |c, v| boolean(v).map(|v| c.stated.port_unification = v)),
    ("dynamicConfigFile", |c, v| file::apply_servers(c, v.as_ref()).map_err(|error| error.to_string())),

    // Sessions and nodes
    ("tickTime", |c, v| at_least(1, v).map(|v| c.state.tick_ms = v)),
    ("minSessionTimeout", |c, v| or_default(v).map(|v| c.state.session_timeout_ms_min = v)),
    ("maxSessionTimeout", |c, v| or_default(v).map(|v| c.state.session_timeout_ms_max = v)),
    ("extendedTypesEnabled", |c, v| boolean(v).map(|v| c.state.ttl_nodes = v)),
    ("emulate353TTLNodes", |_, v| only(false, v, "the TTL nodes of ZooKeeper 3.5.3")),
    ("enforceQuota", |c, v| boolean(v).map(|v| c.state.enforce_quota = v)),
    ("reconfigEnabled", |c, v| boolean(v).map(|v| c.state.reconfig_enabled = v)),
    ("znode.container.checkIntervalMs", |c, v| count(1, v).map(|v| c.state.reap_interval_ms = v as i64)),
    ("znode.container.maxNeverUsedIntervalMs", |c, v| at_least(0, v).map(|v| c.state.container_unused_ms_max = v)),

    // Storage
    ("dataDir", |c, v| directory(v).map(|v| c.storage.data_dir = v)),
    ("dataLogDir", |c, v| directory(v).map(|v| c.storage.log_dir = v)),
    ("forceSync", |c, v| yes_or_no("forceSync", v, true).map(|v| c.storage.force_sync = v)),
    ("snapCount", |c, v| count_or_none(v).map(|v| c.storage.snap_count = v.max(2) as u64)),
    ("preAllocSize", |c, v| count(0, v).map(|kib| c.storage.preallocate_bytes = kib as u64 * 1024)),
    ("autopurge.snapRetainCount", |c, v| count_or_none(v).map(|v| c.storage.snap_retain_count = v.max(3))),
    ("autopurge.purgeInterval", |c, v| hours_or_never(v).map(|v| c.storage.purge_interval = v)),
    ("snapshot.compression.method", |c, v| compression(v).map(|v| c.storage.compression = v)),
    ("snapshot.trust.empty", |c, v| boolean(v).map(|v| c.storage.trust_empty_snapshot = v)),

    // Limits
    ("jute.maxbuffer", |c, v| count(1, v).map(|v| c.limits.frame_bytes = v)),
    ("maxCnxns", |c, v| count_or_none(v).map(|v| c.limits.connections = v)),
    ("maxClientCnxns", |c, v| count_or_none(v).map(|v| c.limits.connections_per_address = v)),
    ("nio.sessionlessCnxnTimeout", |c, v| millis(v).map(|v| c.limits.handshake_timeout = v)),
    ("zoolet.handshakeTimeoutMs", |c, v| millis(v).map(|v| c.limits.handshake_timeout = v)),
    ("zoolet.maxHttpBodyBytes", |c, v| count(1, v).map(|v| c.limits.http_body_bytes = v)),
    ("zoolet.maxOutboxBytes", |c, v| count(1, v).map(|v| c.limits.outbox_bytes = v)),
    ("zoolet.maxPartialFrameBytes", |c, v| count(1, v).map(|v| c.limits.partial_frame_bytes = v)),
    ("zoolet.maxUnsentBytes", |c, v| count(1, v).map(|v| c.limits.unsent_bytes = v)),
    ("zoolet.maxSessions", |c, v| count(1, v).map(|v| c.state.sessions_max = v)),
    ("zoolet.maxTreeBytes", |c, v| at_least(1, v).map(|v| c.state.tree_bytes_max = v)),
    ("zoolet.maxWatchBytes", |c, v| at_least(1, v).map(|v| c.state.watch_bytes_max = v)),
    ("zoolet.maxMultiReadBytes", |c, v| count(1, v).map(|v| c.state.multi_read_bytes_max = v)),
    ("zoolet.maxJournalEntries", |c, v| count(0, v).map(|v| c.limits.journal_entries = v)),
    ("zoolet.maxFaultRules", |c, v| count(0, v).map(|v| c.limits.fault_rules = v)),
    ("zoolet.maxCheckpoints", |c, v| count(0, v).map(|v| c.limits.checkpoints = v)),

    // Monitoring
    ("4lw.commands.whitelist", |c, v| list(v).map(|v| c.stated.whitelist = Some(v))),
    ("readonlymode.enabled", |c, v| boolean(v).map(|v| c.stated.read_only_mode = v)),
    ("admin.enableServer", |c, v| boolean(v).map(|v| c.stated.admin_enabled = Some(v))),
    ("admin.serverPort", |c, v| port(v).map(|v| c.stated.admin.port = Some(v))),
    ("admin.serverAddress", |c, v| host(v).map(|v| c.stated.admin.host = Some(v))),
    ("admin.commandURL", |_, v| one_of(v, &[("/commands", ())])),
    ("metricsProvider.className", |c, v| is_prometheus(v).map(|v| c.stated.prometheus = Some(v))),
    ("metricsProvider.httpPort", |c, v| port(v).map(|v| c.stated.metrics.port = Some(v))),
    ("metricsProvider.httpHost", |c, v| host(v).map(|v| c.stated.metrics.host = Some(v))),

    // Access
    ("skipACL", |c, v| yes_or_no("skipACL", v, false).map(|v| c.state.skip_acl = v)),
    ("superUser", |c, v| put_super_user(c, "superUser", v)),
    ("letAnySaslUserDoX", |c, v| optional(v).map(|v| c.state.any_sasl_user = v)),
    ("ensembleAuthName", |c, v| list(v).map(|v| c.state.ensemble_names = Some(v))),
    ("DigestAuthenticationProvider.enabled", |c, v| boolean(v).map(|v| c.state.digest_scheme = v)),
    ("DigestAuthenticationProvider.digestAlg", |c, v| one_of(v, DigestAlgorithm::ALL).map(|v| c.state.digest_algorithm = v)),
    ("DigestAuthenticationProvider.superDigest", |c, v| secret(v).map(|v| c.state.super_digest = v)),
    ("X509AuthenticationProvider.superUser", |c, v| optional(v).map(|v| c.state.x509_super_user = v)),
    ("SASLAuthenticationProvider.superPassword", |c, v| secret(v).map(|v| v.into_iter().for_each(|v| c.put_user("super", v)))),
    ("sessionRequireClientSASLAuth", |c, v| boolean(v).map(|v| c.stated.require_sasl = v)),
    ("enforce.auth.enabled", |c, v| boolean(v).map(|v| c.stated.enforce_auth = v)),
    ("enforce.auth.schemes", |c, v| list(v).map(|v| c.stated.enforced_schemes = v)),
    ("allowSaslFailedClients", |c, v| boolean(v).map(|v| c.sasl.allow_failed_clients = v)),
    ("java.security.auth.login.config", |c, v| optional(jaas_path(v)).map(|v| c.sasl.jaas_file = v)),
    ("zoolet.rootSaslUsers", |c, v| list(v).map(|v| c.sasl.root_users = v)),
    ("sasl.serverconfig", |c, v| optional(v).map(|v| c.sasl.jaas_section = v)),

    // TLS
    ("ssl.keyStore.location", |c, v| optional(v).map(|v| c.tls.key_store.location = v)),
    ("ssl.keyStore.password", |c, v| secret(v).map(|v| c.tls.key_store.password = v)),
    ("ssl.keyStore.passwordPath", |c, v| optional(v).map(|v| c.tls.key_store.password_path = v)),
    ("ssl.keyStore.type", |c, v| optional(v).map(|v| c.tls.key_store.kind = v)),
    ("ssl.trustStore.location", |c, v| optional(v).map(|v| c.tls.trust_store.location = v)),
    ("ssl.trustStore.password", |c, v| secret(v).map(|v| c.tls.trust_store.password = v)),
    ("ssl.trustStore.passwordPath", |c, v| optional(v).map(|v| c.tls.trust_store.password_path = v)),
    ("ssl.trustStore.type", |c, v| optional(v).map(|v| c.tls.trust_store.kind = v)),
    ("ssl.clientAuth", |c, v| client_auth(v).map(|v| c.tls.client_auth = v)),
    ("ssl.protocol", |c, v| newest_protocol(v).map(|v| c.stated.protocol = v)),
    ("ssl.enabledProtocols", |c, v| list(v).map(|v| c.stated.enabled_protocols = v)),
    ("ssl.ciphersuites", |c, v| list(v).map(|v| c.tls.cipher_suites = v)),

    // Security settings that can be honoured with one value only
    ("kerberos.removeHostFromPrincipal", |_, v| only(false, v, "Kerberos")),
    ("kerberos.removeRealmFromPrincipal", |_, v| only(false, v, "Kerberos")),
    ("ssl.authProvider", |_, v| one_of(v, &[("x509", ())])),
    ("ssl.crl", |_, v| only(false, v, "certificate revocation lists")),
    ("ssl.ocsp", |_, v| only(false, v, "OCSP")),
    ("ssl.clientHostnameVerification", |_, v| only(false, v, "checking a client's host name")),
    ("client.certReload", |_, v| only(false, v, "reloading certificates")),
    ("admin.forceHttps", |_, v| only(false, v, "HTTPS on the admin port")),
    ("admin.portUnification", |_, v| only(false, v, "HTTPS on the admin port")),
    ("admin.needClientAuth", |_, v| only(false, v, "HTTPS on the admin port")),
    ("audit.enable", |_, v| only(false, v, "an audit log")),
];

/// A key that begins like one of these, and is in no other table, asks for protection that zoolet
/// cannot give.
const REFUSED: &[(&str, &str)] = &[
    ("kerberos.", "Kerberos"),
    ("kinit", "Kerberos"),
    ("requireKerberosConfig", "Kerberos"),
    ("security.auth_to_local", "Kerberos"),
    ("java.security.krb5.", "Kerberos"),
    ("metricsProvider.ssl.", "HTTPS on the metrics port"),
    ("metricsProvider.httpsPort", "HTTPS on the metrics port"),
    ("ssl.", "this TLS key"),
    ("sasl.", "this SASL key"),
    ("sessionRequire", "this key"),
    ("secureClient", "this key"),
    ("enforce.auth.", "this key"),
    ("DigestAuthenticationProvider.", "this key"),
    ("SASLAuthenticationProvider.", "this key"),
    ("X509AuthenticationProvider.", "this key"),
];

/// Applies one setting, and returns a warning if it deserves one.
pub(super) fn apply(config: &mut Config, key: &str, value: &str) -> Parsed<Option<String>> {
    let name = key.strip_prefix("zookeeper.").unwrap_or(key);
    let mut warning = None;
    if let Some((_, apply)) = KEYS.iter().find(|(known, _)| *known == name) {
        apply(config, value)?;
        warning =
            stray_syntax(value).map(|what| format!("{what} is part of the value, as in Java"));
    } else if let Some(id) = server_id(name) {
        config.stated.set_server(id, value)?;
    } else if name.starts_with("superUser.") {
        put_super_user(config, name, value)?;
    } else if name.starts_with("authProvider.") {
        add_provider(config, value)?;
    } else if let Some(warning) = ignored::warning(name) {
        return Ok(Some(warning.into()));
    } else if !ignored::is_harmless(name) {
        let hint = nearest(name).map(|key| format!("; did you mean {key}?")).unwrap_or_default();
        let name = name.to_lowercase();
        return match REFUSED.iter().find(|(prefix, _)| name.starts_with(&prefix.to_lowercase())) {
            Some((_, missing)) => unsupported(missing).map_err(|reason| reason + &hint),
            None => Ok(Some(format!("unknown key, ignored{hint}"))),
        };
    }
    config.derive();
    Ok(warning)
}

/// What other formats would strip. It has to stay, or a `dataDir` would not be the one Apache used.
fn stray_syntax(value: &str) -> Option<&'static str> {
    let is_quoted = ['"', '\''].iter().any(|&quote| value.starts_with(quote));
    let has_comment = value.split_whitespace().skip(1).any(|word| word.starts_with('#'));
    is_quoted.then_some("a quote").or(has_comment.then_some("what follows # on a line"))
}

pub(super) fn server_id(key: &str) -> Option<u64> {
    key.strip_prefix("server.")?.parse().ok()
}

fn nearest(name: &str) -> Option<&'static str> {
    let name: String = name.to_lowercase().chars().take(80).collect();
    let known = KEYS.iter().map(|(key, _)| *key).chain(ignored::names());
    let distances = known.map(|key| (strsim::osa_distance(&name, &key.to_lowercase()), key));
    distances.min().filter(|(distance, key)| distance * 3 <= key.len()).map(|(_, key)| key)
}

fn put_super_user(config: &mut Config, key: &str, user: &str) -> Parsed<()> {
    match optional(user)? {
        Some(user) => config.state.sasl_super_users.insert(key.into(), user),
        None => config.state.sasl_super_users.remove(key),
    };
    Ok(())
}

fn add_provider(config: &mut Config, class: &str) -> Parsed<()> {
    match class.strip_prefix("org.apache.zookeeper.server.auth.") {
        Some("SASLAuthenticationProvider") => config.state.sasl_scheme = true,
        Some("X509AuthenticationProvider") => config.stated.x509_provider = true,
        Some("EnsembleAuthenticationProvider") => config.state.ensemble_scheme = true,
        Some("DigestAuthenticationProvider" | "IPAuthenticationProvider") => {}
        _ => return unsupported(&format!("the provider {class:?}")),
    }
    Ok(())
}

fn is_prometheus(class: &str) -> Parsed<bool> {
    match class.strip_prefix("org.apache.zookeeper.metrics.") {
        Some("prometheus.PrometheusMetricsProvider") => Ok(true),
        Some("impl.DefaultMetricsProvider" | "impl.NullMetricsProvider") => Ok(false),
        _ => unsupported(&format!("the provider {class:?}")),
    }
}

/// `ssl.protocol` names the newest version to speak, not the only one.
fn newest_protocol(name: &str) -> Parsed<Vec<String>> {
    let all = one_of(name, &[("TLSv1.3", true), ("TLSv1.2", false), ("TLS", true), ("", true)])?;
    Ok(if all { Vec::new() } else { vec!["TLSv1.2".into()] })
}

/// Java takes a `file:` URL too, and a leading `=` to mean "this file alone".
fn jaas_path(value: &str) -> &str {
    let value = value.strip_prefix('=').unwrap_or(value);
    value.strip_prefix("file://").or(value.strip_prefix("file:")).unwrap_or(value)
}

impl Config {
    pub(super) fn put_user(&mut self, name: &str, password: Secret) {
        self.sasl.users.retain(|(known, _)| known != name);
        self.sasl.users.push((name.into(), password));
    }
}

//! The keys that zoolet reads, in a table for each place where Apache looks for them.

use zoolet_security::Secret;
use zoolet_state::{DigestAlgorithm, PeerType, SuperDigest};

use super::Config;
use super::parse::*;
use super::quorum::no_sasl;
use super::reading::Reading::{self, *};

/// Stores a value, or says why it is refused.
type Store = fn(&mut Config, &str) -> Parsed<()>;

/// A name without `zookeeper.` in front, how Apache reads the value, and where zoolet keeps it.
pub(super) type Key = (&'static str, Reading, Store);

/// Where a key takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// In the zoo.cfg alone.
    File,
    /// As `-Dzookeeper.KEY`, or in the zoo.cfg, which Apache copies into such properties.
    Property,
    /// As `-DKEY` alone. The copy from a zoo.cfg gets `zookeeper.` in front, and is never read.
    UnprefixedProperty,
    /// zoolet's own keys: in the zoo.cfg, or as `-DKEY`.
    Zoolet,
}

pub(super) fn all() -> impl Iterator<Item = (Scope, &'static Key)> {
    let tables = [
        (Scope::File, FILE_KEYS),
        (Scope::Property, PROPERTIES),
        (Scope::Property, CLIENT_TLS_PROPERTIES),
        (Scope::Property, QUORUM_TLS_PROPERTIES),
        (Scope::UnprefixedProperty, UNPREFIXED_PROPERTIES),
        (Scope::Zoolet, ZOOLET_KEYS),
    ];
    tables.into_iter().flat_map(|(scope, keys)| keys.iter().map(move |key| (scope, key)))
}

#[rustfmt::skip]
const FILE_KEYS: &[Key] = &[
    ("clientPort", Strict, |c, v| port(v).map(|v| c.raw.client.port = Some(v))),
    ("clientPortAddress", Strict, |c, v| host(v).map(|v| c.raw.client.host = Some(v))),
    ("clientPortListenBacklog", Strict, |c, v| count_or_none(v).map(|v| c.limits.listen_backlog = (v > 0).then_some(v as i32))),
    ("secureClientPort", Strict, |c, v| port(v).map(|v| c.raw.secure.port = Some(v))),
    ("secureClientPortAddress", Strict, |c, v| host(v).map(|v| c.raw.secure.host = Some(v))),
    ("maxClientCnxns", Strict, |c, v| count_or_none(v).map(|v| c.limits.connections_per_address = v)),
    ("tickTime", Strict, |c, v| at_least(1, v).map(|v| c.state.tick_ms = v)),
    ("minSessionTimeout", Strict, |c, v| or_default(i32::MIN, v).map(|v| c.state.session_timeout_ms_min = v)),
    ("maxSessionTimeout", Strict, |c, v| or_default(1, v).map(|v| c.state.session_timeout_ms_max = v)),
    ("dataDir", Strict, |c, v| directory(v).map(|v| c.storage.data_dir = v)),
    ("dataLogDir", Strict, |c, v| directory(v).map(|v| c.storage.log_dir = v)),
    ("autopurge.snapRetainCount", Strict, |c, v| count_or_none(v).map(|v| c.storage.snap_retain_count = v.max(3))),
    ("autopurge.purgeInterval", Strict, |c, v| interval_or_never(v).map(|v| c.storage.purge_interval = v)),
    ("metricsProvider.className", Optional, |c, v| is_prometheus(v).map(|v| c.raw.prometheus = Some(v))),
    ("metricsProvider.httpPort", Strict, |c, v| port(v).map(|v| c.raw.metrics.port = Some(v))),
    ("metricsProvider.httpHost", Strict, |c, v| host(v).map(|v| c.raw.metrics.host = Some(v))),
    ("reconfigEnabled", Strict, |c, v| boolean(v).map(|v| c.state.reconfig_enabled = v)),
    ("dynamicConfigFile", Strict, |c, v| c.read_dynamic_file(v.as_ref())),
    ("standaloneEnabled", EnsembleOnly, |c, v| boolean(v).map(|v| c.ensemble.standalone_enabled = v)),
    ("localSessionsEnabled", EnsembleOnly, |c, v| boolean(v).map(|v| c.ensemble.local_sessions = v)),
    ("localSessionsUpgradingEnabled", EnsembleOnly, |c, v| boolean(v).map(|v| c.ensemble.upgrades_sessions = v)),
    ("initLimit", EnsembleOnly, |c, v| count_or_none(v).map(|v| c.ensemble.init_limit = v)),
    ("syncLimit", EnsembleOnly, |c, v| count_or_none(v).map(|v| c.ensemble.sync_limit = v)),
    ("quorumListenOnAllIPs", EnsembleOnly, |c, v| boolean(v).map(|v| c.ensemble.listens_on_all_addresses = v)),
    ("peerType", EnsembleOnly, |c, v| v.parse::<PeerType>().map(|v| c.raw.peer_type = Some(v)).map_err(|error| error.to_string())),

    // For real members alone
    ("sslQuorum", Strict, |c, v| boolean(v).map(|v| c.quorum.is_secure = v)),
    ("portUnification", Strict, |c, v| boolean(v).map(|v| c.quorum.unifies_ports = v)),
    ("sslQuorumReloadCertFiles", Strict, |c, v| boolean(v).map(|v| c.quorum.tls.reloads = v)),
    ("quorum.auth.serverRequireSasl", Strict, |_, v| no_sasl(v)),
    ("quorum.auth.learnerRequireSasl", Strict, |_, v| no_sasl(v)),
    // With this alone, Apache asks no member to log in either.
    ("quorum.auth.enableSasl", Strict, |c, v| c.quorum.note(boolean(v)?, "quorum.auth.enableSasl", "members do not log in by SASL, and nothing requires them to")),
    ("oraclePath", Strict, |c, v| c.quorum.note(!v.is_empty(), "oraclePath", "a quorum is a majority of the voters")),
    ("observerMasterPort", Strict, |c, v| c.quorum.note(!v.is_empty(), "observerMasterPort", "observers connect to the leader")),
];

#[rustfmt::skip]
const PROPERTIES: &[Key] = &[
    // Connections and nodes
    ("client.portUnification", Flag, |c, v| boolean(v).map(|v| c.raw.port_unification = v)),
    ("maxCnxns", Integer("0"), |c, v| count_or_none(v).map(|v| c.limits.connections = v)),
    ("nio.sessionlessCnxnTimeout", Integer("10000"), |c, v| millis(v).map(|v| c.limits.handshake_timeout = v)),
    ("extendedTypesEnabled", Flag, |c, v| boolean(v).map(|v| c.raw.ttl_nodes = Some(v))),
    ("emulate353TTLNodes", Flag, |c, v| boolean(v).map(|v| c.state.ttl_owners_of_3_5_3 = v)),
    ("enforceQuota", Flag, |c, v| boolean(v).map(|v| c.state.enforce_quota = v)),
    ("leaderServes", Strict, |c, v| c.quorum.note(v == "no", "leaderServes", "the leader takes clients too")),

    // Storage
    ("forceSync", Word("no", "yes"), |c, v| yes_or_no("forceSync", v, true).map(|v| c.storage.force_sync = v)),
    ("datadir.autocreate", Flag, |c, v| boolean(v).map(|v| c.storage.creates_directories = v)),
    ("db.autocreate", Flag, |c, v| boolean(v).map(|v| c.ensemble.founds_when_empty = v)),
    ("snapCount", Integer("100000"), |c, v| count_or_none(v).map(|v| c.storage.snap_count = v.max(2) as u64)),
    ("snapSizeLimitInKb", Long("4194304"), |c, v| at_least(i64::MIN, v).map(|kib: i64| c.storage.snap_log_bytes = (kib > 0).then(|| (kib as u64).saturating_mul(1024)))),
    ("preAllocSize", Decimal("65536"), |c, v| count(0, v).map(|kib| c.storage.preallocate_bytes = kib as u64 * 1024)),
    ("snapshot.compression.method", Or(""), |c, v| compression(v).map(|v| c.storage.compression = v)),
    ("snapshot.trust.empty", Flag, |c, v| boolean(v).map(|v| c.storage.trust_empty_snapshot = v)),

    // Monitoring
    ("4lw.commands.whitelist", Strict, |c, v| list(v).map(|v| c.raw.whitelist = Some(v))),
    ("audit.enable", Flag, |c, v| boolean(v).map(|v| c.monitoring.is_audited = v)),
    ("admin.enableServer", Word("false", "true"), |c, v| boolean(v).map(|v| c.raw.admin_enabled = Some(v))),
    ("admin.serverPort", Port("8080"), |c, v| port(v).map(|v| c.raw.admin.port = Some(v))),
    ("admin.serverAddress", Strict, |c, v| host(v).map(|v| c.raw.admin.host = Some(v))),

    // Access
    ("skipACL", Word("yes", "no"), |c, v| yes_or_no("skipACL", v, false).map(|v| c.state.skip_acl = v)),
    ("superUser", Strict, |c, v| put_super_user(c, "superUser", v)),
    ("letAnySaslUserDoX", Strict, |c, v| optional(v).map(|v| c.state.any_sasl_user = v)),
    ("ensembleAuthName", Strict, |c, v| list(v).map(|v| c.state.ensemble_names = Some(v))),
    ("DigestAuthenticationProvider.enabled", Flag, |c, v| boolean(v).map(|v| c.state.digest_scheme = v)),
    ("DigestAuthenticationProvider.digestAlg", Strict, |c, v| one_of(v, DigestAlgorithm::ALL).map(|v| c.state.digest_algorithm = v)),
    ("DigestAuthenticationProvider.superDigest", Strict, |c, v| secret(v).map(|v| c.state.super_digest = v.map(|v| SuperDigest(v.expose().into())))),
    ("X509AuthenticationProvider.superUser", Strict, |c, v| optional(v).map(|v| c.state.x509_super_user = v)),
    ("SASLAuthenticationProvider.superPassword", Strict, |c, v| secret(v).map(|v| v.into_iter().for_each(|v| c.put_user("super", v)))),
    ("sessionRequireClientSASLAuth", Flag, |c, v| boolean(v).map(|v| c.raw.require_sasl = v)),
    ("enforce.auth.enabled", Flag, |c, v| boolean(v).map(|v| c.raw.enforce_auth = v)),
    ("enforce.auth.schemes", Strict, |c, v| list(v).map(|v| c.raw.enforced_schemes = v)),
    ("allowSaslFailedClients", Flag, |c, v| boolean(v).map(|v| c.sasl.allow_failed_clients = v)),
    ("sasl.serverconfig", Strict, |c, v| optional(v).map(|v| c.sasl.jaas_section = v)),
    ("kerberos.removeHostFromPrincipal", Word("true", "false"), |c, v| boolean(v).map(|v| c.sasl.kerberos.removes_host = v)),
    ("kerberos.removeRealmFromPrincipal", Word("true", "false"), |c, v| boolean(v).map(|v| c.sasl.kerberos.removes_realm = v)),
    ("security.auth_to_local", Strict, |c, v| { c.sasl.kerberos.rules = Some(v.into()); Ok(()) }),

    // TLS
    ("client.certReload", Flag, |c, v| boolean(v).map(|v| c.tls.reloads = v)),
    ("ssl.quorum.hostnameVerification", Flag, |c, v| boolean(v).map(|v| c.quorum.checks_hosts = v)),
    ("ssl.quorum.clientHostnameVerification", Flag, |c, v| boolean(v).map(|v| c.quorum.checks_client_hosts = v)),
    ("ssl.quorum.allowReverseDnsLookup", Flag, |c, v| boolean(v).map(|v| c.quorum.looks_up_names = v)),

    // Checks that zoolet cannot make. With a TLS port, going on would admit clients whom Apache rejects.
    ("ssl.authProvider", Strict, |_, v| one_of(v, &[("x509", ())])),
    ("ssl.clientHostnameVerification", Flag, |_, v| only(false, v, "checking a client's host name")),

    // Features that zoolet lacks, and can serve without
    ("admin.commandURL", Optional, |_, v| if v == "/commands" { Ok(()) } else { unsupported("a path other than /commands") }),
    ("admin.forceHttps", OptionalFlag, |c, v| { c.raw.admin_https_only = boolean(v)?; only(false, v, "HTTPS, so the admin port cannot open") }),
    ("admin.portUnification", OptionalFlag, |_, v| only(false, v, "HTTPS on the admin port")),
    ("admin.needClientAuth", OptionalFlag, |_, v| only(false, v, "HTTPS on the admin port")),
    ("audit.impl.class", Optional, |_, v| if v == "org.apache.zookeeper.audit.Slf4jAuditLogger" { Ok(()) } else { unsupported("a Java class as the audit log") }),
];

/// The keys that Apache has once for clients and once for members.
#[rustfmt::skip]
macro_rules! tls_keys { ($prefix:literal, $($tls:ident).+, $protocols:ident) => { &[
    (concat!($prefix, "keyStore.location"), Strict, |c, v| optional(v).map(|v| c.$($tls).+.key_store.location = v)),
    (concat!($prefix, "keyStore.password"), Strict, |c, v| secret(v).map(|v| c.$($tls).+.key_store.password = v)),
    (concat!($prefix, "keyStore.passwordPath"), Strict, |c, v| optional(v).map(|v| c.$($tls).+.key_store.password_path = v)),
    (concat!($prefix, "keyStore.type"), Strict, |c, v| optional(v).map(|v| c.$($tls).+.key_store.kind = v)),
    (concat!($prefix, "trustStore.location"), Strict, |c, v| optional(v).map(|v| c.$($tls).+.trust_store.location = v)),
    (concat!($prefix, "trustStore.password"), Strict, |c, v| secret(v).map(|v| c.$($tls).+.trust_store.password = v)),
    (concat!($prefix, "trustStore.passwordPath"), Strict, |c, v| optional(v).map(|v| c.$($tls).+.trust_store.password_path = v)),
    (concat!($prefix, "trustStore.type"), Strict, |c, v| optional(v).map(|v| c.$($tls).+.trust_store.kind = v)),
    (concat!($prefix, "clientAuth"), Strict, |c, v| client_auth(v).map(|v| c.$($tls).+.client_auth = v)),
    (concat!($prefix, "protocol"), Strict, |c, v| newest_protocol(v).map(|v| c.raw.$protocols.up_to_newest = v)),
    (concat!($prefix, "enabledProtocols"), Strict, |c, v| list(v).map(|v| c.raw.$protocols.enabled = v)),
    (concat!($prefix, "ciphersuites"), Strict, |c, v| list(v).map(|v| c.$($tls).+.cipher_suites = v)),

    // Checks that zoolet cannot make. Going on would admit those whom Apache rejects.
    (concat!($prefix, "context.supplier.class"), Strict, |_, v| if v.is_empty() { Ok(()) } else { unsupported("a Java class as the TLS context") }),
    (concat!($prefix, "crl"), Flag, |_, v| only(false, v, "certificate revocation lists")),
    (concat!($prefix, "ocsp"), Flag, |_, v| only(false, v, "OCSP")),
] } }

const CLIENT_TLS_PROPERTIES: &[Key] = tls_keys!("ssl.", tls, protocols);
const QUORUM_TLS_PROPERTIES: &[Key] = tls_keys!("ssl.quorum.", quorum.tls, quorum_protocols);

#[rustfmt::skip]
const UNPREFIXED_PROPERTIES: &[Key] = &[
    ("jute.maxbuffer", Integer("1048575"), |c, v| count(1, v).map(|v| c.limits.frame_bytes = v)),
    ("znode.container.checkIntervalMs", Integer("60000"), |c, v| count(1, v).map(|v| c.state.reap_interval_ms = v as i64)),
    ("znode.container.maxNeverUsedIntervalMs", Long("0"), |c, v| at_least(0, v).map(|v| c.state.container_unused_ms_max = v)),
    ("readonlymode.enabled", Flag, |c, v| boolean(v).map(|v| c.ensemble.read_only_mode = v)),
];

#[rustfmt::skip]
const ZOOLET_KEYS: &[Key] = &[
    // Apache takes these three with `-D` alone. zoolet documents them for the zoo.cfg too.
    ("java.security.auth.login.config", Strict, |c, v| optional(jaas_path(v)).map(|v| c.sasl.jaas_file = v)),
    ("java.security.krb5.conf", Strict, |c, v| optional(v).map(|v| c.sasl.kerberos.file = v)),
    ("java.security.krb5.realm", Strict, |c, v| optional(v).map(|v| c.sasl.kerberos.default_realm = v)),
    ("zoolet.check", Strict, |c, v| boolean(v).map(|v| c.limits.is_checking = v)),
    ("zoolet.inMemory", Strict, |c, v| boolean(v).map(|v| c.raw.in_memory = v)),
    ("zoolet.handshakeTimeoutMs", Strict, |c, v| millis(v).map(|v| c.limits.handshake_timeout = v)),
    ("zoolet.maxHttpBodyBytes", Strict, |c, v| count(1, v).map(|v| c.limits.http_body_bytes = v)),
    ("zoolet.maxOutboxBytes", Strict, |c, v| count(1, v).map(|v| c.limits.outbox_bytes = v)),
    ("zoolet.maxPartialFrameBytes", Strict, |c, v| count(1, v).map(|v| c.limits.partial_frame_bytes = v)),
    ("zoolet.maxUnsentBytes", Strict, |c, v| count(1, v).map(|v| c.limits.unsent_bytes = v)),
    ("zoolet.maxSessions", Strict, |c, v| count(1, v).map(|v| c.state.sessions_max = v)),
    ("zoolet.maxTreeBytes", Strict, |c, v| at_least(1, v).map(|v| c.state.tree_bytes_max = v)),
    ("zoolet.maxWatchBytes", Strict, |c, v| at_least(1, v).map(|v| c.state.watch_bytes_max = v)),
    ("zoolet.maxMultiReadBytes", Strict, |c, v| count(1, v).map(|v| c.state.multi_read_bytes_max = v)),
    ("zoolet.maxJournalEntries", Strict, |c, v| count(0, v).map(|v| c.limits.journal_entries = v)),
    ("zoolet.maxFaultRules", Strict, |c, v| count(0, v).map(|v| c.limits.fault_rules = v)),
    ("zoolet.maxCheckpoints", Strict, |c, v| count(0, v).map(|v| c.limits.checkpoints = v)),
    ("zoolet.snapshotAtStartAndStop", Strict, |c, v| boolean(v).map(|v| c.storage.snapshot_at_start_and_stop = v)),
    ("zoolet.rootSaslUsers", Strict, |c, v| list(v).map(|v| c.sasl.root_users = v)),
];

pub(super) fn put_super_user(config: &mut Config, key: &str, user: &str) -> Parsed<()> {
    match optional(user)? {
        Some(user) => config.state.sasl_super_users.insert(key.into(), user),
        None => config.state.sasl_super_users.remove(key),
    };
    Ok(())
}

pub(super) fn add_provider(config: &mut Config, class: &str) -> Parsed<()> {
    match class.strip_prefix("org.apache.zookeeper.server.auth.") {
        Some("SASLAuthenticationProvider") => config.state.sasl_scheme = true,
        Some("X509AuthenticationProvider") => config.raw.x509_provider = true,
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

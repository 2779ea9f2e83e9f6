//! Apache's keys that mean nothing to zoolet. A trailing `*` matches any ending.

const QUORUM: &str = "\
    connectToLearnerMasterLimit electionAlg electionPortBindRetry syncEnabled cnxTimeout \
    quorumCnxnTimeoutMs tcpKeepAlive commitLogCount snapshotSizeFactor forceSnapshotSync \
    leaderConnectDelayDuringRetryMs forward_learner_requests_to_commit_processor_disabled \
    kerberos.canonicalizeHostNames quorum.cnxn.* quorum.auth.learner.* quorum.auth.server.* \
    quorum.auth.kerberos.* ssl.quorum.sslProvider ssl.quorum.handshakeDetectionTimeoutMillis \
    ssl.quorum.authProvider multiAddress.* leader.* learner.* \
    follower.* observer.* observerMaster.* fastleader.* messageTracker.* commitProcessor.*";

const JVM_TUNING: &str = "\
    serverCnxnFactory globalOutstandingLimit txnLogSizeLimitInKb flushDelay \
    maxBatchSize maxWriteQueuePollTime fsync.warningthresholdms maxResponseCacheSize \
    maxGetChildrenResponseCacheSize intBufferStartingSizeBytes largeRequestMaxBytes \
    largeRequestThreshold throttled_op_wait_time clientTcpKeepAlive enableEagerACLCheck \
    watchManagerName maxInProcessingDeadWatchers bitHashCacheSize digest.enabled \
    closeSessionTxn.enabled serializeLastProcessedZxid.enabled jute.maxbuffer.extrasize \
    znode.container.maxPerMinute jaasLoginRenew fips-mode admin.idleTimeout \
    admin.httpVersion admin.rateLimiterIntervalInMS admin.snapshot.enabled admin.restore.enabled \
    IPAuthenticationProvider.usexforwardedfor ssl.sslProvider ssl.handshakeDetectionTimeoutMillis \
    metricsProvider.exportJvmInfo metricsProvider.numWorkerThreads metricsProvider.maxQueueSize \
    metricsProvider.workerShutdownTimeoutMs root.logger console.threshold log.* tracelog.* \
    jmx.* nio.* netty.* jvm.pause.* pathStats.* watcherClean* connection_throttle_* request_*";

/// Apache gets tickets of its own from the KDC. zoolet needs only its keytab.
const KDC: &str = "kinit kerberos.minReLoginTimeMs requireKerberosConfig java.security.krb5.kdc";

/// A client's properties. They arrive when a test's JVM passes all its properties to the server.
const CLIENT: &str = "\
    clientCnxnSocket client.secure disableAutoWatchReset request.timeout server.principal \
    server.realm sasl.client sasl.clientconfig sasl.client.* ssl.hostnameVerification \
    ssl.allowReverseDnsLookup ssl.client.enable hostProvider.* shuffleDnsResponse";

/// `set` refuses an unknown key that begins like one of these, in upper or lower case. It is
/// either misspelt or unsupported, and its author expects protection.
const SECURITY_PREFIXES: &[(&str, &str)] = &[
    ("kerberos.", "this Kerberos key"),
    ("security.auth_to_local", "this Kerberos key"),
    ("java.security.krb5.", "this Kerberos key"),
    ("metricsProvider.ssl.", "HTTPS on the metrics port"),
    ("metricsProvider.httpsPort", "HTTPS on the metrics port"),
    ("ssl.", "this TLS key"),
    ("sslQuorum", "this TLS key"),
    ("quorum.auth.", "this SASL key"),
    ("sasl.", "this SASL key"),
    ("sessionRequire", "this key"),
    ("secureClient", "this key"),
    ("enforce.auth.", "this key"),
    ("DigestAuthenticationProvider.", "this key"),
    ("SASLAuthenticationProvider.", "this key"),
    ("X509AuthenticationProvider.", "this key"),
];

fn patterns() -> impl Iterator<Item = &'static str> {
    [QUORUM, JVM_TUNING, KDC, CLIENT].into_iter().flat_map(str::split_whitespace)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    patterns().filter(|pattern| !pattern.ends_with('*'))
}

pub(super) fn is_harmless(name: &str) -> bool {
    patterns().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    })
}

/// The security feature that an unknown key seems to ask for.
pub(super) fn security_feature(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let found =
        SECURITY_PREFIXES.iter().find(|(prefix, _)| name.starts_with(&prefix.to_lowercase()));
    found.map(|&(_, feature)| feature)
}

/// The warning for a key that looks as if it had an effect, and has none.
pub(super) fn warning(name: &str) -> Option<&'static str> {
    match name {
        "requireClientAuthScheme" => Some(
            "has no effect, as in Apache ZooKeeper; \
             sessionRequireClientSASLAuth=true requires a login",
        ),
        _ => None,
    }
}

//! Apache's keys that mean nothing to zoolet. A name that ends in `*` stands for all it begins.

const QUORUM: &str = "\
    initLimit syncLimit connectToLearnerMasterLimit electionAlg electionPortBindRetry peerType \
    standaloneEnabled syncEnabled leaderServes cnxTimeout quorumCnxnTimeoutMs tcpKeepAlive \
    quorumListenOnAllIPs observerMasterPort oraclePath sslQuorum sslQuorumReloadCertFiles \
    portUnification localSessionsEnabled localSessionsUpgradingEnabled commitLogCount \
    snapshotSizeFactor forceSnapshotSync leaderConnectDelayDuringRetryMs \
    forward_learner_requests_to_commit_processor_disabled kerberos.canonicalizeHostNames \
    quorum.* ssl.quorum.* group.* weight.* multiAddress.* leader.* learner.* follower.* \
    observer.* observerMaster.* fastleader.* messageTracker.* commitProcessor.*";

const JVM_TUNING: &str = "\
    serverCnxnFactory globalOutstandingLimit snapSizeLimitInKb txnLogSizeLimitInKb flushDelay \
    maxBatchSize maxWriteQueuePollTime fsync.warningthresholdms maxResponseCacheSize \
    maxGetChildrenResponseCacheSize intBufferStartingSizeBytes largeRequestMaxBytes \
    largeRequestThreshold throttled_op_wait_time clientTcpKeepAlive enableEagerACLCheck \
    watchManagerName maxInProcessingDeadWatchers bitHashCacheSize digest.enabled \
    closeSessionTxn.enabled serializeLastProcessedZxid.enabled jute.maxbuffer.extrasize \
    znode.container.maxPerMinute jaasLoginRenew fips-mode audit.impl.class admin.idleTimeout \
    admin.httpVersion admin.rateLimiterIntervalInMS admin.snapshot.enabled admin.restore.enabled \
    IPAuthenticationProvider.usexforwardedfor ssl.sslProvider ssl.handshakeDetectionTimeoutMillis \
    metricsProvider.exportJvmInfo metricsProvider.numWorkerThreads metricsProvider.maxQueueSize \
    metricsProvider.workerShutdownTimeoutMs root.logger console.threshold log.* tracelog.* \
    jmx.* nio.* netty.* jvm.pause.* pathStats.* watcherClean* connection_throttle_* request_*";

/// A JVM that holds both a client and the server's launcher passes these along with the rest.
const CLIENT: &str = "\
    clientCnxnSocket client.secure disableAutoWatchReset request.timeout server.principal \
    server.realm sasl.client sasl.clientconfig sasl.client.* ssl.hostnameVerification \
    ssl.allowReverseDnsLookup";

fn patterns() -> impl Iterator<Item = &'static str> {
    [QUORUM, JVM_TUNING, CLIENT].into_iter().flat_map(str::split_whitespace)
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

/// For the keys whose author expects something that will not happen.
pub(super) fn warning(name: &str) -> Option<&'static str> {
    match name {
        "requireClientAuthScheme" => Some(
            "has no effect, as in Apache ZooKeeper; \
             sessionRequireClientSASLAuth=true requires a login",
        ),
        "datadir.autocreate" | "db.autocreate" => {
            Some("ignored: zoolet always creates a missing data directory")
        }
        _ => None,
    }
}

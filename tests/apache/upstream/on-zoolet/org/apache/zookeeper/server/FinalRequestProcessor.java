package org.apache.zookeeper.server;

/**
 * Hides a class without which no Apache server can start. So a test that starts one in a way of its
 * own fails, where it would otherwise count as having passed on zoolet.
 */
public final class FinalRequestProcessor {
    public FinalRequestProcessor(ZooKeeperServer server) {
        throw new UnsupportedOperationException("this test starts an Apache server, in a run on zoolet");
    }
}

package dev.zoolet.upstream;

import dev.zoolet.ZooletServer;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.common.NetUtils;
import org.apache.zookeeper.server.ServerCnxn;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.SyncRequestProcessor;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Puts zoolet under Apache's tests. They start a server by handing a ZooKeeperServer to the factory
 * that {@code zookeeper.serverCnxnFactory} names. This one reads the settings from that object,
 * never starts it, and runs zoolet on the same port and directory.
 */
public final class ZooletFactory extends ServerCnxnFactory {
    private final CountDownLatch stopped = new CountDownLatch(1);
    private InetSocketAddress address;
    private int maxConnectionsPerHost;
    private ZooletServer server;

    public ZooletFactory() {}

    @Override
    public void configure(InetSocketAddress address, int maxConnectionsPerHost, int backlog, boolean secure) {
        this.address = address;
        this.maxConnectionsPerHost = maxConnectionsPerHost;
    }

    @Override
    public void startup(ZooKeeperServer settings, boolean startServer) {
        // Some tests start a second server on the same factory, which then takes over the port.
        stopServer();
        server = ZooletServer.builder()
                .inheritJvmSettings()
                .listen(loopbackAddress())
                .dataDirectory(settings.getTxnLogFactory().getSnapDir().toPath().getParent())
                .set("tickTime", Integer.toString(settings.getTickTime()))
                .set("snapCount", Integer.toString(SyncRequestProcessor.getSnapCount()))
                .set("maxClientCnxns", Integer.toString(Math.max(maxConnectionsPerHost, 0)))
                .start();
        address = new InetSocketAddress(address.getAddress(), server.port());
    }

    /** Java names the interface, as in {@code ::1%lo}, which the C library takes for link-local addresses only. */
    private String loopbackAddress() {
        return address.getAddress().isAnyLocalAddress()
                ? "127.0.0.1:" + address.getPort()
                : NetUtils.formatInetAddr(address).replaceFirst("%\\w+", "");
    }

    @Override
    public void shutdown() {
        stopped.countDown();
        stopServer();
    }

    private void stopServer() {
        if (server != null) {
            server.close();
        }
    }

    @Override
    public int getLocalPort() {
        return address.getPort();
    }

    @Override
    public InetSocketAddress getLocalAddress() {
        return address;
    }

    @Override
    public int getMaxClientCnxnsPerHost() {
        return maxConnectionsPerHost;
    }

    @Override
    public void setMaxClientCnxnsPerHost(int max) {
        throw reachesIn();
    }

    @Override
    public Iterable<ServerCnxn> getConnections() {
        throw reachesIn();
    }

    @Override
    public Iterable<Map<String, Object>> getAllConnectionInfo(boolean brief) {
        throw reachesIn();
    }

    @Override
    public void resetAllConnectionStats() {
        throw reachesIn();
    }

    @Override
    public int getSocketListenBacklog() {
        throw reachesIn();
    }

    @Override
    public void reconfigure(InetSocketAddress address) {
        throw reachesIn();
    }

    @Override
    public void start() {
        throw reachesIn();
    }

    @Override
    public void join() throws InterruptedException {
        stopped.await();
    }

    @Override
    public void closeAll(ServerCnxn.DisconnectReason reason) {
        throw reachesIn();
    }

    private static UnsupportedOperationException reachesIn() {
        return new UnsupportedOperationException("this test reaches into the server's Java objects");
    }
}

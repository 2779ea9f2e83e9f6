import dev.zoolet.Fault;
import dev.zoolet.ZooletServer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.CreateMode;

/**
 * https://github.com/apache/curator/issues/1018: the reply to a protected create is lost, and the
 * session cannot resume. The new session must not take the old one's node, which is about to go.
 */
final class ProtectedCreate {
    public static void main(String[] args) throws Exception {
        try (ZooletServer server = ZooletServer.start(); CuratorFramework client = connect(server)) {
            long first = sessionOf(client);
            server.pauseExpiry();
            server.addFault(Fault.dropReply().op("create").times(1));
            server.addFault(Fault.dropRequest().op("connect").session(first));

            String path = client.create().withProtection().withMode(CreateMode.EPHEMERAL_SEQUENTIAL).forPath("/lock-");

            if (sessionOf(client) == first) {
                throw new IllegalStateException("the first session was resumed");
            }
            if (server.node(path).stat().ephemeralOwner() != sessionOf(client)) {
                throw new AssertionError("it took the old session's node " + path);
            }
        }
    }

    private static CuratorFramework connect(ZooletServer server) throws InterruptedException {
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(server.connectString())
                .sessionTimeoutMs(4000)
                .retryPolicy(new RetryForever(10))
                .build();
        client.start();
        client.blockUntilConnected();
        return client;
    }

    private static long sessionOf(CuratorFramework client) throws Exception {
        return client.getZookeeperClient().getZooKeeper().getSessionId();
    }
}

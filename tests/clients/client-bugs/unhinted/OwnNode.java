import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.data.Stat;

/** Curator issue 1018. A protected create returns a node of the session that the client has. */
final class OwnNode {
    public static void main(String[] args) throws Exception {
        CuratorFramework client = Clients.connect();
        String path = client.create().withProtection().withMode(CreateMode.EPHEMERAL_SEQUENTIAL).forPath("/lock-");
        long session = client.getZookeeperClient().getZooKeeper().getSessionId();

        Stat stat = client.checkExists().forPath(path);
        if (stat != null && stat.getEphemeralOwner() != session) {
            throw new AssertionError("the node belongs to another session");
        }
    }
}

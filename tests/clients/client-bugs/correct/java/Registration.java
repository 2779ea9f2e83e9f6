import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.nodes.PersistentNode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.data.Stat;

/** A service registers with a PersistentNode. Its node is there, and comes back after another client deletes it. */
final class Registration {
    private static final String PATH = "/service";
    private static final String ADDRESS = "host:80";

    private Registration() {}

    public static void main(String[] args) throws Exception {
        CuratorFramework service = Support.connect();
        CuratorFramework observer = Support.connect();
        byte[] data = ADDRESS.getBytes(UTF_8);
        try (PersistentNode node = new PersistentNode(service, CreateMode.EPHEMERAL, false, PATH, data)) {
            node.start();
            Support.check(node.waitForInitialCreate(1, TimeUnit.HOURS), "the node was never created");
            long first = awaitRegistration(observer).getCzxid();
            observer.delete().quietly().forPath(PATH);
            Support.check(awaitRegistration(observer).getCzxid() > first, "the deleted node is still there");
        }
    }

    private static Stat awaitRegistration(CuratorFramework observer) throws Exception {
        while (true) {
            // It also hears of a lost connection or session.
            CountDownLatch changed = new CountDownLatch(1);
            if (observer.checkExists().usingWatcher((Watcher) event -> changed.countDown()).forPath(PATH) != null) {
                try {
                    Stat stat = new Stat();
                    String address = new String(observer.getData().storingStatIn(stat).forPath(PATH), UTF_8);
                    Support.check(address.equals(ADDRESS) && stat.getEphemeralOwner() != 0, "it registered " + address);
                    return stat;
                } catch (NoNodeException e) {
                    // Its session has just expired.
                }
            }
            changed.await();
        }
    }
}

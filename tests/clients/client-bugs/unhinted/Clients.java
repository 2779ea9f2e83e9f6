import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;

/** What the Curator programs share. */
final class Clients {
    private Clients() {}

    static CuratorFramework connect() throws InterruptedException {
        String address = System.getenv("ZOOKEEPER_CONNECT");
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, new RetryForever(10));
        client.start();
        client.blockUntilConnected();
        return client;
    }
}

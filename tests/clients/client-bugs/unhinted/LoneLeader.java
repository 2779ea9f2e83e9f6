import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.leader.LeaderLatch;

/** CURATOR-724. The only candidate leads in the end, before and after a piece of work. */
final class LoneLeader {
    public static void main(String[] args) throws Exception {
        CuratorFramework client = Clients.connect();
        LeaderLatch latch = new LeaderLatch(client, "/election");
        latch.start();
        latch.await();
        client.setData().forPath("/", new byte[1]);
        latch.await();
    }
}

import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.leader.LeaderLatch;

/** Two candidates lead in turn through a LeaderLatch. Each gets its turn, and neither is overtaken during it. */
final class Election {
    private Election() {}

    public static void main(String[] args) throws Exception {
        CuratorFramework firstClient = Support.connect();
        CuratorFramework secondClient = Support.connect();
        LeaderLatch first = new LeaderLatch(firstClient, "/election", "a");
        LeaderLatch second = new LeaderLatch(secondClient, "/election", "b");
        first.start();
        first.await();
        second.start();
        Thread other = Support.spawn(() -> {
            leadOnce(secondClient, second);
            return null;
        });
        leadOnce(firstClient, first);
        other.join();
        Ledger.checkHasEachOnce(firstClient);
    }

    private static void leadOnce(CuratorFramework client, LeaderLatch latch) throws Exception {
        do {
            latch.await();
        } while (!Ledger.appendOnce(client, latch.getLastPathIsLeader(), latch.getId()));
        latch.close();
    }
}

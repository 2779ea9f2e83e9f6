import java.util.concurrent.FutureTask;
import org.apache.curator.framework.recipes.leader.LeaderLatch;

/** CURATOR-358. A client can ask who leads, whenever the leader may leave. */
final class WhoLeads {
    public static void main(String[] args) throws Exception {
        LeaderLatch observer = new LeaderLatch(Clients.connect(), "/election");
        LeaderLatch leader = new LeaderLatch(Clients.connect(), "/election", "first");
        leader.start();
        leader.await();
        FutureTask<Void> leaving = new FutureTask<>(() -> {
            Thread.sleep(500);
            leader.close();
            Thread.sleep(100);
            return null;
        });
        new Thread(leaving).start();

        observer.getLeader();
        leaving.get();
    }
}

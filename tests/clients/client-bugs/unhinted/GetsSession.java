import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;

/** ZooKeeper pull request 2252. A client has a session before it is told that one has expired. */
final class GetsSession {
    public static void main(String[] args) throws Exception {
        CompletableFuture<KeeperState> first = new CompletableFuture<>();
        new ZooKeeper(System.getenv("ZOOKEEPER_CONNECT"), 2000, event -> {
            if (event.getState() != KeeperState.Disconnected) {
                first.complete(event.getState());
            }
        });
        if (first.get() != KeeperState.SyncConnected) {
            throw new AssertionError("it gave up before its first session");
        }
    }
}

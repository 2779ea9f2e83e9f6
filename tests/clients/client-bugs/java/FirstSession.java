import dev.zoolet.ZooletServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;

/**
 * https://github.com/apache/zookeeper/pull/2252: the server is down when the client starts, and for
 * longer than the session timeout. With no session that could expire, the client must keep trying.
 */
final class FirstSession {
    private static final Duration SESSION_TIMEOUT = Duration.ofSeconds(1);

    public static void main(String[] args) throws Exception {
        try (ZooletServer server = ZooletServer.start()) {
            server.beginOutage();
            CompletableFuture<KeeperState> outcome = new CompletableFuture<>();
            ZooKeeper client = new ZooKeeper(server.connectString(), (int) SESSION_TIMEOUT.toMillis(), event -> {
                if (event.getState() != KeeperState.Disconnected) {
                    outcome.complete(event.getState());
                }
            });
            // Counted from here, so that a JVM that is slow to make the client does not use the time up.
            server.beginOutage(SESSION_TIMEOUT.multipliedBy(6));

            if (outcome.get() != KeeperState.SyncConnected) {
                throw new AssertionError("it gave up with " + outcome.get());
            }
            client.close();
        }
    }
}

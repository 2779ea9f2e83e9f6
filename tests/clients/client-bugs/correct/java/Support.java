import java.util.concurrent.Callable;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;

/** What the programs share. */
final class Support {
    private Support() {}

    static CuratorFramework connect() throws InterruptedException {
        String address = System.getenv("ZOOKEEPER_CONNECT");
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, new RetryForever(50));
        client.start();
        client.blockUntilConnected();
        return client;
    }

    /** A failure on that thread fails the program at once. */
    static Thread spawn(Callable<?> work) {
        Thread thread = new Thread(() -> {
            try {
                work.call();
            } catch (Exception | AssertionError e) {
                Thread.currentThread().getThreadGroup().uncaughtException(Thread.currentThread(), e);
                System.exit(1);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }
}

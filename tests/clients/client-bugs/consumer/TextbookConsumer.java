import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.ZooKeeper;

/** Takes one message from the queue. It misses a message that arrives between its two listings. */
final class TextbookConsumer {
    private static final String QUEUE = "/zookeeper/queue";

    public static void main(String[] args) throws Exception {
        ZooKeeper client = new ZooKeeper(System.getenv("ZOOKEEPER_CONNECT"), 60_000, event -> {});
        List<String> messages;
        while ((messages = client.getChildren(QUEUE, false)).isEmpty()) {
            CountDownLatch woken = new CountDownLatch(1);
            client.getChildren(QUEUE, event -> woken.countDown());
            woken.await();
        }
        client.delete(QUEUE + "/" + messages.get(0), -1);
        client.close();
    }
}

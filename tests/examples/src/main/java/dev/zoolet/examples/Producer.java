package dev.zoolet.examples;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;

/**
 * Puts messages on the queue, idles for longer than its session timeout, and puts more. Only the
 * client's pings keep the session alive in between.
 */
public record Producer(int number, int messages, int idleSeconds) implements Callable<Void> {
    static final String QUEUE = "/zookeeper/queue";
    private static final int PRODUCERS = 4;

    public static void main(String[] arguments) throws Exception {
        int messages = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 3;
        int idleSeconds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 10;
        var producers = IntStream.rangeClosed(1, PRODUCERS)
                .mapToObj(number -> new Producer(number, messages, idleSeconds))
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(PRODUCERS);
        var outcomes = threads.invokeAll(producers);
        threads.shutdown();
        for (Future<Void> outcome : outcomes) {
            outcome.get();
        }
    }

    @Override
    public Void call() throws IOException, KeeperException, InterruptedException {
        Session session = new Session();
        session.createIfAbsent(QUEUE, "");
        put(session, 1);
        TimeUnit.SECONDS.sleep(idleSeconds);
        put(session, 1 + messages);
        session.zooKeeper.close();
        return null;
    }

    private void put(Session session, int first) throws KeeperException, InterruptedException {
        for (int serial = first; serial < first + messages; serial++) {
            String message = "producer " + number + " message " + serial;
            session.create(QUEUE + "/queue-", message, CreateMode.PERSISTENT_SEQUENTIAL);
            System.out.println("put " + message);
        }
    }
}

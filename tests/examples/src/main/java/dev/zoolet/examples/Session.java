package dev.zoolet.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** A stock client, and a way to sleep until one of its watches fires. */
final class Session {
    private static final int TIMEOUT_MS = 3000;

    final ZooKeeper zooKeeper;
    private final Semaphore events = new Semaphore(0);

    Session() throws IOException, InterruptedException {
        String address = System.getenv().getOrDefault("ZOOKEEPER_CONNECT", "127.0.0.1:2181");
        Watcher watcher = event -> events.release();
        zooKeeper = new ZooKeeper(address, TIMEOUT_MS, watcher);
        awaitEvent();
        if (!zooKeeper.getState().isConnected()) {
            throw new IOException("cannot connect to " + address);
        }
    }

    /**
     * Waits for an event. One that came since the last call counts, so no wake-up is lost between
     * setting a watch and calling this.
     */
    void awaitEvent() throws InterruptedException {
        events.acquire();
        events.drainPermits();
    }

    /** Returns the new node's path, which for a sequential node ends in its number. */
    String create(String path, String data, CreateMode mode)
            throws KeeperException, InterruptedException {
        return zooKeeper.create(path, data.getBytes(UTF_8), ZooDefs.Ids.OPEN_ACL_UNSAFE, mode);
    }

    void createIfAbsent(String path, String data) throws KeeperException, InterruptedException {
        try {
            create(path, data, CreateMode.PERSISTENT);
        } catch (KeeperException.NodeExistsException expected) {
            // Another participant was first.
        }
    }
}

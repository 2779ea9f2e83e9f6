package dev.zoolet.clients;

import static dev.zoolet.clients.Checks.equal;
import static dev.zoolet.clients.Checks.next;

import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;

/** A connected stock client, and what its default watcher has seen. */
final class Session {
    static final int TIMEOUT_MS = 30_000;

    private final BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    final Watcher watcher = this::record;
    final ZooKeeper zk;

    Session(String chroot) throws IOException, InterruptedException {
        zk = new ZooKeeper(Checks.ADDRESS + chroot, TIMEOUT_MS, watcher);
        expect(KeeperState.SyncConnected);
    }

    /** Makes a new node to serve as a chroot, so that clients can share a server. */
    static String freshRoot() throws Exception {
        Session session = new Session("");
        String root = session.create("/java-", CreateMode.PERSISTENT_SEQUENTIAL);
        session.zk.close();
        return root;
    }

    String create(String path, CreateMode mode) throws KeeperException, InterruptedException {
        return zk.create(path, new byte[0], Ids.OPEN_ACL_UNSAFE, mode);
    }

    void expect(KeeperState state) throws InterruptedException {
        equal(state, next(states));
    }

    void expect(EventType type, String path) throws InterruptedException {
        equal(type + " " + path, next(events));
    }

    void awaitExpiry() throws InterruptedException {
        KeeperState state;
        do {
            state = next(states);
        } while (state != KeeperState.Expired);
    }

    private void record(WatchedEvent event) {
        if (event.getType() == EventType.None) {
            states.add(event.getState());
        } else {
            events.add(event.getType() + " " + event.getPath());
        }
    }
}

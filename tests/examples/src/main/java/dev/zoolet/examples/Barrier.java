package dev.zoolet.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** Adds a child to the barrier, and waits until it has as many as its data says. */
public final class Barrier {
    private static final String BARRIER = "/queue_barrier";

    private Barrier() {}

    public static void main(String[] arguments) throws Exception {
        Session session = new Session();
        ZooKeeper zooKeeper = session.zooKeeper;
        int countIfNew = arguments.length > 0 ? Integer.parseUnsignedInt(arguments[0]) : 2;
        session.createIfAbsent(BARRIER, Integer.toString(countIfNew));
        byte[] data = zooKeeper.getData(BARRIER, false, null);
        int count = Integer.parseInt(new String(data, UTF_8).strip());

        String own = session.create(BARRIER + "/java-", "", CreateMode.EPHEMERAL_SEQUENTIAL);
        long arrival = zooKeeper.exists(own, false).getCzxid();
        System.out.println("arrived; waiting for " + count);

        // A write since our arrival says that the barrier was full, even if some have left by now.
        Stat stat;
        while ((stat = zooKeeper.exists(BARRIER, true)).getMzxid() < arrival) {
            if (zooKeeper.getChildren(BARRIER, true).size() < count) {
                session.awaitEvent();
                continue;
            }
            try {
                zooKeeper.setData(BARRIER, data, stat.getVersion());
            } catch (KeeperException.BadVersionException expected) {
                // Another participant wrote first.
            }
        }
        System.out.println("passed");
        zooKeeper.close();
    }
}

package dev.zoolet.examples;

import java.util.Comparator;
import java.util.Optional;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/** Joins a line, and goes when its number is the lowest. It watches only its predecessor. */
public final class Fifo {
    private static final String LINE = "/queue_fifo";

    private Fifo() {}

    public static void main(String[] arguments) throws Exception {
        Session session = new Session();
        session.createIfAbsent(LINE, "");
        String own = session.create(LINE + "/java-", "", CreateMode.EPHEMERAL_SEQUENTIAL);
        System.out.println("joined as number " + numberOf(own));

        // A predecessor may have died while it waited, so each wake-up looks again.
        Optional<String> ahead;
        while ((ahead = predecessor(session.zooKeeper, numberOf(own))).isPresent()) {
            if (session.zooKeeper.exists(LINE + "/" + ahead.get(), true) != null) {
                session.awaitEvent();
            }
        }

        System.out.println("my turn; press Enter to end it");
        System.in.read();
        session.zooKeeper.close();
        System.out.println("left");
    }

    private static Optional<String> predecessor(ZooKeeper zooKeeper, long own)
            throws KeeperException, InterruptedException {
        return zooKeeper.getChildren(LINE, false).stream()
                .filter(name -> name.matches(".*[0-9]{10}") && numberOf(name) < own)
                .max(Comparator.comparingLong(Fifo::numberOf));
    }

    /** Participants name their nodes as they like; the server appends ten digits. */
    private static long numberOf(String name) {
        return Long.parseLong(name.substring(name.length() - 10));
    }
}

package dev.zoolet.examples;

import static dev.zoolet.examples.Producer.QUEUE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/** Takes messages from the queue, oldest first, and waits on a child watch when there are none. */
public final class Consumer {
    private Consumer() {}

    public static void main(String[] arguments) throws Exception {
        long wanted = arguments.length > 0 ? Long.parseLong(arguments[0]) : Long.MAX_VALUE;
        Session session = new Session();
        session.createIfAbsent(QUEUE, "");
        while (wanted > 0) {
            List<String> names = session.zooKeeper.getChildren(QUEUE, true);
            // The server lists children in no useful order.
            names.sort(null);
            for (String name : names) {
                if (wanted > 0 && take(session.zooKeeper, QUEUE + "/" + name)) {
                    wanted--;
                }
            }
            if (wanted > 0) {
                // Any change since the listing has fired the watch, our own deletes included.
                session.awaitEvent();
            }
        }
        session.zooKeeper.close();
    }

    /** Whoever deletes a message has taken it. */
    private static boolean take(ZooKeeper zooKeeper, String path)
            throws KeeperException, InterruptedException {
        try {
            byte[] data = zooKeeper.getData(path, false, null);
            do {
                try {
                    zooKeeper.delete(path, -1);
                    System.out.println("took " + (data == null ? "" : new String(data, UTF_8)));
                    return true;
                } catch (KeeperException.NotEmptyException claimed) {
                    // A Rust consumer holds it. The watch below fires if that one lets go.
                }
            } while (zooKeeper.getChildren(path, true).isEmpty());
            return false;
        } catch (KeeperException.NoNodeException takenByAnother) {
            return false;
        }
    }
}

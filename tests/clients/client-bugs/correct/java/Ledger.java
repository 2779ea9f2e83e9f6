import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException.BadVersionException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.data.Stat;

/** A list of letters in the root's data, which only the holder of a lock may add to. */
final class Ledger {
    private Ledger() {}

    /** Returns false if the holder's own node has gone, so that it must take the lock again. */
    static boolean appendOnce(CuratorFramework client, String ownNode, String letter) throws Exception {
        Stat stat = new Stat();
        String before = new String(client.getData().storingStatIn(stat).forPath("/"), UTF_8);
        if (before.contains(letter)) {
            return true;
        }
        try {
            client.transaction().forOperations(
                    client.transactionOp().check().forPath(ownNode),
                    client.transactionOp().setData().withVersion(stat.getVersion())
                            .forPath("/", (before + letter).getBytes(UTF_8)));
        } catch (NoNodeException e) {
            return false;
        } catch (BadVersionException e) {
            // The lock was held throughout, so the write in between can only be a first try whose reply was lost.
            Support.check(read(client).startsWith(before + letter), "another wrote while " + letter + " held the lock");
        }
        return true;
    }

    static void checkHasEachOnce(CuratorFramework client) throws Exception {
        String ledger = read(client);
        Support.check(ledger.equals("ab") || ledger.equals("ba"), "the ledger reads " + ledger);
    }

    private static String read(CuratorFramework client) throws Exception {
        return new String(client.getData().forPath("/"), UTF_8);
    }
}

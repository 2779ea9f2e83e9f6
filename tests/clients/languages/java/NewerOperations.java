package dev.zoolet.clients;

import static dev.zoolet.clients.Checks.bytes;
import static dev.zoolet.clients.Checks.check;
import static dev.zoolet.clients.Checks.equal;
import static dev.zoolet.clients.Checks.refused;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.util.List;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** What Java clients have learnt between 3.4 and 3.8. */
final class NewerOperations {
    private final String root = Session.freshRoot();
    // No chroot, since the client does not apply one to getEphemerals.
    private final Session session = new Session("");
    private final ZooKeeper zk = session.zk;

    private NewerOperations() throws Exception {}

    public static void main(String[] arguments) throws Exception {
        NewerOperations client = new NewerOperations();
        check(StockClient.release() + " containers, TTLs and queries", client::queries);
        check(StockClient.release() + " persistent watches", client::persistentWatches);
        client.zk.close();
    }

    private void queries() throws Exception {
        Stat stat = new Stat();
        zk.create(root + "/box", bytes("box"), OPEN_ACL_UNSAFE, CreateMode.CONTAINER, stat);
        equal(zk.exists(root + "/box", false), stat);
        zk.create(root + "/box/ttl", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_WITH_TTL, stat, 3_600_000);
        equal(zk.exists(root + "/box/ttl", false), stat);
        session.create(root + "/box/mine", CreateMode.EPHEMERAL);
        equal(List.of(root + "/box/mine"), zk.getEphemerals(root));
        equal(3, zk.getAllChildrenNumber(root));
        equal("127.0.0.1", zk.whoAmI().get(0).getUser());
        equal(new byte[0], zk.getConfig(false, stat));

        List<OpResult> reads = zk.multi(
                List.of(Op.getData(root + "/box"), Op.getData(root + "/absent"), Op.getChildren(root)));
        equal(bytes("box"), ((OpResult.GetDataResult) reads.get(0)).getData());
        equal(Code.NONODE.intValue(), ((OpResult.ErrorResult) reads.get(1)).getErr());
        equal(List.of("box"), ((OpResult.GetChildrenResult) reads.get(2)).getChildren());
    }

    private void persistentWatches() throws Exception {
        String tree = root + "/tree";
        zk.addWatch(tree, AddWatchMode.PERSISTENT_RECURSIVE);
        session.create(tree, PERSISTENT);
        session.expect(EventType.NodeCreated, tree);

        Checks.disconnect(zk.getSessionId());
        session.expect(KeeperState.Disconnected);
        session.expect(KeeperState.SyncConnected);
        session.create(tree + "/leaf", PERSISTENT);
        zk.setData(tree + "/leaf", bytes("new"), 0);
        session.expect(EventType.NodeCreated, tree + "/leaf");
        session.expect(EventType.NodeDataChanged, tree + "/leaf");

        zk.removeAllWatches(tree, WatcherType.Any, false);
        session.expect(EventType.PersistentWatchRemoved, tree);
        refused(Code.NOWATCHER, () -> zk.removeAllWatches(tree, WatcherType.Any, false));
    }
}

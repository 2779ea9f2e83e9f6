package dev.zoolet.emulation;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.ANYONE_ID_UNSAFE;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Version;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;

/** What the Java client on the class path gets from each server. It links against every release. */
final class StockClient {
    private static final String NO_SUCH_CALL = "not in this client";
    private static final byte[] DATA = {1};

    private interface Calls {
        Object make(StockClient client) throws Exception;
    }

    private final BlockingQueue<WatchedEvent> events = new LinkedBlockingQueue<>();
    private final ZooKeeper zk;
    /** A node of this client's own, and a free name below it. */
    private final String node;
    private final String child;

    private StockClient(String address) throws Exception {
        zk = new ZooKeeper(address, 30_000, events::add);
        nextEvent();
        node = zk.create("/n-", DATA, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
        child = node + "/child";
    }

    public static void main(String[] addresses) throws Exception {
        Table table = new Table(addresses);
        check(table, "nodes, multi and watches", StockClient::basics);
        check(table, "create with a Stat", c -> ok(c.zk.create(c.child, DATA, OPEN_ACL_UNSAFE, PERSISTENT, new Stat())));
        check(table, "container", c -> ok(c.zk.create(c.child, DATA, OPEN_ACL_UNSAFE, CreateMode.CONTAINER)));
        check(table, "container in a multi",
                c -> ok(c.zk.multi(List.of(Op.create(c.child, DATA, OPEN_ACL_UNSAFE, CreateMode.CONTAINER)))));
        check(table, "TTL node",
                c -> ok(c.zk.create(c.child, DATA, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_WITH_TTL, null, 60_000)));
        check(table, "removeWatches", StockClient::removeWatches);
        check(table, "getConfig", c -> ok(c.zk.getConfig(false, null)));
        check(table, "recursive watch", StockClient::recursiveWatch);
        check(table, "persistent watch after a one-shot watch", StockClient::persistentThenOneShot);
        check(table, "remove a persistent watch by its type", StockClient::removePersistentWatch);
        check(table, "multiRead", c -> ok(c.zk.multi(List.of(Op.getData(c.node)))));
        check(table, "getEphemerals", c -> ok(c.zk.getEphemerals()));
        check(table, "getAllChildrenNumber", c -> ok(c.zk.getAllChildrenNumber(c.node)));
        check(table, "whoAmI", c -> ok(c.zk.whoAmI()));
        check(table, "an event's zxid", StockClient::eventZxid);
        check(table, "exists without READ", c -> ok(c.zk.exists(c.guarded(Perms.WRITE, ANYONE_ID_UNSAFE), false)));
        check(table, "ACL for a network", c -> ok(c.guarded(Perms.ALL, new Id("ip", "127.0.0.0/8"))));
        check(table, "ACL for an IPv6 address", c -> ok(c.guarded(Perms.ALL, new Id("ip", "::1"))));
    }

    /** Each check has a session of its own, since a refused request may end the connection. */
    private static void check(Table table, String name, Calls calls) throws Exception {
        List<String> outcomes = table.outcomes(address -> {
            try {
                return calls.make(new StockClient(address));
            } catch (KeeperException refusal) {
                return refusal.code();
            } catch (NoSuchMethodError | NoSuchFieldError | NoClassDefFoundError missing) {
                return NO_SUCH_CALL;
            }
        });
        if (!outcomes.contains(NO_SUCH_CALL)) {
            Table.print("client " + Version.getFullVersion().split("-")[0] + ", " + name, outcomes);
        }
    }

    private static String ok(Object result) {
        return result == null ? "null" : "ok";
    }

    private WatchedEvent nextEvent() throws InterruptedException {
        return Objects.requireNonNull(events.poll(Table.PATIENCE_SECONDS, TimeUnit.SECONDS), "no event came");
    }

    private String guarded(int perms, Id id) throws Exception {
        return zk.create(child, DATA, new ArrayList<>(List.of(new ACL(perms, id))), PERSISTENT);
    }

    private Object basics() throws Exception {
        zk.getChildren(node, true);
        zk.multi(List.of(Op.create(child, DATA, OPEN_ACL_UNSAFE, EPHEMERAL), Op.setData(node, DATA, 0)));
        boolean isOwned = zk.exists(child, true).getEphemeralOwner() == zk.getSessionId();
        zk.delete(child, 0);
        List<EventType> seen = List.of(nextEvent().getType(), nextEvent().getType());
        return isOwned && seen.equals(List.of(EventType.NodeChildrenChanged, EventType.NodeDeleted)) ? "ok" : seen;
    }

    private Object removeWatches() throws Exception {
        zk.getData(node, true, null);
        zk.removeAllWatches(node, WatcherType.Data, false);
        return nextEvent().getType() == EventType.DataWatchRemoved ? "ok" : "not told";
    }

    private Object recursiveWatch() throws Exception {
        zk.addWatch(node, AddWatchMode.PERSISTENT_RECURSIVE);
        zk.create(child, DATA, OPEN_ACL_UNSAFE, PERSISTENT);
        return child.equals(nextEvent().getPath()) ? "ok" : "not told";
    }

    /** The last event shows that no other is on its way. */
    private Object persistentThenOneShot() throws Exception {
        zk.addWatch(node, AddWatchMode.PERSISTENT);
        zk.getData(node, true, null);
        zk.setData(node, DATA, -1);
        zk.setData(node, DATA, -1);
        zk.create(child, DATA, OPEN_ACL_UNSAFE, PERSISTENT);
        int changes = 0;
        while (nextEvent().getType() == EventType.NodeDataChanged) {
            changes++;
        }
        return changes + " of 2 events";
    }

    private Object removePersistentWatch() throws Exception {
        WatcherType type = WatcherType.Persistent;
        zk.addWatch(node, AddWatchMode.PERSISTENT);
        zk.removeAllWatches(node, type, false);
        return "ok";
    }

    private Object eventZxid() throws Exception {
        zk.getData(node, true, null);
        long written = zk.setData(node, DATA, -1).getMzxid();
        long told = nextEvent().getZxid();
        return told == written ? "ok" : told;
    }
}

package dev.zoolet.clients;

import static dev.zoolet.clients.Checks.bytes;
import static dev.zoolet.clients.Checks.check;
import static dev.zoolet.clients.Checks.equal;
import static dev.zoolet.clients.Checks.refused;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.CREATOR_ALL_ACL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Version;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** What every Java client from 3.4 on can do. */
final class StockClient {
    private final String root = Session.freshRoot();
    private final Session session = new Session(root);
    private final Session other = new Session(root);
    private final ZooKeeper zk = session.zk;

    private StockClient() throws Exception {}

    /** The release on the class path, as it names itself. */
    static String release() {
        return "ZooKeeper " + Version.getFullVersion().split("-")[0];
    }

    public static void main(String[] arguments) throws Exception {
        StockClient client = new StockClient();
        check(release() + " sessions", client::sessions);
        check(release() + " CRUD", client::crud);
        check(release() + " ACLs", client::acls);
        check(release() + " watches", client::watches);
        check(release() + " multi", client::multi);
        check(release() + " reconnect", client::reconnect);
        check(release() + " expiry", client::expiry);
        client.other.zk.close();
    }

    private void sessions() throws Exception {
        equal(Session.TIMEOUT_MS, zk.getSessionTimeout());
        Session owner = new Session(root);
        owner.create("/owned", EPHEMERAL);
        equal(owner.zk.getSessionId(), zk.exists("/owned", true).getEphemeralOwner());
        refused(Code.NOCHILDRENFOREPHEMERALS, () -> owner.create("/owned/child", PERSISTENT));
        owner.zk.close();
        session.expect(EventType.NodeDeleted, "/owned");
    }

    private void crud() throws Exception {
        equal("/crud", zk.create("/crud", null, OPEN_ACL_UNSAFE, PERSISTENT));
        equal(null, zk.getData("/crud", false, null));
        refused(Code.NODEEXISTS, () -> session.create("/crud", PERSISTENT));
        Stat written = zk.setData("/crud", bytes("one"), 0);
        equal(List.of(1, 3), List.of(written.getVersion(), written.getDataLength()));
        refused(Code.BADVERSION, () -> zk.setData("/crud", bytes("two"), 0));
        Stat read = new Stat();
        equal(bytes("one"), zk.getData("/crud", false, read));
        equal(written, read);

        equal("/crud/n-0000000000", session.create("/crud/n-", PERSISTENT_SEQUENTIAL));
        equal(List.of("n-0000000000"), zk.getChildren("/crud", false, read));
        equal(1, read.getNumChildren());
        refused(Code.NOTEMPTY, () -> zk.delete("/crud", -1));
        zk.delete("/crud/n-0000000000", 0);
        zk.delete("/crud", 1);
        equal(null, zk.exists("/crud", false));
        refused(Code.NONODE, () -> zk.getData("/crud", false, null));
    }

    private void acls() throws Exception {
        zk.addAuthInfo("digest", bytes("user:secret"));
        zk.create("/private", bytes("mine"), CREATOR_ALL_ACL, PERSISTENT);
        equal("digest", zk.getACL("/private", new Stat()).get(0).getId().getScheme());
        refused(Code.NOAUTH, () -> other.zk.getData("/private", false, null));
        equal(1, zk.setACL("/private", OPEN_ACL_UNSAFE, 0).getAversion());
        equal(bytes("mine"), other.zk.getData("/private", false, null));
    }

    private void watches() throws Exception {
        zk.exists("/watched", true);
        other.create("/watched", PERSISTENT);
        session.expect(EventType.NodeCreated, "/watched");
        zk.getData("/watched", true, null);
        zk.getChildren("/watched", true);
        other.zk.setData("/watched", bytes("new"), -1);
        other.create("/watched/child", PERSISTENT);
        session.expect(EventType.NodeDataChanged, "/watched");
        session.expect(EventType.NodeChildrenChanged, "/watched");
        zk.getData("/watched/child", true, null);
        other.zk.delete("/watched/child", -1);
        session.expect(EventType.NodeDeleted, "/watched/child");
    }

    private void multi() throws Exception {
        List<OpResult> results = zk.multi(List.of(
                Op.create("/multi", bytes("one"), OPEN_ACL_UNSAFE, PERSISTENT),
                Op.setData("/multi", bytes("two"), 0),
                Op.check("/multi", 1)));
        equal(3, results.size());
        equal(zk.exists("/multi", false), ((OpResult.SetDataResult) results.get(1)).getStat());

        KeeperException refusal = refused(Code.NONODE, () -> zk.multi(List.of(
                Op.delete("/multi", 1), Op.check("/absent", 0), Op.delete("/multi", 1))));
        equal(
                List.of(Code.OK, Code.NONODE, Code.RUNTIMEINCONSISTENCY),
                refusal.getResults().stream()
                        .map(result -> Code.get(((OpResult.ErrorResult) result).getErr()))
                        .toList());
        equal(bytes("two"), zk.getData("/multi", false, null));
    }

    private void reconnect() throws Exception {
        long id = zk.getSessionId();
        session.create("/kept", EPHEMERAL);
        session.create("/parent", PERSISTENT);
        zk.getData("/kept", true, null);
        zk.getChildren("/parent", true);
        zk.exists("/later", true);

        Checks.disconnect(id);
        other.zk.setData("/kept", bytes("meanwhile"), -1);
        session.expect(KeeperState.Disconnected);
        session.expect(KeeperState.SyncConnected);
        session.expect(EventType.NodeDataChanged, "/kept");
        equal(id, zk.getSessionId());
        equal(id, zk.exists("/kept", false).getEphemeralOwner());

        other.create("/parent/child", PERSISTENT);
        other.create("/later", PERSISTENT);
        session.expect(EventType.NodeChildrenChanged, "/parent");
        session.expect(EventType.NodeCreated, "/later");
    }

    private void expiry() throws Exception {
        session.create("/lost", EPHEMERAL);
        other.zk.exists("/lost", true);
        Checks.expire(zk.getSessionId(), zk.getSessionPasswd());
        other.expect(EventType.NodeDeleted, "/lost");
        session.awaitExpiry();
        refused(Code.SESSIONEXPIRED, () -> zk.exists("/lost", false));
    }
}

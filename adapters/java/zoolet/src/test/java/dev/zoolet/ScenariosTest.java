package dev.zoolet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.zookeeper.KeeperException.NodeExistsException;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three failures that are hard to provoke on a real server. */
class ScenariosTest extends WithClients {
    @RegisterExtension
    static final ZooletExtension ZOOLET = new ZooletExtension(ZooletServer.builder().endpoints(2));

    @Test
    void anotherTakesOverWhenTheLeadersSessionExpires(ZooletServer server) throws Exception {
        CuratorFramework client = connect(server);
        LeaderLatch first = new LeaderLatch(client, "/leader", "first");
        LeaderLatch second = new LeaderLatch(connect(server), "/leader", "second");
        first.start();
        first.await();
        Change joined = new Change();
        client.getChildren().usingWatcher(joined).forPath("/leader");
        second.start();
        joined.get();
        assertFalse(second.hasLeadership());

        server.expire(sessionOf(client));

        second.await();
        assertEquals("second", second.getLeader().getId());
    }

    @Test
    void aCreateCommitsButItsReplyIsLost(ZooletServer server) throws Exception {
        CuratorFramework client = connect(server);
        server.addFault(Fault.dropReply().op("create").path("/job").times(1));

        // Curator tries again, and runs into the node that its first try made.
        assertThrows(NodeExistsException.class, () -> client.create().forPath("/job"));
    }

    @Test
    void aClientFailsOverAndKeepsItsSessionAndWatches(ZooletServer server) throws Exception {
        CuratorFramework client = connect(server);
        Change change = new Change();
        client.checkExists().usingWatcher(change).forPath("/flag");
        Session before = server.sessions().get(0);

        server.stopEndpoint(before.endpoint().orElseThrow());

        client.create().forPath("/flag");
        assertEquals(EventType.NodeCreated, change.get());
        assertEquals(before.id(), sessionOf(client));
        assertNotEquals(before.endpoint(), server.sessions().get(0).endpoint());
    }
}

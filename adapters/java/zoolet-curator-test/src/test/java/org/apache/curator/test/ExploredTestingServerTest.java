package org.apache.curator.test;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zoolet.Explore;
import java.util.Collections;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;

/** Each replays a harmless plan, which passes only if a client creates /job on a server of the explorer's. */
class ExploredTestingServerTest {
    private static final String TWO_RUNS = "--replay=../zoolet/src/test/resources/late-create.plan.json";

    @Explore(TWO_RUNS)
    void aTestingClusterIsTheExplorersAndHasThePortsOfItsSpecs() throws Exception {
        try (TestingCluster cluster = new TestingCluster(3)) {
            String promised = cluster.getConnectString();
            cluster.start();
            assertEquals(promised, cluster.zoolet().connectString());
            InstanceSpec last = cluster.getServers().get(2).getInstanceSpec();
            ZooKeeper client = new ZooKeeper("127.0.0.1:" + last.getPort(), 30_000, event -> {});
            try {
                client.create("/job", null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
                assertEquals(last, cluster.findConnectionInstance(client));
            } finally {
                client.close();
            }
        }
    }

    @Explore(TWO_RUNS)
    void aTestingServerIsTheExplorersAndKeepsItsDataAcrossARestart() throws Exception {
        try (TestingServer server = new TestingServer()) {
            server.zoolet().createNode("/kept", new byte[0]);
            server.restart();
            ZooKeeper client = new ZooKeeper(server.getConnectString(), 30_000, event -> {});
            try {
                client.create("/job", null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
                assertEquals(Collections.emptyList(), client.getChildren("/kept", false));
            } finally {
                client.close();
            }
        }
    }
}

package org.apache.curator.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zoolet.Member;
import dev.zoolet.Member.Role;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Written for every Curator from 2.12 on, since adapters/java/matrix runs it with several. */
class TestingClusterTest {
    @Test
    void aClientKeepsItsSessionWhenItsServerIsKilled() throws Exception {
        try (TestingCluster cluster = started(new TestingCluster(3)); CuratorFramework client = connect(cluster)) {
            client.create().withMode(CreateMode.EPHEMERAL).forPath("/mine");
            ZooKeeper session = client.getZookeeperClient().getZooKeeper();
            InstanceSpec first = cluster.findConnectionInstance(session);

            assertTrue(cluster.killServer(first));

            assertEquals(session.getSessionId(), client.checkExists().forPath("/mine").getEphemeralOwner());
            assertNotEquals(first, cluster.findConnectionInstance(session));
            assertTrue(roles(cluster).contains(Role.STOPPED));
            assertTrue(cluster.restartServer(first));
            assertFalse(roles(cluster).contains(Role.STOPPED));
        }
    }

    @Test
    void serversStartAndStopOneByOne() throws Exception {
        try (TestingCluster cluster = new TestingCluster(3)) {
            List<TestingZooKeeperServer> servers = cluster.getServers();
            servers.get(0).start();
            assertEquals(Arrays.asList(Role.LOOKING, Role.STOPPED, Role.STOPPED), roles(cluster));
            servers.get(1).start();
            assertEquals(Arrays.asList(Role.FOLLOWER, Role.LEADER, Role.STOPPED), roles(cluster));
            servers.get(0).kill();
            servers.get(1).close();
            assertThrows(IllegalStateException.class, cluster::zoolet);
            assertThrows(IllegalStateException.class, servers.get(1)::restart);
        }
    }

    @Test
    void aNewClusterOfTheSameSpecsHasTheDataUntilItIsClosed() throws Exception {
        TestingCluster first = started(new TestingCluster(3));
        first.zoolet().createNode("/kept", new byte[0]);
        first.stop();
        try (TestingCluster second = started(new TestingCluster(first.getInstances()));
                CuratorFramework client = connect(second)) {
            assertNotNull(client.checkExists().forPath("/kept"));
        }
        first.getInstances().forEach(spec -> assertFalse(spec.getDataDirectory().exists()));
    }

    @Test
    void aClusterOfOneIsAStandaloneServer() throws Exception {
        try (TestingCluster cluster = started(new TestingCluster(1))) {
            assertEquals(Arrays.asList(Role.STANDALONE), roles(cluster));
        }
    }

    @Test
    void eachServerKeepsTheIdAndThePortsOfItsSpec() throws Exception {
        InstanceSpec five = spec(5);
        try (TestingCluster cluster = started(new TestingCluster(spec(30), five, spec(12)));
                CuratorFramework client = connect(cluster)) {
            String config = new String(client.getData().forPath("/zookeeper/config"), UTF_8);
            for (InstanceSpec spec : cluster.getInstances()) {
                String line = String.format("server.%d=127.0.0.1:%d:%d:participant;127.0.0.1:%d",
                        spec.getServerId(), spec.getQuorumPort(), spec.getElectionPort(), spec.getPort());
                assertTrue(config.contains(line), config);
            }

            cluster.killServer(five);

            assertEquals(Arrays.asList(5, 12, 30), ids(cluster));
            assertEquals(Arrays.asList(Role.STOPPED, Role.FOLLOWER, Role.LEADER), roles(cluster));
            assertEquals("127.0.0.1:" + five.getPort(), cluster.zoolet().members().get(0).address());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {7, 256})
    void idsThatClashOrAreTooLargeAreReplaced(int id) throws Exception {
        try (TestingCluster cluster = started(new TestingCluster(spec(7), spec(8), spec(id)))) {
            assertEquals(Arrays.asList(1, 2, 3), ids(cluster));
        }
    }

    @Test
    void theDataOutlastsTheClusterIfAnySpecKeepsItsDirectory(@TempDir File directory) throws Exception {
        InstanceSpec kept = new InstanceSpec(directory, -1, -1, -1, false, 2);
        try (TestingCluster cluster = started(new TestingCluster(spec(1), kept, spec(3)))) {
            cluster.zoolet().createNode("/kept", new byte[0]);
        }
        try (TestingServer server = new TestingServer(kept, true)) {
            assertEquals(Arrays.asList("/kept"), server.zoolet().search("/kept").paths());
        }
    }

    @Test
    void readOnlyModeComesWithLocalSessions() throws Exception {
        System.setProperty("readonlymode.enabled", "true");
        try (TestingCluster cluster = started(new TestingCluster(3))) {
            long before = cluster.zoolet().stats().zxid();
            try (CuratorFramework client = connect(cluster)) {
                assertEquals(before, cluster.zoolet().stats().zxid());
                assertEquals("/mine", client.create().withMode(CreateMode.EPHEMERAL).forPath("/mine"));
            }
        } finally {
            System.clearProperty("readonlymode.enabled");
        }
    }

    private static InstanceSpec spec(int serverId) {
        return new InstanceSpec(null, -1, -1, -1, true, serverId);
    }

    private static List<Integer> ids(TestingCluster cluster) {
        return cluster.zoolet().members().stream().map(Member::id).collect(toList());
    }

    private static TestingCluster started(TestingCluster cluster) throws Exception {
        cluster.start();
        return cluster;
    }

    private static List<Role> roles(TestingCluster cluster) {
        return cluster.zoolet().members().stream().map(Member::role).collect(toList());
    }

    private static CuratorFramework connect(TestingCluster cluster) throws InterruptedException {
        CuratorFramework client = CuratorFrameworkFactory.newClient(cluster.getConnectString(), new RetryForever(10));
        client.start();
        client.blockUntilConnected();
        return client;
    }
}

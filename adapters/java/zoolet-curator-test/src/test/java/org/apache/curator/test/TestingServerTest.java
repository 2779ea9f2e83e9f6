package org.apache.curator.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TestingServerTest {
    @Test
    void hasEveryConstructorAndMethodOfCuratorsClass() throws Exception {
        URL curatorsJar = InstanceSpec.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {curatorsJar}, null)) {
            Class<?> curators = loader.loadClass(TestingServer.class.getName());
            assertNotSame(TestingServer.class, curators);
            Set<String> missing = signatures(curators);
            missing.removeAll(signatures(TestingServer.class));
            assertEquals(Set.of(), missing);
        }
    }

    @Test
    void aRestartKeepsThePortTheDataAndTheSession() throws Exception {
        try (TestingServer server = new TestingServer(); CuratorFramework client = connect(server)) {
            client.create().withMode(CreateMode.EPHEMERAL).forPath("/mine");
            long session = client.getZookeeperClient().getZooKeeper().getSessionId();
            String address = server.getConnectString();

            server.stop();
            assertThrows(IllegalStateException.class, server::zoolet);
            server.restart();

            assertEquals(address, server.getConnectString());
            assertEquals(session, client.checkExists().forPath("/mine").getEphemeralOwner());
        }
    }

    @Test
    void startsLaterIfAskedAndDeletesItsDirectoryOnClose() throws Exception {
        TestingServer server = new TestingServer(false);
        assertThrows(IllegalStateException.class, server::getPort);
        server.start();
        assertTrue(new File(server.getTempDirectory(), "version-2").isDirectory());
        server.close();
        assertFalse(server.getTempDirectory().exists());
        assertThrows(IllegalStateException.class, server::restart);
    }

    @Test
    void aPortInUseFailsAsInCurator(@TempDir File directory) throws Exception {
        try (TestingServer server = new TestingServer()) {
            assertThrows(FailedServerStartException.class, () -> new TestingServer(server.getPort(), directory));
        }
    }

    @Test
    void followsAnInstanceSpec(@TempDir File directory) throws Exception {
        InstanceSpec spec = new InstanceSpec(directory, 0, 0, 0, false, 1, -1, -1, Map.of("maxSessionTimeout", 12_345));
        try (TestingServer server = new TestingServer(spec, true); CuratorFramework client = connect(server)) {
            assertEquals(12_345, client.getZookeeperClient().getZooKeeper().getSessionTimeout());
        }
        assertTrue(new File(directory, "version-2").isDirectory());
    }

    @Test
    void takesOnTheJvmsPropertiesAtEachStart() throws Exception {
        try (TestingServer server = new TestingServer(); CuratorFramework client = connect(server)) {
            var create = client.create().withTtl(1).withMode(CreateMode.PERSISTENT_WITH_TTL);
            assertThrows(KeeperException.UnimplementedException.class, () -> create.forPath("/brief"));

            System.setProperty("zookeeper.extendedTypesEnabled", "true");
            server.restart();
            create.forPath("/brief");
            server.zoolet().advanceClock(Duration.ofHours(1));
            assertNull(client.checkExists().forPath("/brief"));
        } finally {
            System.clearProperty("zookeeper.extendedTypesEnabled");
        }
    }

    @Test
    void forwardsEachFamilyOfProperties(@TempDir File directory) {
        for (String name : Set.of(
                "zookeeper.snapCount", "znode.container.checkIntervalMs", "jute.maxbuffer", "readonlymode.enabled")) {
            System.setProperty(name, "nonsense");
            try {
                Exception refusal = assertThrows(FailedServerStartException.class, () -> new TestingServer(0, directory));
                assertTrue(refusal.getMessage().contains(name), refusal.getMessage());
            } finally {
                System.clearProperty(name);
            }
        }
    }

    private static CuratorFramework connect(TestingServer server) throws InterruptedException {
        CuratorFramework client = CuratorFrameworkFactory.newClient(server.getConnectString(), new RetryForever(10));
        client.start();
        client.blockUntilConnected();
        return client;
    }

    private static Set<String> signatures(Class<?> type) {
        Stream<Object> members = Stream.concat(Stream.of(type.getConstructors()), Stream.of(type.getMethods()));
        return new TreeSet<>(members.map(member -> member.toString().replace("synchronized ", "")).toList());
    }
}

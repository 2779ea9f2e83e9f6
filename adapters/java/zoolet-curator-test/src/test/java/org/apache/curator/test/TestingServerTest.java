package org.apache.curator.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.URL;
import java.util.Collections;
import java.util.Map;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.Ids;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Written for every Curator from 2.12 on, since adapters/java/matrix runs it with several. */
class TestingServerTest {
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
        String promised = server.getConnectString();
        server.start();
        assertEquals(promised, server.zoolet().connectString());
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
        Map<String, Object> custom = Collections.singletonMap("maxSessionTimeout", 12_345);
        InstanceSpec spec = new InstanceSpec(directory, 0, 0, 0, false, 1, -1, -1, custom);
        try (TestingServer server = new TestingServer(spec, true); CuratorFramework client = connect(server)) {
            assertEquals(12_345, client.getZookeeperClient().getZooKeeper().getSessionTimeout());
        }
        assertTrue(new File(directory, "version-2").isDirectory());
    }

    @Test
    void takesOnTheJvmsPropertiesAtEachStart() throws Exception {
        try (TestingServer server = new TestingServer(); CuratorFramework client = connect(server)) {
            client.create().withACL(Ids.READ_ACL_UNSAFE).forPath("/locked");
            assertThrows(KeeperException.NoAuthException.class, () -> client.setData().forPath("/locked"));

            System.setProperty("zookeeper.skipACL", "yes");
            server.restart();
            assertEquals(1, client.setData().forPath("/locked").getVersion());
        } finally {
            System.clearProperty("zookeeper.skipACL");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "zookeeper.ssl.client.enable, false",
        "zookeeper.sasl.client, false",
        "zookeeper.clientCnxnSocket, org.apache.zookeeper.ClientCnxnSocketNetty",
        "zookeeper.ssl.trustStore.location, /no/such/file",
        "zookeeper.ssl.keyStore.type, BCFKS",
        "zookeeper.server.principal, zookeeper/host@REALM",
        "zookeeper.request.timeout, 5000",
        "zookeeper.version, ${unresolved}",
        "zookeeper.snapCount, ''",
    })
    void aClientsPropertyDoesNotStopTheServer(String name, String value) throws Exception {
        System.setProperty(name, value);
        try (TestingServer server = new TestingServer()) {
            assertEquals(0, server.zoolet().sessions().size());
        } finally {
            System.clearProperty(name);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1", "localhost"})
    void listensOnAllInterfaces(String host) throws Exception {
        try (TestingServer server = new TestingServer(); Socket socket = new Socket(host, server.getPort())) {
            socket.getOutputStream().write("srvr".getBytes(UTF_8));
            assertEquals('Z', socket.getInputStream().read());
            assertTrue(server.zoolet().endpoints().get(0).address().startsWith("[::]:"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/api/sessions", "/commands/dump", "/metrics"})
    void itsRoutesNeedTheGeneratedToken(String path) throws Exception {
        try (TestingServer server = new TestingServer()) {
            URL route = URI.create("http://" + server.getConnectString() + path).toURL();
            assertEquals(401, ((HttpURLConnection) route.openConnection(Proxy.NO_PROXY)).getResponseCode());
            assertTrue(server.zoolet().controlToken().isPresent());
            assertEquals(0, server.zoolet().sessions().size());
        }
    }

    private static CuratorFramework connect(TestingServer server) throws InterruptedException {
        CuratorFramework client = CuratorFrameworkFactory.newClient(server.getConnectString(), new RetryForever(10));
        client.start();
        client.blockUntilConnected();
        return client;
    }
}

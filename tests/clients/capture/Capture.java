package dev.zoolet.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Version;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Makes the Java client send each of its opcodes to an embedded Apache server, and records both. */
final class Capture {
    private static final String JAAS = """
            Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_user="secret"; };
            Client { org.apache.zookeeper.server.auth.DigestLoginModule required username="user" password="secret"; };
            """;

    private interface Action {
        void run() throws Exception;
    }

    private final BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
    private final Watcher watcher = event -> {
        if (event.getType() == Watcher.Event.EventType.None) {
            states.add(event.getState());
        }
    };
    private final Recorder recorder;
    private ZooKeeperAdmin zk;

    private Capture(Recorder recorder) {
        this.recorder = recorder;
    }

    /** Takes a scratch directory and the file to write. */
    public static void main(String[] arguments) {
        try {
            Recorder recorder = new Recorder(startApache(new File(arguments[0])));
            recorder.line("# The Java client and the server of Apache ZooKeeper " + Version.getVersion() + ".");
            recorder.line("# Written by tests/clients/capture/run. Each step has a [name], the frames that the");
            recorder.line("# client (>) and the server (<) sent, and perhaps what the client made of them (=).");
            Capture capture = new Capture(recorder);
            capture.step("connect", () -> capture.connect(false));
            capture.writes();
            capture.reads();
            capture.multis();
            capture.watches();
            capture.sessions();
            Files.writeString(Path.of(arguments[1]), recorder.text());
            System.exit(0);
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static int startApache(File home) throws Exception {
        Path jaas = Files.writeString(home.toPath().resolve("jaas.conf"), JAAS);
        System.setProperty("java.security.auth.login.config", jaas.toString());
        System.setProperty("zookeeper.authProvider.1", "org.apache.zookeeper.server.auth.SASLAuthenticationProvider");
        System.setProperty("zookeeper.fips-mode", "false");
        System.setProperty("zookeeper.extendedTypesEnabled", "true");
        ServerCnxnFactory factory =
                ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        factory.startup(new ZooKeeperServer(home, home, 2000));
        return factory.getLocalPort();
    }

    private void step(String name, Action action) throws Exception {
        recorder.line("\n[" + name + "]");
        try {
            action.run();
        } catch (KeeperException refusal) {
            recorder.line("= " + refusal.code());
        }
    }

    private void connect(boolean sasl) throws Exception {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, String.valueOf(sasl));
        zk = new ZooKeeperAdmin(recorder.address(), 30_000, watcher, config);
        await(sasl ? KeeperState.SaslAuthenticated : KeeperState.SyncConnected);
    }

    private void await(KeeperState wanted) throws InterruptedException {
        KeeperState state;
        do {
            state = states.poll(60, TimeUnit.SECONDS);
            if (state == null) {
                throw new IllegalStateException("the client never became " + wanted);
            }
        } while (state != wanted);
    }

    private void writes() throws Exception {
        Stat stat = new Stat();
        byte[] none = new byte[0];
        step("create", () -> zk.create("/a", "one".getBytes(UTF_8), OPEN_ACL_UNSAFE, CreateMode.PERSISTENT));
        step("create2", () -> zk.create("/a/\u00e9-", null, OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL, stat));
        step("createContainer", () -> zk.create("/box", none, OPEN_ACL_UNSAFE, CreateMode.CONTAINER, stat));
        step("createTTL", () -> zk.create("/ttl", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_WITH_TTL, stat, 90_000));
        step("setData", () -> zk.setData("/a", "seven b".getBytes(UTF_8), 0));
        step("setACL", () -> zk.setACL("/box", Arrays.asList(new ACL(Perms.READ, new Id("ip", "127.0.0.1"))), 0));
        step("delete", () -> zk.delete("/absent", 3));
        step("reconfig", () -> zk.reconfigure(null, "2", "", 5, stat));
        // These leave no two of the Stat's counters and zxids equal, so that a swap of fields shows.
        step("more writes", () -> {
            zk.create("/a/b", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
            zk.create("/a/c", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
            zk.delete("/a/c", -1);
        });
    }

    private void reads() throws Exception {
        step("exists", () -> {
            Stat stat = zk.exists("/a", false);
            recorder.line(String.format(
                    "= czxid=%d mzxid=%d ctime=%d mtime=%d version=%d cversion=%d aversion=%d"
                            + " ephemeralOwner=%d dataLength=%d numChildren=%d pzxid=%d",
                    stat.getCzxid(), stat.getMzxid(), stat.getCtime(), stat.getMtime(), stat.getVersion(),
                    stat.getCversion(), stat.getAversion(), stat.getEphemeralOwner(), stat.getDataLength(),
                    stat.getNumChildren(), stat.getPzxid()));
        });
        step("getData", () -> zk.getData("/a", true, null));
        step("getData of null", () -> zk.getData("/ttl", false, null));
        step("getData of empty", () -> zk.getData("/box", false, null));
        step("getACL", () -> zk.getACL("/a", new Stat()));
        step("getChildren", () -> zk.getChildren("/box", true));
        step("getChildren2", () -> zk.getChildren("/a", false, new Stat()));
        step("sync", () -> zk.sync("/a"));
        step("getEphemerals", () -> zk.getEphemerals("/a"));
        step("getAllChildrenNumber", () -> zk.getAllChildrenNumber("/a"));
        step("whoAmI", () -> zk.whoAmI());
    }

    private void multis() throws Exception {
        step("multi", () -> zk.multi(List.of(
                Op.create("/m", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT),
                Op.check("/m", 0),
                Op.delete("/m", -1))));
        step("multi with Stats", () -> zk.multi(List.of(
                Op.create("/m", null, OPEN_ACL_UNSAFE, CreateMode.CONTAINER),
                Op.create("/m/ttl", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_WITH_TTL, 90_000),
                Op.setData("/m", new byte[1], 0))));
        step("failed multi", () -> zk.multi(List.of(Op.check("/a", 1), Op.check("/a", 9), Op.delete("/a", 1))));
        step("multiRead", () -> zk.multi(List.of(Op.getData("/a"), Op.getChildren("/box"), Op.getData("/absent"))));
    }

    private void watches() throws Exception {
        step("exists of nothing", () -> zk.exists("/absent", true));
        step("setWatches", this::reconnect);
        step("addWatch", () -> zk.addWatch("/ttl", AddWatchMode.PERSISTENT));
        step("addWatch recursive", () -> zk.addWatch("/m", AddWatchMode.PERSISTENT_RECURSIVE));
        step("setWatches2", this::reconnect);
        step("event", () -> zk.delete("/m/ttl", -1));
        step("checkWatches", () -> zk.removeWatches("/a", watcher, WatcherType.Data, false));
        step("removeWatches", () -> zk.removeAllWatches("/box", WatcherType.Children, false));
    }

    private void reconnect() throws Exception {
        recorder.disconnect();
        await(KeeperState.SyncConnected);
        flush();
    }

    /** Waits for the replies to requests that the client sent by itself. */
    private void flush() throws Exception {
        zk.sync("/");
    }

    private void sessions() throws Exception {
        step("auth", () -> {
            zk.addAuthInfo("digest", "user:secret".getBytes(UTF_8));
            flush();
        });
        step("ping", () -> {
            recorder.pings.drainPermits();
            recorder.pings.acquire();
        });
        step("closeSession", () -> zk.close());
        step("sasl", () -> {
            connect(true);
            zk.close();
        });
    }
}

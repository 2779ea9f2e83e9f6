package dev.zoolet.clients;

import static dev.zoolet.clients.Checks.PATIENCE_SECONDS;
import static dev.zoolet.clients.Checks.bytes;
import static dev.zoolet.clients.Checks.check;
import static dev.zoolet.clients.Checks.equal;
import static dev.zoolet.clients.Checks.next;
import static dev.zoolet.clients.Checks.refused;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.barriers.DistributedDoubleBarrier;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.queue.DistributedQueue;
import org.apache.curator.framework.recipes.queue.QueueBuilder;
import org.apache.curator.framework.recipes.queue.QueueConsumer;
import org.apache.curator.framework.recipes.queue.QueueSerializer;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException.Code;

/** Curator's framework and recipes, with three clients taking part. */
final class CuratorRecipes {
    private interface Part {
        void play(CuratorFramework client) throws Exception;
    }

    private final String root = Session.freshRoot();
    private final CuratorFramework first = connect();
    private final CuratorFramework second = connect();
    private final List<CuratorFramework> clients = List.of(first, second, connect());

    private CuratorRecipes() throws Exception {}

    public static void main(String[] arguments) throws Exception {
        CuratorRecipes recipes = new CuratorRecipes();
        String release = "Curator " + CuratorFramework.class.getPackage().getImplementationVersion();
        check(release + " CRUD and transactions", recipes::transactions);
        check(release + " InterProcessMutex", recipes::mutex);
        check(release + " LeaderLatch", recipes::leaderLatch);
        check(release + " CuratorCache and a lock across a reconnect", recipes::cacheAcrossReconnect);
        check(release + " DistributedQueue", recipes::queue);
        check(release + " DistributedDoubleBarrier", recipes::doubleBarrier);
        recipes.clients.forEach(CuratorFramework::close);
    }

    private CuratorFramework connect() throws InterruptedException {
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(Checks.ADDRESS)
                .namespace(root.substring(1))
                .retryPolicy(new RetryNTimes(10, 200))
                .build();
        client.start();
        equal(true, client.blockUntilConnected(PATIENCE_SECONDS, SECONDS));
        return client;
    }

    private void together(Part part) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Callable<Void>> parts = clients.stream().<Callable<Void>>map(client -> () -> {
            part.play(client);
            return null;
        }).toList();
        for (Future<Void> outcome : threads.invokeAll(parts, PATIENCE_SECONDS, SECONDS)) {
            outcome.get();
        }
        threads.shutdown();
    }

    private void transactions() throws Exception {
        first.create().creatingParentContainersIfNeeded().forPath("/a/b/c", bytes("one"));
        first.transaction().forOperations(
                first.transactionOp().setData().withVersion(0).forPath("/a/b/c", bytes("two")),
                first.transactionOp().create().forPath("/a/d"));
        refused(Code.BADVERSION, () -> first.transaction().forOperations(
                first.transactionOp().delete().forPath("/a/b/c"),
                first.transactionOp().check().withVersion(7).forPath("/a/d")));
        equal(bytes("two"), second.getData().forPath("/a/b/c"));
        first.delete().deletingChildrenIfNeeded().forPath("/a");
        equal(null, second.checkExists().forPath("/a"));
    }

    /** Without the lock, some of these unversioned increments would be lost. */
    private void mutex() throws Exception {
        int turns = 20;
        first.create().forPath("/counter", new byte[1]);
        together(client -> {
            InterProcessMutex lock = new InterProcessMutex(client, "/lock");
            for (int turn = 0; turn < turns; turn++) {
                lock.acquire();
                byte[] count = client.getData().forPath("/counter");
                count[0]++;
                client.setData().forPath("/counter", count);
                lock.release();
            }
        });
        equal(turns * clients.size(), (int) first.getData().forPath("/counter")[0]);
    }

    private void leaderLatch() throws Exception {
        CuratorFramework leaving = connect();
        LeaderLatch leader = new LeaderLatch(leaving, "/leader", "leader");
        leader.start();
        equal(true, leader.await(PATIENCE_SECONDS, SECONDS));
        try (LeaderLatch heir = new LeaderLatch(second, "/leader", "heir")) {
            heir.start();
            equal("leader", heir.getLeader().getId());
            equal(false, heir.hasLeadership());
            leaving.close();
            equal(true, heir.await(PATIENCE_SECONDS, SECONDS));
            equal("heir", heir.getLeader().getId());
        }
    }

    private void cacheAcrossReconnect() throws Exception {
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        BlockingQueue<ConnectionState> states = new LinkedBlockingQueue<>();
        InterProcessMutex held = new InterProcessMutex(first, "/held");
        held.acquire();
        second.create().forPath("/cache");
        try (CuratorCache cache = CuratorCache.build(first, "/cache")) {
            cache.listenable().addListener(CuratorCacheListener.builder()
                    .forCreates(node -> seen.add("created " + node.getPath()))
                    .forChanges((before, node) -> seen.add("changed " + node.getPath()))
                    .forDeletes(node -> seen.add("deleted " + node.getPath()))
                    .forInitialized(() -> seen.add("initialized"))
                    .build());
            cache.start();
            equal("created /cache", next(seen));
            equal("initialized", next(seen));
            second.create().forPath("/cache/node", bytes("one"));
            equal("created /cache/node", next(seen));

            first.getConnectionStateListenable().addListener((client, state) -> states.add(state));
            long session = first.getZookeeperClient().getZooKeeper().getSessionId();
            Checks.disconnect(session);
            equal(ConnectionState.SUSPENDED, next(states));
            equal(ConnectionState.RECONNECTED, next(states));
            equal(session, first.getZookeeperClient().getZooKeeper().getSessionId());
            equal(false, new InterProcessMutex(second, "/held").acquire(0, SECONDS));
            held.release();

            second.setData().forPath("/cache/node", bytes("two"));
            equal("changed /cache/node", next(seen));
            equal(bytes("two"), cache.get("/cache/node").orElseThrow().getData());
            second.delete().forPath("/cache/node");
            equal("deleted /cache/node", next(seen));
        }
    }

    private void queue() throws Exception {
        int messages = 50;
        Inbox inbox = new Inbox();
        try (DistributedQueue<String> producer = QueueBuilder.builder(first, null, inbox, "/queue").buildQueue();
                DistributedQueue<String> consumer = QueueBuilder.builder(second, inbox, inbox, "/queue").buildQueue()) {
            producer.start();
            consumer.start();
            for (int message = 0; message < messages; message++) {
                producer.put("message " + message);
            }
            for (int message = 0; message < messages; message++) {
                equal("message " + message, next(inbox.received));
            }
        }
        equal(List.of(), first.getChildren().forPath("/queue"));
    }

    private void doubleBarrier() throws Exception {
        AtomicInteger arrived = new AtomicInteger();
        AtomicInteger finished = new AtomicInteger();
        together(client -> {
            DistributedDoubleBarrier barrier = new DistributedDoubleBarrier(client, "/barrier", clients.size());
            arrived.incrementAndGet();
            barrier.enter();
            equal(clients.size(), arrived.get());
            finished.incrementAndGet();
            barrier.leave();
            equal(clients.size(), finished.get());
        });
    }

    private static final class Inbox implements QueueConsumer<String>, QueueSerializer<String> {
        final BlockingQueue<String> received = new LinkedBlockingQueue<>();

        @Override
        public void consumeMessage(String message) {
            received.add(message);
        }

        @Override
        public void stateChanged(CuratorFramework client, ConnectionState state) {}

        @Override
        public byte[] serialize(String message) {
            return bytes(message);
        }

        @Override
        public String deserialize(byte[] data) {
            return new String(data, StandardCharsets.UTF_8);
        }
    }
}

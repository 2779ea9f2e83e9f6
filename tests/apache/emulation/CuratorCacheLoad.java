package dev.zoolet.emulation;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;

/** Without addWatch, a CuratorCache never loads, and loses its connection each time that it tries. */
final class CuratorCacheLoad {
    private static final int TRIES = 3;

    private CuratorCacheLoad() {}

    public static void main(String[] addresses) throws Exception {
        new Table(addresses).row("Curator 5.6, CuratorCache", CuratorCacheLoad::load);
        System.exit(0);
    }

    private static String load(String address) throws Exception {
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, new RetryOneTime(100));
        client.start();
        client.blockUntilConnected();
        // Curator's own create needs 3.5.
        for (String path : new String[] {"/cached", "/cached/child"}) {
            client.getZookeeperClient().getZooKeeper().create(path, null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
        }

        CompletableFuture<String> outcome = new CompletableFuture<>();
        CuratorCache cache = CuratorCache.build(client, "/cached");
        AtomicInteger losses = new AtomicInteger();
        client.getConnectionStateListenable().addListener((source, state) -> {
            if (state == ConnectionState.SUSPENDED && losses.incrementAndGet() == TRIES) {
                outcome.complete(cache.size() + " nodes after " + TRIES + " lost connections");
            }
        });
        Runnable loaded = () -> outcome.complete("loads " + cache.size() + " nodes");
        cache.listenable().addListener(CuratorCacheListener.builder().forInitialized(loaded).build());
        cache.start();
        return outcome.get(Table.PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
}

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.CuratorCache;

/** A CuratorCache follows a writer. It never goes back to an older value, and ends up with the writer's last tree. */
final class CachedTree {
    private CachedTree() {}

    public static void main(String[] args) throws Exception {
        CuratorFramework writer = Support.connect();
        put(writer, "/config", "");
        put(writer, "/config/old", "1");
        try (CuratorCache cache = CuratorCache.build(Support.connect(), "/config")) {
            BlockingQueue<Boolean> changesInOrder = new LinkedBlockingQueue<>();
            cache.listenable().addListener((type, before, after) -> changesInOrder.add(
                    before == null || after == null || after.getStat().getMzxid() >= before.getStat().getMzxid()));
            cache.start();
            await(cache, changesInOrder, Map.of("/config", "", "/config/old", "1"));

            put(writer, "/config/new", "1");
            put(writer, "/config/new", "2");
            writer.delete().idempotent().forPath("/config/old");
            await(cache, changesInOrder, Map.of("/config", "", "/config/new", "2"));
        }
    }

    private static void put(CuratorFramework writer, String path, String value) throws Exception {
        writer.create().orSetData().forPath(path, value.getBytes(UTF_8));
    }

    private static void await(CuratorCache cache, BlockingQueue<Boolean> changesInOrder, Map<String, String> tree)
            throws InterruptedException {
        while (!changesInOrder.isEmpty() || !contents(cache).equals(tree)) {
            Support.check(changesInOrder.take(), "the cache went back to an older value");
        }
    }

    private static Map<String, String> contents(CuratorCache cache) {
        return cache.stream().collect(Collectors.toMap(ChildData::getPath, node -> new String(node.getData(), UTF_8)));
    }
}

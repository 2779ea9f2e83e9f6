import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/**
 * A leader acts without asking for a third of its session timeout, from just before the request that showed it to
 * own the node. No session expires that soon, so the leases of two leaders never overlap.
 */
final class Lease {
    private static final String PATH = "/leader";

    private static Lease holder;
    private static long heldUntil;

    private final CuratorFramework client = Support.connect();
    private final CountDownLatch hasTried = new CountDownLatch(1);

    private Lease() throws InterruptedException {}

    public static void main(String[] args) throws Exception {
        Lease first = new Lease();
        Lease second = new Lease();
        first.acquire();
        Thread other = Support.spawn(() -> {
            second.acquire();
            second.resign();
            return null;
        });
        second.hasTried.await();
        first.acquire();
        first.resign();
        other.join();
    }

    private static synchronized void noteLease(Lease leader, long until) {
        // One that was granted late may have run out already.
        long now = System.nanoTime();
        if (until - now > 0) {
            Support.check(holder == null || holder == leader || heldUntil - now <= 0, "two leaders hold a lease");
            holder = leader;
            heldUntil = until;
        }
    }

    private static synchronized void noteEnd(Lease leader) {
        if (holder == leader) {
            holder = null;
        }
    }

    /** Takes or renews the lease. */
    private void acquire() throws Exception {
        onOneSession(session -> {
            CountDownLatch changed = new CountDownLatch(1);
            long asked = System.nanoTime();
            Stat stat = session.exists(PATH, event -> changed.countDown());
            if (stat == null) {
                session.create(PATH, null, Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
                return false;
            }
            hasTried.countDown();
            if (stat.getEphemeralOwner() != session.getSessionId()) {
                changed.await();
                return false;
            }
            noteLease(this, asked + TimeUnit.MILLISECONDS.toNanos(session.getSessionTimeout() / 3));
            return true;
        });
    }

    private void resign() throws Exception {
        noteEnd(this);
        onOneSession(session -> {
            Stat stat = session.exists(PATH, false);
            if (stat != null && stat.getEphemeralOwner() == session.getSessionId()) {
                session.delete(PATH, -1);
            }
            return true;
        });
    }

    private interface Attempt {
        boolean succeeds(ZooKeeper session) throws KeeperException, InterruptedException;
    }

    /** Curator's own retries could carry an attempt over to a new session, which proves nothing about the old one. */
    private void onOneSession(Attempt attempt) throws Exception {
        boolean hasSucceeded = false;
        while (!hasSucceeded) {
            client.blockUntilConnected();
            try {
                hasSucceeded = attempt.succeeds(client.getZookeeperClient().getZooKeeper());
            } catch (KeeperException.ConnectionLossException
                    | KeeperException.SessionExpiredException
                    | KeeperException.NodeExistsException e) {
                // The next attempt looks at what became of this one.
            }
        }
    }
}

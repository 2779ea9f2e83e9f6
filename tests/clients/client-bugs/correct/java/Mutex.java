import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;

/** Two clients write under an InterProcessMutex. Neither is overtaken while it holds it, and no write is lost. */
final class Mutex extends InterProcessMutex {
    private final CuratorFramework client;

    private Mutex(CuratorFramework client) {
        super(client, "/lock");
        this.client = client;
    }

    public static void main(String[] args) throws Exception {
        Mutex first = new Mutex(Support.connect());
        Mutex second = new Mutex(Support.connect());
        first.acquire();
        Thread other = Support.spawn(() -> {
            second.acquire();
            second.appendAndRelease("b");
            return null;
        });
        first.appendAndRelease("a");
        other.join();
        Ledger.checkHasEachOnce(first.client);
    }

    private void appendAndRelease(String letter) throws Exception {
        while (!Ledger.appendOnce(client, getLockPath(), letter)) {
            release();
            acquire();
        }
        release();
    }
}

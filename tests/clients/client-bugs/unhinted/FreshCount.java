import java.nio.ByteBuffer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.shared.SharedCount;

/** CURATOR-311. A shared count shows another client's change in the end. */
final class FreshCount {
    public static void main(String[] args) throws Exception {
        CuratorFramework writer = Clients.connect();
        SharedCount count = new SharedCount(Clients.connect(), "/count", 0);
        count.start();

        writer.setData().forPath("/count", ByteBuffer.allocate(4).putInt(7).array());
        while (count.getCount() != 7) {
            Thread.sleep(10);
        }
    }
}

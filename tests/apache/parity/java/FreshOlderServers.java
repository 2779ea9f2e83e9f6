import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/**
 * As FreshServers, with the classes that every release from 3.4 on has. Its servers reap no
 * containers or TTL nodes.
 */
final class FreshOlderServers {
    private FreshOlderServers() {}

    public static void main(String[] settings) throws Exception {
        Properties file = new Properties();
        // The parser insists on these two, and nothing uses them.
        file.setProperty("clientPort", "1");
        file.setProperty("dataDir", "/unused");
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            boolean isProperty = pair[0].matches("(zookeeper|znode|jute)\\..*");
            (isProperty ? System.getProperties() : file).setProperty(pair[0], pair[1]);
        }
        QuorumPeerConfig config = new QuorumPeerConfig();
        config.parseProperties(file);

        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        ServerCnxnFactory port = null;
        ZooKeeperServer server = null;
        for (String directory = input.readLine(); directory != null; directory = input.readLine()) {
            if (port != null) {
                port.shutdown();
                server.getZKDatabase().close();
            }
            File home = Files.createDirectories(Path.of(directory)).toFile();
            server = new ZooKeeperServer(home, home, config.getTickTime());
            server.setMinSessionTimeout(config.getMinSessionTimeout());
            server.setMaxSessionTimeout(config.getMaxSessionTimeout());
            port = ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), 0);
            port.startup(server);
            System.out.println("127.0.0.1:" + port.getLocalPort());
        }
        Runtime.getRuntime().halt(0);
    }
}

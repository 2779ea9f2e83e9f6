import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.zookeeper.server.embedded.ExitHandler;
import org.apache.zookeeper.server.embedded.ZooKeeperServerEmbedded;

/**
 * Runs one empty Apache ZooKeeper after another, so that many scripts share a warm JVM.
 *
 * <p>The arguments are KEY=VALUE settings. Each line of standard input names a new directory: the
 * running server stops, one starts there, and its address is printed. The end of input ends the JVM.
 */
final class FreshServers {
    private FreshServers() {}

    public static void main(String[] settings) throws Exception {
        Properties config = new Properties();
        config.setProperty("clientPortAddress", "127.0.0.1");
        config.setProperty("clientPort", "0");
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            boolean isProperty = pair[0].matches("(zookeeper|znode|jute)\\..*");
            (isProperty ? System.getProperties() : config).setProperty(pair[0], pair[1]);
        }

        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        ZooKeeperServerEmbedded server = null;
        for (String directory = input.readLine(); directory != null; directory = input.readLine()) {
            if (server != null) {
                server.close();
            }
            server = ZooKeeperServerEmbedded.builder()
                .baseDir(Files.createDirectories(Path.of(directory)))
                .configuration((Properties) config.clone())
                .exitHandler(ExitHandler.LOG_ONLY)
                .build();
            server.start();
            System.out.println(server.getConnectionString());
        }
        Runtime.getRuntime().halt(0);
    }
}

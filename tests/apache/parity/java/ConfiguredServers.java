import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import javax.security.auth.login.Configuration;
import org.apache.zookeeper.server.DatadirCleanupManager;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.util.ServiceUtils;

/**
 * Starts Apache ZooKeeper under one configuration after another, in one JVM.
 *
 * <p>A line of standard input holds the path of a zoo.cfg and then NAME=VALUE properties, with tabs
 * between them. The answer is "port N" or "refused CAUSE". The next line stops the server, and is
 * answered with "stopped". Apache reads many properties once, when a class is loaded, so each server
 * gets a class loader of its own.
 */
final class ConfiguredServers {
    private ConfiguredServers() {}

    public static void main(String[] arguments) throws Exception {
        List<URL> classpath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classpath.add(new File(entry).toURI().toURL());
        }
        Properties original = System.getProperties();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] fields = line.split("\t");
            System.setProperties((Properties) original.clone());
            for (int i = 1; i < fields.length; i++) {
                String[] pair = fields[i].split("=", 2);
                System.setProperty(pair[0], pair[1]);
            }
            // The JDK would keep the last JAAS file.
            Configuration.setConfiguration(null);
            ClassLoader loader = new FreshLoader(classpath.toArray(new URL[0]));
            Thread.currentThread().setContextClassLoader(loader);
            Object server = loader.loadClass("ConfiguredServers$Server").getConstructor().newInstance();
            @SuppressWarnings("unchecked")
            Function<String, String> start = (Function<String, String>) server;
            System.out.println(start.apply(fields[0]).replace('\n', ' '));
            input.readLine();
            ((Runnable) server).run();
            System.out.println("stopped");
        }
        Runtime.getRuntime().halt(0);
    }

    /** Loads the classes that keep settings or registries in static fields, and shares the rest. */
    private static final class FreshLoader extends URLClassLoader {
        private static final List<String> FRESH =
            List.of("org.apache.zookeeper.", "org.apache.jute.", "io.prometheus.", "ConfiguredServers");

        FreshLoader(URL[] classpath) {
            super(classpath, ConfiguredServers.class.getClassLoader());
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (FRESH.stream().noneMatch(name::startsWith)) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    /** Starts a server as QuorumPeerMain does, and stops it. Only JDK types can cross class loaders. */
    public static final class Server implements Function<String, String>, Runnable {
        private final CompletableFuture<String> outcome = new CompletableFuture<>();
        private final CompletableFuture<Void> ended = new CompletableFuture<>();
        private ZooKeeperServerMain main;
        private DatadirCleanupManager purger;

        @Override
        public String apply(String zooCfg) {
            Thread thread = new Thread(() -> {
                try {
                    serve(zooCfg);
                } catch (Throwable error) {
                    outcome.complete("refused " + error + (error.getCause() == null ? "" : ": " + error.getCause()));
                } finally {
                    ended.complete(null);
                }
            });
            thread.start();
            return outcome.orTimeout(60, TimeUnit.SECONDS).join();
        }

        private void serve(String zooCfg) throws Exception {
            ServiceUtils.setSystemExitProcedure(status -> outcome.complete("refused with exit status " + status));
            QuorumPeerConfig file = new QuorumPeerConfig();
            file.parse(zooCfg);
            if (file.isDistributed()) {
                outcome.complete("an ensemble, which this class does not start");
                return;
            }
            purger = new DatadirCleanupManager(
                file.getDataDir(), file.getDataLogDir(), file.getSnapRetainCount(), file.getPurgeInterval());
            purger.start();
            ServerConfig config = new ServerConfig();
            config.readFrom(file);
            main = new ZooKeeperServerMain() {
                @Override
                protected void serverStarted() {
                    outcome.complete("port " + getClientPort());
                }
            };
            main.runFromConfig(config);
        }

        @Override
        public void run() {
            CompletableFuture<Void> closed = CompletableFuture.runAsync(this::stop, task -> new Thread(task).start());
            if (outcome.join().startsWith("port ")) {
                // The serving thread frees the AdminServer's port after close() has returned. A
                // mistyped port means 8080 to both servers, so zoolet may need it next.
                CompletableFuture.allOf(closed, ended).orTimeout(60, TimeUnit.SECONDS).join();
            } else {
                // A server that failed to start may never stop, and is left behind.
                closed.orTimeout(3, TimeUnit.SECONDS).exceptionally(error -> null).join();
            }
        }

        private void stop() {
            if (purger != null) {
                purger.shutdown();
            }
            if (main != null) {
                main.close();
            }
        }
    }
}

package org.apache.curator.test;

import dev.zoolet.ZooletException;
import dev.zoolet.ZooletServer;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.util.UUID;

/**
 * Takes the place of Curator's class of the same name, and runs zoolet instead of an embedded
 * ZooKeeper. Each start passes on the JVM's properties as they then are: see
 * {@link ZooletServer.Builder#inheritJvmSettings}. Like Curator's, it listens on all interfaces, so
 * its control routes ask for a generated token.
 */
public class TestingServer implements Closeable {
    private static final String ALL_INTERFACES = "::";

    private final InstanceSpec spec;
    private final String controlToken = UUID.randomUUID().toString();
    private int port;
    private ZooletServer running;
    private boolean everStarted;
    private boolean closed;

    /** Starts a server on a free port. */
    public TestingServer() throws Exception {
        this(true);
    }

    /** Makes a server on a free port, and starts it if asked. */
    public TestingServer(boolean start) throws Exception {
        this(0, start);
    }

    /** Starts a server on this port, or on a free one if it is 0 or less. */
    public TestingServer(int port) throws Exception {
        this(port, true);
    }

    /** Makes a server on this port, and starts it if asked. */
    public TestingServer(int port, boolean start) throws Exception {
        this(port, null, start);
    }

    /** Starts a server on this port and data directory. {@link #close} deletes the directory. */
    public TestingServer(int port, File tempDirectory) throws Exception {
        this(port, tempDirectory, true);
    }

    /** Makes a server on this port and data directory, and starts it if asked. */
    public TestingServer(int port, File tempDirectory, boolean start) throws Exception {
        this(new InstanceSpec(tempDirectory, Math.max(port, 0), 0, 0, true, -1), start);
    }

    /** Makes a server as {@code spec} describes, and starts it if asked. */
    public TestingServer(InstanceSpec spec, boolean start) throws Exception {
        this.spec = spec;
        this.port = spec.getPort();
        if (start) {
            launch();
        }
    }

    /** The client port, which stays the same across restarts. */
    public synchronized int getPort() {
        // Chosen this early only on demand, since another process may take it before the start.
        if (port == 0) {
            port = InstanceSpec.getRandomPort();
        }
        return port;
    }

    /** What to give a client: {@code host:port}. */
    public String getConnectString() {
        return spec.getHostname() + ":" + getPort();
    }

    /** The data directory. */
    public File getTempDirectory() {
        return spec.getDataDirectory();
    }

    /**
     * The controls of the running server, which Curator's class does not have.
     *
     * @throws IllegalStateException if the server is not running
     */
    public synchronized ZooletServer zoolet() {
        if (running == null) {
            throw new IllegalStateException("the server is not running");
        }
        return running;
    }

    /** Starts the server for the first time. As in Curator, only {@link #restart} undoes a {@link #stop}. */
    public synchronized void start() throws Exception {
        if (!everStarted) {
            launch();
        }
    }

    /** Stops the server, and keeps its data and sessions. */
    public synchronized void stop() throws IOException {
        try {
            if (running != null) {
                running.close();
            }
        } catch (ZooletException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            running = null;
        }
    }

    /**
     * Stops the server if it is running, and starts it with the same port, data and sessions.
     *
     * @throws IllegalStateException if it has been closed
     */
    public synchronized void restart() throws Exception {
        if (closed) {
            throw new IllegalStateException("a closed server cannot be restarted");
        }
        stop();
        launch();
    }

    /** Stops the server for good, and deletes its data directory unless the spec says to keep it. */
    @Override
    public synchronized void close() throws IOException {
        // As in Curator, a server that never started leaves the directory alone.
        if (closed || !everStarted) {
            return;
        }
        closed = true;
        try {
            stop();
        } finally {
            SpecSettings.deleteDirectoryIfAsked(spec);
        }
    }

    private void launch() {
        try {
            running = settings().start();
        } catch (ZooletException e) {
            throw new FailedServerStartException(e);
        }
        everStarted = true;
        port = running.port();
    }

    private ZooletServer.Builder settings() {
        String host = spec.getCustomProperties().getOrDefault("clientPortAddress", ALL_INTERFACES).toString();
        return SpecSettings.builder(spec, controlToken)
                .listen(SpecSettings.address(host, port))
                .dataDirectory(spec.getDataDirectory().toPath());
    }
}

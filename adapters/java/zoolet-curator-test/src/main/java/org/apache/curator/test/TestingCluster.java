package org.apache.curator.test;

import dev.zoolet.ZooletServer;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.zookeeper.ZooKeeper;

/**
 * Takes the place of Curator's class of the same name. Its servers are the members of an ensemble
 * that one zoolet process simulates, and each spec's server id is its member's id in {@link #zoolet}.
 * If the ids are not distinct numbers from 0 to 255, the members are numbered from 1 instead.
 */
public class TestingCluster implements Closeable {
    private final List<InstanceSpec> specs;
    private final Ensemble ensemble;
    private List<TestingZooKeeperServer> servers;

    /** Makes a cluster of this many servers, on free ports. */
    public TestingCluster(int instanceQty) {
        this(makeSpecs(instanceQty));
    }

    /** Makes a cluster of these servers. */
    public TestingCluster(InstanceSpec... specs) {
        this(Arrays.asList(specs));
    }

    /** Makes a cluster of these servers. */
    public TestingCluster(Collection<InstanceSpec> specs) {
        this(eachKnowingAll(specs));
    }

    /**
     * Makes a cluster from each server and the servers that it knows of.
     *
     * @throws IllegalStateException unless all know of the same servers, themselves included
     */
    public TestingCluster(Map<InstanceSpec, Collection<InstanceSpec>> specs) {
        this.specs = new ArrayList<>(specs.keySet());
        Set<InstanceSpec> members = new LinkedHashSet<>(this.specs);
        specs.values().forEach(members::addAll);
        if (!specs.values().stream().allMatch(known -> known.containsAll(members))) {
            throw new IllegalStateException("zoolet simulates one ensemble, so each server must know of all: " + specs);
        }
        ensemble = new Ensemble(new ArrayList<>(members));
    }

    /** Specs for this many servers on free ports, with ids from 1. */
    public static Map<InstanceSpec, Collection<InstanceSpec>> makeSpecs(int instanceQty) {
        return makeSpecs(instanceQty, true);
    }

    /** Specs for this many servers on free ports, with ids from 1 or else from where the last ones ended. */
    public static Map<InstanceSpec, Collection<InstanceSpec>> makeSpecs(int instanceQty, boolean resetServerIds) {
        try {
            if (resetServerIds) {
                InstanceSpec.reset();
            }
        } catch (NoSuchMethodError e) {
            // The build has kept curator-test 2, whose ids never start again.
        }
        List<InstanceSpec> specs = new ArrayList<>();
        while (specs.size() < instanceQty) {
            specs.add(InstanceSpec.newInstanceSpec());
        }
        return eachKnowingAll(specs);
    }

    /** The specs of the servers. */
    public Collection<InstanceSpec> getInstances() {
        return new ArrayList<>(specs);
    }

    /** The servers, to start and stop one by one. */
    public synchronized List<TestingZooKeeperServer> getServers() {
        // Made on demand, since Curator's class loads much of Apache's server.
        if (servers == null) {
            servers = specs.stream().map(ensemble::server).collect(Collectors.toList());
        }
        return new ArrayList<>(servers);
    }

    /** What to give a client: {@code host:port,host:port}. */
    public String getConnectString() {
        return ensemble.connectString();
    }

    /**
     * The controls of the running ensemble, which Curator's class does not have.
     *
     * @throws IllegalStateException if no server is running
     */
    public ZooletServer zoolet() {
        return ensemble.zoolet();
    }

    /** Starts the servers that have never run. As in Curator, only {@link #restartServer} undoes a stop. */
    public void start() throws Exception {
        ensemble.start(specs);
    }

    /** Stops the servers and frees their ports, and keeps the data and sessions. */
    public void stop() throws IOException {
        ensemble.stop(specs);
    }

    /** Stops the servers for good, and deletes their directories unless a spec says to keep it. */
    @Override
    public void close() throws IOException {
        ensemble.close(specs);
    }

    /** Stops one server, and says whether it belongs to this cluster. */
    public boolean killServer(InstanceSpec instance) throws Exception {
        if (specs.contains(instance)) {
            ensemble.stop(Arrays.asList(instance));
        }
        return specs.contains(instance);
    }

    /** Stops one server if it is running and starts it, and says whether it belongs to this cluster. */
    public boolean restartServer(InstanceSpec instance) throws Exception {
        if (specs.contains(instance)) {
            ensemble.restart(instance);
        }
        return specs.contains(instance);
    }

    /** The server that a client is connected to, or null. */
    public InstanceSpec findConnectionInstance(ZooKeeper client) throws Exception {
        Method remoteAddress = ZooKeeper.class.getDeclaredMethod("testableRemoteSocketAddress");
        remoteAddress.setAccessible(true);
        InetSocketAddress remote = (InetSocketAddress) remoteAddress.invoke(client);
        int port = remote == null ? -1 : remote.getPort();
        return specs.stream().filter(spec -> spec.getPort() == port).findAny().orElse(null);
    }

    private static Map<InstanceSpec, Collection<InstanceSpec>> eachKnowingAll(Collection<InstanceSpec> specs) {
        Map<InstanceSpec, Collection<InstanceSpec>> known = new LinkedHashMap<>();
        for (InstanceSpec spec : specs) {
            if (known.put(spec, specs) != null) {
                throw new IllegalArgumentException("two servers have the port " + spec.getPort());
            }
        }
        return known;
    }
}

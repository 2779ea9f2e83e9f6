package org.apache.curator.test;

import dev.zoolet.ZooletException;
import dev.zoolet.ZooletServer;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** The process behind a {@link TestingCluster}. It runs for as long as any of the servers does. */
final class Ensemble {
    private static final int SERVER_ID_MAX = 255;

    private final List<InstanceSpec> members;
    private final boolean hasUsableIds;
    private final String controlToken = UUID.randomUUID().toString();
    private final Set<InstanceSpec> everStarted = new HashSet<>();
    private final Set<InstanceSpec> running = new HashSet<>();
    private final Set<InstanceSpec> closed = new HashSet<>();
    private ZooletServer process;

    Ensemble(List<InstanceSpec> members) {
        this.members = members;
        // Curator takes default ids from a counter that all tests share, so they can clash or grow large.
        hasUsableIds = members.size() == members.stream()
                .mapToInt(InstanceSpec::getServerId)
                .filter(id -> id >= 0 && id <= SERVER_ID_MAX)
                .distinct()
                .count();
    }

    synchronized ZooletServer zoolet() {
        if (process == null) {
            throw new IllegalStateException("no server of the cluster is running");
        }
        return process;
    }

    String connectString() {
        return members.stream().map(spec -> spec.getHostname() + ":" + spec.getPort()).collect(Collectors.joining(","));
    }

    TestingZooKeeperServer server(InstanceSpec spec) {
        return MemberServer.of(this, members, spec);
    }

    synchronized void start(List<InstanceSpec> specs) {
        List<InstanceSpec> fresh = new ArrayList<>(specs);
        fresh.removeAll(everStarted);
        if (!fresh.isEmpty()) {
            run(fresh);
        }
    }

    synchronized void restart(InstanceSpec spec) throws IOException {
        if (closed.contains(spec)) {
            throw new IllegalStateException("a closed server cannot be restarted");
        }
        stop(Collections.singletonList(spec));
        run(Collections.singletonList(spec));
    }

    synchronized void stop(List<InstanceSpec> specs) throws IOException {
        if (!running.removeAll(specs)) {
            return;
        }
        try {
            if (running.isEmpty()) {
                ZooletServer ending = process;
                process = null;
                ending.close();
            } else {
                specs.forEach(spec -> process.stopMember(id(spec)));
            }
        } catch (ZooletException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    synchronized void close(List<InstanceSpec> specs) throws IOException {
        try {
            stop(specs);
        } finally {
            // As in Curator, a server that never started leaves its directory alone.
            specs.stream().filter(everStarted::contains).forEach(closed::add);
            // The one directory that is in use must outlast every server.
            if (closed.containsAll(everStarted)) {
                for (InstanceSpec spec : closed) {
                    SpecSettings.deleteDirectoryIfAsked(spec);
                }
            }
        }
    }

    private void run(List<InstanceSpec> specs) {
        try {
            if (process == null) {
                process = settings(specs).start();
                members.stream().filter(spec -> !specs.contains(spec)).map(this::id).forEach(process::stopMember);
            } else {
                specs.forEach(spec -> process.startMember(id(spec)));
            }
        } catch (ZooletException e) {
            throw new FailedServerStartException(e);
        }
        everStarted.addAll(specs);
        running.addAll(specs);
    }

    private int id(InstanceSpec spec) {
        return hasUsableIds ? spec.getServerId() : members.indexOf(spec) + 1;
    }

    private ZooletServer.Builder settings(List<InstanceSpec> starting) {
        // zoolet gives the first address to the lowest id.
        String[] addresses =
                members.stream().sorted(Comparator.comparing(this::id)).map(Ensemble::address).toArray(String[]::new);
        ZooletServer.Builder builder = SpecSettings.builder(members.get(0), controlToken)
                .listen(addresses)
                .dataDirectory(dataDirectory(starting).toPath());
        // As in Curator, a cluster of one is a standalone server.
        if (members.size() > 1) {
            builder.ensemble(members.size());
            // Curator turns these on with read-only mode, which needs them on Apache.
            Map<String, Object> custom = members.get(0).getCustomProperties();
            for (String key : Arrays.asList("localSessionsEnabled", "localSessionsUpgradingEnabled")) {
                if (Boolean.getBoolean("readonlymode.enabled") && !custom.containsKey(key)) {
                    builder.set(key, "true");
                }
            }
            for (InstanceSpec spec : members) {
                String quorum = SpecSettings.address(spec.getHostname(), spec.getQuorumPort());
                builder.set("server." + id(spec), quorum + ":" + spec.getElectionPort() + ";" + address(spec));
            }
        }
        return builder;
    }

    /** The one that an earlier cluster of these specs used, or else one that is kept on close, if any is. */
    private File dataDirectory(List<InstanceSpec> starting) {
        Comparator<InstanceSpec> bestFirst = Comparator
                .comparing((InstanceSpec spec) -> !new File(spec.getDataDirectory(), "version-2").isDirectory())
                .thenComparing(InstanceSpec::deleteDataDirectoryOnClose)
                .thenComparing(spec -> !starting.contains(spec));
        return Collections.min(members, bestFirst).getDataDirectory();
    }

    private static String address(InstanceSpec spec) {
        return SpecSettings.address(spec.getHostname(), spec.getPort());
    }
}

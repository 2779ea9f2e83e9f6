package org.apache.curator.test;

import dev.zoolet.ZooletServer;
import java.io.IOException;

/** Turns an {@link InstanceSpec} into what Curator would give a server. */
final class SpecSettings {
    private static final int DEFAULT_TICK_MS = 1000;
    private static final int DEFAULT_MAX_CONNECTIONS = 60;

    private SpecSettings() {}

    /** Everything but the address and the directory. A spec may listen beyond loopback, hence the token. */
    static ZooletServer.Builder builder(InstanceSpec spec, String controlToken) {
        String tickMs = Integer.toString(spec.getTickTime() > 0 ? spec.getTickTime() : DEFAULT_TICK_MS);
        int maxConnections = spec.getMaxClientCnxns() >= 0 ? spec.getMaxClientCnxns() : DEFAULT_MAX_CONNECTIONS;
        ZooletServer.Builder builder = ZooletServer.builder()
                .inheritJvmSettings()
                .controlToken(controlToken)
                // Curator runs no admin server, so its ports show nobody the sessions and their paths.
                .set("admin.enableServer", "false")
                .set("tickTime", tickMs)
                .set("minSessionTimeout", tickMs)
                .set("maxClientCnxns", Integer.toString(maxConnections));
        if (isReconfigEnabledInJvm()) {
            builder.set("reconfigEnabled", "true");
        }
        spec.getCustomProperties().forEach((key, value) -> builder.set(key, value.toString()));
        return builder;
    }

    /** Tests turn reconfig on by a static setter of Apache's, which ZooKeeper 3.4 does not have. */
    private static boolean isReconfigEnabledInJvm() {
        try {
            Class<?> config = Class.forName("org.apache.zookeeper.server.quorum.QuorumPeerConfig");
            return (Boolean) config.getMethod("isReconfigEnabled").invoke(null);
        } catch (ReflectiveOperationException | LinkageError e) {
            return false;
        }
    }

    static String address(String host, int port) {
        return bracketed(host) + ":" + port;
    }

    static String bracketed(String host) {
        return host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
    }

    static void deleteDirectoryIfAsked(InstanceSpec spec) throws IOException {
        if (spec.deleteDataDirectoryOnClose() && spec.getDataDirectory().exists()) {
            DirectoryUtils.deleteRecursively(spec.getDataDirectory());
        }
    }
}

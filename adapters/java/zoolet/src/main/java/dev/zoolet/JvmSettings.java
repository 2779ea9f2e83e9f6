package dev.zoolet;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;

/** What an embedded ZooKeeper would read from this JVM. */
final class JvmSettings {
    private static final String USER = "user_";

    private JvmSettings() {}

    static Map<String, String> properties() {
        Map<String, String> properties = new TreeMap<>();
        for (String name : System.getProperties().stringPropertyNames()) {
            if (Stream.of("zookeeper.", "znode.", "jute.", "readonlymode.").anyMatch(name::startsWith)) {
                properties.put(name, System.getProperty(name, ""));
            }
        }
        return properties;
    }

    /** Names and passwords. They come from the JVM and not from its JAAS file, since tests often have none. */
    static Map<String, String> saslUsers() {
        String section = System.getProperty("zookeeper.sasl.serverconfig", "Server");
        AppConfigurationEntry[] entries = Configuration.getConfiguration().getAppConfigurationEntry(section);
        Map<String, String> users = new TreeMap<>();
        for (AppConfigurationEntry entry : entries == null ? new AppConfigurationEntry[0] : entries) {
            entry.getOptions().forEach((option, password) -> {
                if (option.startsWith(USER)) {
                    users.put(option.substring(USER.length()), password.toString());
                }
            });
        }
        return users;
    }
}

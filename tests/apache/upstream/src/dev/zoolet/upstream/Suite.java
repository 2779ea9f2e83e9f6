package dev.zoolet.upstream;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.zookeeper.test.ClientBase;

/** A project whose published tests are run. */
enum Suite {
    /** Every test class of curator-framework and curator-recipes. */
    CURATOR(".*/Test[^/$]*\\.class"),
    /** Every test class that gets its server from ClientBase, and those that start one the same way. */
    ZOOKEEPER(".*/[^/$]*Test\\.class");

    private static final Set<String> START_THEIR_OWN_SERVER =
            Set.of("ACLCountTest", "ACLTest", "ClientPortBindTest", "RecoveryTest", "SessionTest");

    private final String classFiles;

    Suite(String classFiles) {
        this.classFiles = classFiles;
    }

    /** The test classes, largest first, so that a long one does not start last. */
    List<Class<?>> classes() throws IOException, ClassNotFoundException {
        List<JarEntry> entries = new ArrayList<>();
        for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (new File(path).getName().matches(this + "-.*-tests\\.jar")) {
                try (JarFile jar = new JarFile(path)) {
                    jar.stream().filter(entry -> entry.getName().matches(classFiles)).forEach(entries::add);
                }
            }
        }
        entries.sort(Comparator.comparingLong(JarEntry::getSize).reversed());
        List<Class<?>> classes = new ArrayList<>();
        for (JarEntry entry : entries) {
            String name = entry.getName().replace(".class", "").replace('/', '.');
            Class<?> type = Class.forName(name, false, Suite.class.getClassLoader());
            if (includes(type)) {
                classes.add(type);
            }
        }
        return classes;
    }

    private boolean includes(Class<?> type) {
        return this == CURATOR
                || ClientBase.class.isAssignableFrom(type)
                || START_THEIR_OWN_SERVER.contains(type.getSimpleName());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

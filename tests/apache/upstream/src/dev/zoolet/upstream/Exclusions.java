package dev.zoolet.upstream;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The tests that excluded.txt leaves out, each with its reason. */
final class Exclusions {
    private final Map<String, String> reasons = new HashMap<>();

    Exclusions() throws IOException {
        for (String line : Files.readAllLines(Path.of("excluded.txt"))) {
            if (line.isBlank() || line.startsWith("#")) {
                continue;
            }
            String[] fields = line.strip().split("\\s+", 2);
            if (fields.length < 2) {
                throw new IOException("excluded.txt gives no reason for " + line);
            }
            reasons.put(fields[0], fields[1]);
        }
    }

    Optional<String> reason(Class<?> type) {
        return inherited(type, "");
    }

    Optional<String> reason(Class<?> type, String method) {
        return reason(type).or(() -> inherited(type, "#" + method));
    }

    private Optional<String> inherited(Class<?> type, String suffix) {
        if (type == null) {
            return Optional.empty();
        }
        String name = type.getName().replaceFirst("org\\.apache\\.(curator\\.framework|zookeeper)\\.", "");
        return Optional.ofNullable(reasons.get(name + suffix)).or(() -> inherited(type.getSuperclass(), suffix));
    }
}

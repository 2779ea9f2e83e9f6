package dev.zoolet;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds the zoolet binary: by ZOOLET_BIN, then in the jar, then on the PATH. */
final class Binary {
    static final String HOW_TO_INSTALL = "Install it with `cargo install --locked --path server` in a checkout of"
            + " zoolet, then put it on the PATH or set ZOOLET_BIN to its path.";

    private static String found;

    private Binary() {}

    static synchronized String locate() {
        if (found == null) {
            String named = System.getenv().getOrDefault("ZOOLET_BIN", "");
            found = named.isEmpty() ? carriedOrOnPath() : named;
        }
        return found;
    }

    private static String carriedOrOnPath() {
        String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
        try (InputStream carried = Binary.class.getResourceAsStream("bin/" + platform)) {
            return carried == null ? "zoolet" : unpack(carried).toString();
        } catch (IOException e) {
            throw new ZooletException("cannot unpack the zoolet binary into java.io.tmpdir: " + e, e);
        }
    }

    private static Path unpack(InputStream carried) throws IOException {
        Path directory = Files.createTempDirectory("zoolet");
        Path file = directory.resolve("zoolet");
        directory.toFile().deleteOnExit();
        file.toFile().deleteOnExit();
        Files.copy(carried, file);
        if (!file.toFile().setExecutable(true)) {
            throw new IOException(file + " cannot be made executable");
        }
        return file;
    }
}

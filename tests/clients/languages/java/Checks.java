package dev.zoolet.clients;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.KeeperException;

/** What the Java checks share. It links against every client version. */
final class Checks {
    static final String ADDRESS = System.getenv("ZOOKEEPER_CONNECT");
    static final int PATIENCE_SECONDS = 60;

    interface Action {
        void run() throws Exception;
    }

    private Checks() {}

    /** Runs one check. A failure ends the JVM, whatever threads the client still has. */
    static void check(String name, Action action) {
        try {
            action.run();
            System.out.println("ok " + name);
        } catch (Exception | AssertionError | LinkageError failure) {
            System.out.println("FAILED " + name);
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static void equal(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError("expected " + expected + " but got " + actual);
        }
    }

    static KeeperException refused(KeeperException.Code code, Action action) throws Exception {
        try {
            action.run();
        } catch (KeeperException refusal) {
            equal(code, refusal.code());
            return refusal;
        }
        throw new AssertionError("expected " + code + " but the call succeeded");
    }

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        return Objects.requireNonNull(queue.poll(PATIENCE_SECONDS, TimeUnit.SECONDS), "nothing arrived");
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static void disconnect(long session) throws Exception {
        interrupt("../interrupt.py", "disconnect", Long.toHexString(session));
    }

    static void expire(long session, byte[] password) throws Exception {
        interrupt("../interrupt.py", "expire", Long.toHexString(session), HexFormat.of().formatHex(password));
    }

    private static void interrupt(String... command) throws Exception {
        equal(0, new ProcessBuilder(command).inheritIO().start().waitFor());
    }
}

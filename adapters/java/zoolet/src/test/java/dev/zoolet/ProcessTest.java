package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** How the binary is found, and how its process begins and ends. */
@Isolated("it counts the children of this JVM")
class ProcessTest {
    /** Another JVM: it starts a server, prints the port, and waits for its input to end. */
    static final class Owner {
        public static void main(String[] args) throws IOException {
            System.out.println(ZooletServer.start().port());
            System.in.read();
        }

        static ProcessBuilder command() {
            String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
            String classPath = System.getProperty("java.class.path");
            return new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, Owner.class.getName());
        }
    }

    @Test
    void theServerGoesDownWhenItsJvmIsKilled() throws Exception {
        Process owner = Owner.command().start();
        assertTrue(owner.inputReader().readLine().matches("\\d+"));
        ProcessHandle server = owner.children().findFirst().orElseThrow();

        // Through the handle, since Process.destroyForcibly also closes the owner's input.
        owner.toHandle().destroyForcibly();

        assertEquals(128 + 9, owner.waitFor());
        server.onExit().get();
    }

    @Test
    void theBinaryIsFoundOnThePath(@TempDir Path directory) throws Exception {
        Files.createSymbolicLink(directory.resolve("zoolet"), binary());
        String output = runWithPath(directory);
        assertTrue(output.matches("\\d+\\R"), output);
    }

    @Test
    void aMissingBinaryComesWithAnInstallHint(@TempDir Path directory) throws Exception {
        String output = runWithPath(directory);
        assertTrue(output.contains("cargo install") && output.contains("ZOOLET_BIN"), output);
    }

    @Test
    void theDevelopersVariablesAreNotInherited(@TempDir Path directory) throws Exception {
        ProcessBuilder command = Owner.command();
        command.environment().put("ZOOLET_DATA_DIR", directory.toString());
        Process owner = command.start();
        owner.getOutputStream().close();
        assertEquals(0, owner.waitFor());
        assertEquals(List.of(), List.of(directory.toFile().list()));
    }

    @Test
    void closingEndsTheProcessAndMayBeRepeated() {
        Set<ProcessHandle> before = children();
        ZooletServer server = ZooletServer.start();
        server.close();
        server.close();
        assertEquals(before, children());
        assertThrows(ZooletException.class, server::sessions);
    }

    @Test
    void aServerThatCannotStartSaysWhy() {
        Exception failure = assertThrows(ZooletException.class, ZooletServer.builder().set("tickTime", "soon")::start);
        assertTrue(failure.getMessage().contains("tickTime"), failure.getMessage());
    }

    @Test
    void aServerThatDiedFailsItsClose() {
        Set<ProcessHandle> before = children();
        ZooletServer server = ZooletServer.start();
        ProcessHandle process = children().stream().filter(child -> !before.contains(child)).findAny().orElseThrow();
        process.destroyForcibly();
        process.onExit().join();
        assertTrue(assertThrows(ZooletException.class, server::close).getMessage().contains("exit status"));
    }

    @Test
    void theControlsSendTheToken() {
        try (ZooletServer server = ZooletServer.builder().controlToken("a-token-for-this-test").start()) {
            assertEquals(List.of(), server.sessions());
            ControlClient without = new ControlClient(server.connectString(), null);
            assertThrows(ZooletException.class, () -> without.call("GET", "sessions"));
        }
    }

    @Test
    void noPasswordIsOnTheCommandLine() {
        ZooletServer.Builder builder = ZooletServer.builder()
                .saslUser("bob", "secret")
                .set("ssl.keyStore.password", "secret")
                .controlToken("a-token-that-is-secret");
        try (ZooletServer server = builder.start()) {
            assertEquals(List.of(), server.sessions());
            String[] arguments = children().iterator().next().info().arguments().orElseThrow();
            assertEquals(List.of("serve-from-stdin"), List.of(arguments));
        }
    }

    private static Path binary() {
        try (ZooletServer server = ZooletServer.start()) {
            assertTrue(server.port() > 0);
            return Path.of(children().iterator().next().info().command().orElseThrow());
        }
    }

    private static Set<ProcessHandle> children() {
        return ProcessHandle.current().children().collect(Collectors.toSet());
    }

    private static String runWithPath(Path directory) throws Exception {
        ProcessBuilder command = Owner.command().redirectErrorStream(true);
        command.environment().clear();
        command.environment().put("PATH", directory.toString());
        Process owner = command.start();
        owner.getOutputStream().close();
        String output = new String(owner.getInputStream().readAllBytes(), UTF_8);
        owner.waitFor();
        return output;
    }
}

package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class AttachTest {
    /** Run by `zoolet run`. It can end the outage only if it has found the port of the controls. */
    static final class Child {
        public static void main(String[] args) {
            ZooletServer server = ZooletServer.attach();
            server.beginOutage();
            server.endOutage();
            System.out.println(server.endpoints().get(0).address().equals(server.connectString()));
        }
    }

    @Test
    void findsTheServerOfZooletRun() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        Process run = new ProcessBuilder(Binary.locate(), "run", "--", java, "-cp", classPath, Child.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        assertEquals("true", new String(run.getInputStream().readAllBytes(), UTF_8).strip());
        assertEquals(0, run.waitFor());
    }

    @Test
    void needsTheTokenAndLeavesTheServerRunning() {
        String token = "a-token-for-this-test";
        try (ZooletServer server = ZooletServer.builder().endpoints(2).controlToken(token).start()) {
            String connectString = server.connectString() + "/chroot";
            Exception refusal =
                    assertThrows(ZooletException.class, () -> ZooletServer.attach(connectString, null, null));
            assertTrue(refusal.getMessage().contains("401"), refusal.getMessage());

            try (ZooletServer attached = ZooletServer.attach(connectString, null, token)) {
                assertEquals(server.port(), attached.port());
                attached.checkpoint("shared");
            }
            assertEquals(List.of("shared"), server.checkpoints());
        }
    }
}

package dev.zoolet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zoolet.Explored.Client;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.Rule;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The adapter under {@code zoolet explore -- COMMAND}. */
class ExploreCommandTest {
    private static final String TOKEN = "a-token-for-this-test";

    static class UsesTheControls {
        @Test
        void withEachToken() throws Exception {
            ZooletServer.attach().createNode("/attached", null);
            ZooletServer.attach(System.getenv("ZOOKEEPER_CONNECT"), null, null).deleteNode("/attached");
            try (ZooletServer server = ZooletServer.builder().controlToken(TOKEN).endpoints(2).start()) {
                Client.createOnce(server);
                assertEquals(2, ZooletServer.attach(server.connectString(), null, TOKEN).endpoints().size());
            }
        }
    }

    /** The JVM prints nothing of these failures, so only the adapter can tell their types. */
    static class OfJUnit5 {
        @Test
        void fails() {
            try (ZooletServer server = ZooletServer.start()) {
                Client.createOnce(server);
            } catch (Exception e) {
                throw new IllegalStateException("billed twice");
            }
        }
    }

    public static final class OfJUnit4 {
        @Rule
        public final ZooletRule zoolet = new ZooletRule();

        @org.junit.Test
        public void fails() {
            try {
                Client.createOnce(zoolet.server());
            } catch (Exception e) {
                throw new IllegalStateException("billed twice");
            }
        }
    }

    @Test
    void theControlsTakeTheTokenThatTheyWouldElsewhere() throws Exception {
        OtherJvm jvm = OtherJvm.run(UsesTheControls.class, Binary.locate(), "explore", Explored.TWO_RUNS, "--");
        assertEquals(0, jvm.status(), jvm.output());
    }

    @ParameterizedTest
    @ValueSource(classes = {OfJUnit5.class, OfJUnit4.class})
    void theExplorerLearnsHowATestFailed(Class<?> tests, @TempDir Path directory) throws Exception {
        Path plan = Files.writeString(directory.resolve("plan.json"), """
                {"faults": [{"fault": "disconnect", "when": "after", "op": "create", "path": "/job",
                             "session": 1, "occurrence": 1}],
                 "pauseMs": 10, "hangAfterMs": 60000}
                """);
        OtherJvm jvm = OtherJvm.run(tests, Binary.locate(), "explore", "--allow-errors", "--replay=" + plan, "--");
        assertEquals(1, jvm.status(), jvm.output());
        assertTrue(jvm.output().contains("IllegalStateException: billed twice"), jvm.output());
    }
}

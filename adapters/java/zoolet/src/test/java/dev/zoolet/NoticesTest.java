package dev.zoolet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zoolet.Explored.Client;
import java.util.List;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.junit.Rule;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/** A test that passes without meeting its fault is told so. */
class NoticesTest {
    private static final Fault UNMET = Fault.dropReply().op("delete").path("/unmet");

    @ExtendWith(ZooletExtension.class)
    @TestMethodOrder(MethodOrderer.MethodName.class)
    static class OfJUnit5 {
        @Test
        void idle(ZooletServer server) {
            server.reset();
        }

        @Test
        void met(ZooletServer server) {
            server.addFault(Fault.error("NoAuth").op("create"));
            assertThrows(NoAuthException.class, () -> Client.createOnce(server));
            ZooletServer.start().close();
        }

        @Test
        void reset(ZooletServer server) throws Exception {
            server.addFault(UNMET);
            server.reset();
            Client.createOnce(server);
        }

        @Test
        void withoutTheExtension() throws Exception {
            try (ZooletServer server = ZooletServer.start()) {
                server.addFault(UNMET);
                Client.createOnce(server);
            }
        }
    }

    public static final class OfJUnit4 {
        @Rule
        public final ZooletRule zoolet = new ZooletRule();

        @org.junit.Test
        public void unmet() {
            zoolet.server().addFault(UNMET);
        }
    }

    private static void assertNotices(Class<?> tests, String... patterns) throws Exception {
        OtherJvm jvm = OtherJvm.run(tests);
        List<String> lines = jvm.output().lines().toList();
        assertEquals(List.of(0, patterns.length), List.of(jvm.status(), lines.size()), jvm.output());
        for (int i = 0; i < patterns.length; i++) {
            assertTrue(lines.get(i).matches("zoolet: " + patterns[i]), jvm.output());
        }
    }

    @Test
    void theExtensionTells() throws Exception {
        assertNotices(
                OfJUnit5.class,
                ".*OfJUnit5.idle: no client ever connected",
                ".*OfJUnit5.reset: .*never fired.*/unmet.*",
                "the server on .*never fired.*/unmet.*");
    }

    @Test
    void theRuleTells() throws Exception {
        assertNotices(OfJUnit4.class, "unmet.*: no client ever connected", "unmet.*never fired.*/unmet.*");
    }
}

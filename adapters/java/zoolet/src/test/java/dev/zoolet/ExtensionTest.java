package dev.zoolet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ZooletExtension.class)
class ExtensionTest {
    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class OnePerTest {
        private final List<ZooletServer> given = new ArrayList<>();

        @BeforeEach
        void remember(ZooletServer server) {
            given.add(server);
        }

        @RepeatedTest(2)
        void eachTestGetsANewServerAndSharesItWithItsSetUp(ZooletServer server) {
            assertEquals(given.size() - 1, given.indexOf(server));
            assertEquals(List.of(), server.sessions());
        }

        @AfterAll
        void allHaveStopped() {
            given.forEach(server -> assertThrows(ZooletException.class, server::sessions));
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class OnePerClass {
        private ZooletServer shared;

        @BeforeAll
        void remember(ZooletServer server) {
            shared = server;
        }

        @RepeatedTest(2)
        void eachTestGetsTheServerOfTheClass(ZooletServer server) {
            assertSame(shared, server);
            assertEquals(List.of(), server.sessions());
        }
    }
}

package dev.zoolet;

import java.lang.reflect.Method;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.ExtensionContext.Store.CloseableResource;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives a {@link ZooletServer} to every JUnit 5 method that has one as a parameter. Each test gets a
 * new server, which its {@code @BeforeEach} and {@code @AfterEach} methods share. If a constructor
 * or a {@code @BeforeAll} method asks for one, that server serves the whole class.
 * Each run of an {@link Explore} test gets a new server in any case.
 *
 * <p>Use it with {@code @ExtendWith}, or with {@code @RegisterExtension} to pass a builder.
 */
public final class ZooletExtension implements ParameterResolver, BeforeEachCallback {
    private static final ZooletServer.Builder DEFAULTS = ZooletServer.builder();
    private static final Namespace CHOSEN = Namespace.create(ZooletExtension.class);

    private final ZooletServer.Builder builder;

    /** Older versions of JUnit close a CloseableResource, and newer ones an AutoCloseable. */
    private static final class Running implements CloseableResource, AutoCloseable {
        private final ZooletServer server;

        Running(ZooletServer server) {
            this.server = server;
        }

        @Override
        public void close() {
            server.close();
        }
    }

    /** Starts each server in memory, on a free port. */
    public ZooletExtension() {
        this(DEFAULTS);
    }

    /** Starts each server from this builder. */
    public ZooletExtension(ZooletServer.Builder builder) {
        this.builder = builder;
    }

    /** Of several, such as one in a field and that of {@link Explore}, the last that was given a builder serves. */
    @Override
    public void beforeEach(ExtensionContext context) {
        Store store = context.getStore(CHOSEN);
        if (builder != DEFAULTS || store.get(ZooletExtension.class) == null) {
            store.put(ZooletExtension.class, this);
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Object chosen = context.getStore(CHOSEN).get(ZooletExtension.class);
        return parameter.getParameter().getType() == ZooletServer.class && (chosen == null || chosen == this);
    }

    @Override
    public ZooletServer resolveParameter(ParameterContext parameter, ExtensionContext context) {
        // A constructor has the class's context, where one key would give every run the first run's server.
        Object key = ExplorerRun.ofThread().map(Object.class::cast).orElse(Running.class);
        return context.getStore(Namespace.create(this))
                .getOrComputeIfAbsent(key, absent -> new Running(builder.start().ownedBy(name(context))), Running.class)
                .server;
    }

    private static String name(ExtensionContext context) {
        return context.getRequiredTestClass().getName()
                + context.getTestMethod().map(Method::getName).map(method -> "." + method).orElse("");
    }
}

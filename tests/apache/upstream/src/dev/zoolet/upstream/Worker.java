package dev.zoolet.upstream;

import dev.zoolet.upstream.Result.Status;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs one test class. Each gets a JVM of its own, as in the upstream builds, because they leave
 * system properties behind. Arguments: the results file, the class, and the methods if not all.
 */
final class Worker implements TestExecutionListener, PostDiscoveryFilter {
    private final Exclusions exclusions = new Exclusions();
    private final PrintStream results;
    private final Class<?> type;
    private final List<String> methods;
    private long startedNanos;

    private Worker(PrintStream results, Class<?> type, List<String> methods) throws IOException {
        this.results = results;
        this.type = type;
        this.methods = methods;
    }

    public static void main(String[] args) throws Exception {
        Class<?> type = Class.forName(args[1], false, Worker.class.getClassLoader());
        try (PrintStream results = new PrintStream(args[0], StandardCharsets.UTF_8)) {
            Worker worker = new Worker(results, type, List.of(args).subList(2, args.length));
            var request = LauncherDiscoveryRequestBuilder.request()
                    .selectors(DiscoverySelectors.selectClass(type))
                    .filters(worker)
                    .configurationParameter("junit.jupiter.execution.timeout.default", "600s")
                    .build();
            LauncherFactory.create().execute(request, worker);
        }
        // Some tests leave threads running.
        System.exit(0);
    }

    @Override
    public FilterResult apply(TestDescriptor descriptor) {
        if (!(descriptor.getSource().orElse(null) instanceof MethodSource source)) {
            return FilterResult.included("not a test");
        }
        String method = source.getMethodName();
        if (!methods.isEmpty() && !methods.contains(method)) {
            return FilterResult.excluded("not asked for");
        }
        Optional<String> reason = exclusions.reason(type, method);
        reason.ifPresent(why -> write(type.getName() + "#" + method, Status.EXCLUDED, 0, why));
        return FilterResult.includedIf(reason.isEmpty());
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        write(name(test), Status.DISABLED, 0, reason);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        System.err.println("=== " + name(test));
        startedNanos = System.nanoTime();
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        long millis = (System.nanoTime() - startedNanos) / 1_000_000;
        result.getThrowable().ifPresent(Throwable::printStackTrace);
        String message = result.getThrowable().map(Throwable::toString).orElse("");
        switch (result.getStatus()) {
            case FAILED -> write(name(test), Status.FAILED, millis, message);
            case ABORTED -> write(name(test), Status.DISABLED, millis, message);
            case SUCCESSFUL -> {
                if (test.isTest()) {
                    write(name(test), Status.PASSED, millis, "");
                }
            }
        }
    }

    private String name(TestIdentifier test) {
        if (!(test.getSource().orElse(null) instanceof MethodSource source)) {
            return type.getName();
        }
        String[] invocation = test.getUniqueId().split("invocation:#");
        return type.getName() + "#" + source.getMethodName() + (invocation.length > 1 ? "[" + invocation[1] : "");
    }

    private void write(String test, Status status, long millis, String message) {
        results.println(new Result(test, status, millis, message).line());
    }
}

package dev.zoolet;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The one exploration of {@code -Dzoolet.explore}, which runs every server of this JVM until the JVM ends. */
final class ExploredSuite {
    private static final long PROGRESS_INTERVAL_NANOS = SECONDS.toNanos(10);

    private static ExploredSuite opened;
    private static ZooletException failureToOpen;
    private static boolean hasWarned;

    final Exploration exploration = new Exploration(flags());
    /** By JUnit's id. A tool that repeats failed tests would find their points covered, and take them for flaky. */
    final Map<String, JsonObject> failedVerdicts = new HashMap<>();

    private final ExplorerRun servers = exploration.newRun();
    private int testsToCome;
    private int testsRun;
    private int testsThatTalked;
    private long progressShownAt = System.nanoTime();

    private ExploredSuite() {}

    /** Starts it on the first call. */
    static synchronized ExploredSuite get() {
        if (opened == null && failureToOpen == null) {
            try {
                opened = new ExploredSuite();
                serveTheVariable();
            } catch (ZooletException e) {
                failureToOpen = e;
            }
        }
        if (failureToOpen != null) {
            throw new ZooletException(failureToOpen.getMessage(), failureToOpen.getCause());
        }
        return opened;
    }

    /** Where a test's server is to start. Only JUnit 5's launcher opens the suite. */
    static synchronized Optional<ExplorerRun> servers() {
        if (opened == null && !hasWarned && Switches.explores()) {
            hasWarned = true;
            Notices.show("no test is explored: zoolet.explore needs JUnit 5.7 or later, since the runners of"
                    + " JUnit 4 and TestNG cannot repeat a test");
        }
        return Optional.ofNullable(opened).map(suite -> suite.servers);
    }

    void expect(int tests) {
        testsToCome += tests;
    }

    void count(boolean hasTalked) {
        testsRun++;
        testsThatTalked += hasTalked ? 1 : 0;
    }

    /** A guess at how many more will talk to ZooKeeper, by which the explorer shares out its time. */
    int later() {
        return (int) Math.ceil(Math.max(testsToCome, 0) * (double) testsThatTalked / testsRun);
    }

    void showProgress(String test, String progress, boolean isNewTest) {
        if (isNewTest || System.nanoTime() - progressShownAt >= PROGRESS_INTERVAL_NANOS) {
            progressShownAt = System.nanoTime();
            Notices.show("exploring " + test + " (" + progress + ")");
        }
    }

    void showSummary() {
        Notices.show("summary of the exploration\n"
                + exploration.ask(Fields.of("summary", true)).get("summary").getAsString().replaceAll("\\s+$", ""));
    }

    private static List<String> flags() {
        Map<String, String> given = Switches.ofExplorer();
        given.remove("listen");
        // An unchanged suite does not retry, and counts on its locks.
        given.putIfAbsent("allow-errors", "true");
        given.putIfAbsent("allow-lost-locks", given.get("allow-errors"));
        List<String> flags = new ArrayList<>();
        given.forEach((name, value) -> {
            if (!value.equals("false")) {
                flags.add(value.isEmpty() || value.equals("true") ? "--" + name : "--" + name + "=" + value);
            }
        });
        return flags;
    }

    /** The explorer cannot reach into another process's server, so one of its own takes that one's place. */
    private static void serveTheVariable() {
        ZooletServer.Builder builder = ZooletServer.builder();
        Optional.ofNullable(Switches.ofExplorer().get("listen")).ifPresent(all -> builder.listen(all.split(",")));
        ZooletServer server = builder.start();
        try {
            Environment.set("ZOOKEEPER_CONNECT", server.connectString());
            Environment.set("ZOOLET_CONTROL", server.controlAddress());
            Environment.set("ZOOLET_CONTROL_TOKEN", server.controlToken().orElse(""));
        } catch (ReflectiveOperationException | RuntimeException e) {
            Notices.show("this JVM does not let ZOOKEEPER_CONNECT be set (" + e + "). To explore the tests that"
                    + " read it, set it yourself, and -Dzoolet.explore.listen to the same address");
        }
    }
}

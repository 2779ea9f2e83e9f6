package dev.zoolet;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Arrays;
import java.util.Optional;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.support.hierarchical.EngineExecutionContext;

/**
 * One test's part in an exploration: its first run, which JUnit makes, and then each that the explorer asks for. An
 * {@link Explore} test has an exploration of its own, and all others share that of the suite.
 */
final class ExploredTest<C extends EngineExecutionContext> {
    private static final int FOUND = 1;
    private static final int CANNOT_EXPLORE = 2;

    final Outcome first = new Outcome();

    private final WatchedNode<C> test;
    private final String name;
    private final TestScope scope;
    private final Exploration exploration;
    /** Null for an {@link Explore} test. */
    private final ExploredSuite suite;
    /** The servers of an {@link Explore} test's current run. */
    private ExplorerRun servers;

    private ExploredTest(WatchedNode<C> test, TestScope scope, Exploration exploration, ExploredSuite suite) {
        this.test = test;
        this.name = test.name();
        this.scope = scope;
        this.exploration = exploration;
        this.suite = suite;
    }

    /** Starts the first run, if the test is to be explored. */
    static <C extends EngineExecutionContext> Optional<ExploredTest<C>> begin(WatchedNode<C> test, TestScope scope)
            throws Exception {
        Optional<Explore> marker = AnnotationSupport.findAnnotation(test.method(), Explore.class);
        ExploredTest<C> explored;
        if (marker.isPresent()) {
            explored = new ExploredTest<>(test, scope, new Exploration(Arrays.asList(marker.get().value())), null);
        } else if (Switches.explores() && !test.isLaunchedByATest) {
            explored = new ExploredTest<>(test, scope, ExploredSuite.get().exploration, ExploredSuite.get());
        } else {
            return Optional.empty();
        }
        explored.start(explored.first, false);
        return Optional.of(explored);
    }

    /** Ends the first run, and explores the test if that has passed. Throws unless the verdict is a pass. */
    void finish() throws Exception {
        try {
            boolean hasTalked = end(first).get("talked").getAsBoolean();
            if (suite != null) {
                suite.expect(test.parent.method().isPresent() ? 0 : -1);
                suite.count(hasTalked);
            }
            if (hasTalked) {
                JsonObject earlier = suite == null ? null : suite.failedVerdicts.get(test.getUniqueId().toString());
                judge(earlier == null ? explore() : earlier);
            } else if (suite == null && first.hasPassed()) {
                throw new ZooletException("cannot explore: the test used no server that it started itself");
            }
        } finally {
            if (suite == null) {
                exploration.close();
            }
        }
    }

    private JsonObject explore() throws Exception {
        TestScope repeating = scope.repeating();
        QuickReconnects reconnects = new QuickReconnects();
        try {
            repeating.open();
            Fields request = Fields.of("explore", new String[] {name}).with("later", suite == null ? 0 : suite.later());
            JsonObject step = exploration.ask(request);
            for (boolean isFirst = true; step.has("run"); isFirst = false) {
                if (suite != null) {
                    suite.showProgress(name, step.get("progress").getAsString(), isFirst);
                }
                step = repeat(step, repeating);
            }
            if (asksToRenew(step)) {
                test.shared.tryToRenew();
            }
            return step.getAsJsonArray("verdicts").get(0).getAsJsonObject();
        } finally {
            reconnects.stop();
            repeating.close();
        }
    }

    /** Returns the explorer's next step. */
    private JsonObject repeat(JsonObject order, TestScope repeating) {
        Outcome outcome = new Outcome();
        try {
            start(outcome, asksToRenew(order));
            repeating.allow();
        } catch (Exception | AssertionError e) {
            outcome.note(e);
            return end(outcome);
        }
        Repetition<C> repetition = new Repetition<>(outcome, () -> exploration.ask(Fields.of("settle", name)));
        if (order.get("untimed").getAsBoolean()) {
            Timeouts.without(() -> repetition.run(test));
        } else {
            repetition.run(test);
        }
        return end(outcome);
    }

    private void start(Outcome outcome, boolean renew) throws Exception {
        Fields start = Fields.of("start", name).with("rerun", test.rerunCommand());
        if (suite != null) {
            start = start.with("rebuilt", test.shared.makeReady(renew)).with("renews", test.shared.canRenew());
        }
        exploration.start(start, outcome);
        if (suite == null) {
            servers = exploration.newRun();
            servers.begin();
        }
    }

    private JsonObject end(Outcome outcome) {
        ExplorerRun ending = servers;
        servers = null;
        outcome.end();
        try {
            return exploration.ask(outcome.answer(name));
        } finally {
            if (ending != null) {
                ending.end();
            }
        }
    }

    private void judge(JsonObject verdict) {
        int exit = verdict.get("exit").getAsInt();
        String report = verdict.get("report").getAsString();
        // The suite's summary names a test that cannot be repeated, whose first run has passed as ever.
        if (exit == 0 || exit == CANNOT_EXPLORE && suite != null) {
            if (suite == null) {
                System.out.print(report);
            }
            return;
        }
        if (suite != null) {
            suite.failedVerdicts.put(test.getUniqueId().toString(), verdict);
        }
        if (exit == FOUND) {
            throw new AssertionError(report);
        }
        throw new ZooletException(report);
    }

    private static boolean asksToRenew(JsonObject step) {
        return Json.optional(step, "renew").map(JsonElement::getAsBoolean).orElse(false);
    }
}

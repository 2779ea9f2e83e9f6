package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** The dialogue with {@code zoolet explore-from-stdin}. It knows no test framework. */
final class Exploration implements AutoCloseable {
    private static final String ENDED = "{\"exit\": 2, \"report\": \"cannot explore: zoolet has ended\"}";

    private final BlockingQueue<JsonObject> messages = new LinkedBlockingQueue<>();
    private final Process explorer;
    private final Thread testThread = Thread.currentThread();
    /** Made as its message arrives, so that an "abandon" cannot overtake it. */
    private volatile Outcome current;
    private volatile boolean closed;

    /** What the explorer makes of a test. */
    static final class Verdict {
        final String report;
        final boolean hasPassed;
        final boolean hasFinding;
        /** The test skipped itself in a run with no fault. */
        final boolean wasSkipped;

        private Verdict(JsonObject message) {
            report = message.get("report").getAsString();
            hasPassed = message.get("exit").getAsInt() == 0;
            hasFinding = message.get("exit").getAsInt() == 1;
            wasSkipped = Json.optional(message, "skipped").isPresent();
        }
    }

    private Exploration(List<String> flags) {
        ProcessBuilder builder = ServerProcess.command("explore-from-stdin").redirectError(Redirect.INHERIT);
        builder.environment().compute("ZOOLET_REPLAY", (name, none) -> System.getenv(name));
        explorer = ServerProcess.launch(builder);
        new Background<>(this::receive);
        send(Json.tree(flags));
    }

    /** Calls {@code test} for each run that the explorer asks for. It runs the test, and notes how that went. */
    static Verdict explore(List<String> flags, Consumer<Outcome> test) {
        try (Exploration exploration = new Exploration(flags)) {
            JsonObject message = exploration.messages.take();
            while (message.has("run")) {
                exploration.run(message, test);
                message = exploration.messages.take();
            }
            return new Verdict(message);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ZooletException("the exploration was interrupted", e);
        }
    }

    @Override
    public void close() {
        closed = true;
        if (current != null) {
            current.end();
        }
        explorer.destroy();
    }

    private void run(JsonObject message, Consumer<Outcome> test) {
        if (!message.has("explorer")) {
            throw new ZooletException("cannot explore: the zoolet binary is older than this jar");
        }
        ExplorerRun run = new ExplorerRun(message.get("explorer").getAsString(), message.get("key").getAsString());
        Outcome outcome = current;
        run.begin();
        try {
            test.accept(outcome);
        } finally {
            run.end();
            outcome.end();
        }
        send(outcome.answer());
        run.stopServers();
    }

    private Void receive() throws IOException {
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(explorer.getInputStream(), UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                JsonObject message = Json.parse(line).getAsJsonObject();
                if (message.has("abandon")) {
                    abandon();
                    continue;
                }
                if (message.has("run")) {
                    current = new Outcome(message.get("run").getAsLong(), testThread);
                }
                messages.add(message);
            }
        } finally {
            messages.add(Json.parse(ENDED).getAsJsonObject());
            // With the explorer gone, nothing else would end a run that waits for its server.
            abandon();
        }
        return null;
    }

    private void abandon() {
        if (current != null && !closed) {
            current.abandon();
        }
    }

    private void send(Object json) {
        try {
            explorer.getOutputStream().write((json + "\n").getBytes(UTF_8));
            explorer.getOutputStream().flush();
        } catch (IOException e) {
            // It has ended, and its last message says why.
            explorer.destroy();
        }
    }
}

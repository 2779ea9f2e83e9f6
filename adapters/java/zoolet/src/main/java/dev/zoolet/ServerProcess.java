package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/**
 * A running zoolet binary. It stops when its standard input ends, so it cannot outlive this JVM,
 * however that dies. Waiting ignores interrupts, so that a test that timed out still cleans up.
 */
final class ServerProcess {
    private static final System.Logger LOG = System.getLogger("dev.zoolet");
    private static final String READY = "zoolet listening on ";
    private static final int WAIT_SECONDS = 60;
    private static final int LOG_LINES_KEPT = 20;

    private final Process process;
    private final CompletableFuture<String> lastLogLines;
    private final String address;
    private boolean stopped;

    /** Returns once the server accepts clients. */
    ServerProcess(List<String> arguments, String controlToken) {
        process = launch(arguments, controlToken);
        lastLogLines = inBackground(this::forwardLog);
        String line = inBackground(process.inputReader(UTF_8)::readLine)
                .completeOnTimeout(null, WAIT_SECONDS, SECONDS)
                .join();
        if (line == null || !line.startsWith(READY)) {
            throw failure("zoolet did not start", end());
        }
        address = line.substring(READY.length());
    }

    /** The first endpoint, as {@code host:port}. */
    String address() {
        return address;
    }

    synchronized void stop() {
        if (stopped) {
            return;
        }
        stopped = true;
        int status = end();
        if (status != 0) {
            throw failure("zoolet failed", status);
        }
    }

    private static Process launch(List<String> arguments, String controlToken) {
        List<String> command = new ArrayList<>(List.of(Binary.locate(), "--stop-with-stdin"));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command);
        // These are meant for the developer's own server, whose data a reset here would wipe.
        builder.environment().keySet().removeIf(name -> name.startsWith("ZOOLET_"));
        if (controlToken != null) {
            // Not an argument, since other users can read those.
            builder.environment().put("ZOOLET_CONTROL_TOKEN", controlToken);
        }
        try {
            return builder.start();
        } catch (IOException e) {
            throw new ZooletException(e.getMessage() + ". " + Binary.HOW_TO_INSTALL, e);
        }
    }

    private int end() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            process.destroy();
        }
        if (process.onExit().completeOnTimeout(null, WAIT_SECONDS, SECONDS).join() == null) {
            process.destroyForcibly().onExit().join();
        }
        return process.exitValue();
    }

    private ZooletException failure(String what, int status) {
        String log = lastLogLines.exceptionally(Throwable::toString).completeOnTimeout("", WAIT_SECONDS, SECONDS).join();
        return new ZooletException(what + " (exit status " + status + "): " + log);
    }

    private String forwardLog() throws IOException {
        Deque<String> last = new ArrayDeque<>();
        try (BufferedReader log = process.errorReader(UTF_8)) {
            for (String line = log.readLine(); line != null; line = log.readLine()) {
                LOG.log(line.contains("WARN") || line.contains("ERROR") ? Level.WARNING : Level.DEBUG, line);
                last.addLast(line);
                if (last.size() > LOG_LINES_KEPT) {
                    last.removeFirst();
                }
            }
        }
        return String.join("\n", last);
    }

    private static CompletableFuture<String> inBackground(Callable<String> read) {
        CompletableFuture<String> result = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            try {
                result.complete(read.call());
            } catch (Exception e) {
                result.completeExceptionally(e);
            }
        });
        thread.setName("zoolet-output");
        thread.setDaemon(true);
        thread.start();
        return result;
    }
}

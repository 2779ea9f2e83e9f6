package dev.zoolet.upstream;

import dev.zoolet.upstream.Result.Status;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * Runs a suite on a server, several classes at a time, and writes target/results/SUITE-SERVER/.
 * Arguments: the suite, the server, and the simple names of the classes if not all.
 */
final class Run {
    private static final int JOBS = Integer.parseInt(System.getenv().getOrDefault("JOBS", "8"));
    private static final int CLASS_TIMEOUT_MINUTES = 30;
    private static final List<String> JVM_FLAGS = List.of(
            "-ea",
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    /** These classes set a property after their server has started, which a separate process cannot notice. */
    private static final Map<String, String> LATE_PROPERTIES = Map.of(
            "BufferSizeTest", "-Djute.maxbuffer=100",
            "SaslAuthDesignatedClientTest", "-Dzookeeper.letAnySaslUserDoX=anyone",
            "SaslSuperUserTest", "-Dzookeeper.superUser.1=other_super");

    private final Exclusions exclusions = new Exclusions();
    private final Suite suite;
    private final boolean onZoolet;
    private final Path directory;
    private final BlockingQueue<Integer> freeSlots = new ArrayBlockingQueue<>(JOBS);

    private Run(Suite suite, String server) throws IOException {
        this.suite = suite;
        this.onZoolet = server.equals("zoolet");
        this.directory = directory(suite, server);
        IntStream.rangeClosed(1, JOBS).forEach(freeSlots::add);
    }

    static Path directory(Suite suite, String server) {
        return Path.of("target", "results", suite + "-" + server).toAbsolutePath();
    }

    public static void main(String[] args) throws Exception {
        Suite suite = Suite.valueOf(args[0].toUpperCase(Locale.ROOT));
        List<String> names = List.of(args).subList(2, args.length);
        List<Class<?>> classes = suite.classes().stream()
                .filter(type -> names.isEmpty() || names.contains(type.getSimpleName()))
                .toList();
        for (String name : names) {
            if (classes.stream().noneMatch(type -> type.getSimpleName().equals(name))) {
                System.err.println("the " + suite + " suite has no class called " + name);
                System.exit(2);
            }
        }
        Runtime.getRuntime().addShutdownHook(new Thread(
                () -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        new Run(suite, args[1]).all(classes);
    }

    private void all(List<Class<?>> classes) throws Exception {
        FileUtils.deleteDirectory(directory.toFile());
        Files.createDirectories(directory);
        long startedNanos = System.nanoTime();
        List<Callable<List<Result>>> tasks = new ArrayList<>();
        classes.forEach(type -> tasks.add(() -> withRerun(type)));
        List<Result> results = new ArrayList<>();
        ExecutorService pool = Executors.newFixedThreadPool(JOBS);
        try {
            for (Future<List<Result>> task : pool.invokeAll(tasks)) {
                results.addAll(task.get());
            }
        } finally {
            pool.shutdownNow();
        }
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedNanos);
        results.sort(Comparator.comparing(Result::test));
        Files.write(directory.resolve("results.tsv"), results.stream().map(Result::line).toList());
        Files.writeString(directory.resolve("seconds"), Long.toString(seconds));
    }

    /** Many of these tests race against their own sleeps, so a failure gets a second try. */
    private List<Result> withRerun(Class<?> type) throws IOException, InterruptedException {
        Optional<String> reason = exclusions.reason(type);
        if (reason.isPresent()) {
            return List.of(new Result(type.getName(), Status.EXCLUDED, 0, reason.get()));
        }
        List<Result> results = attempt(type, List.of(), type.getName());
        List<String> failed = results.stream().filter(Result::failed).map(Result::method).distinct().toList();
        if (!failed.isEmpty()) {
            List<String> again = failed.contains("") ? List.of() : failed;
            results = Stream.concat(
                            results.stream().filter(first -> !again.isEmpty() && !again.contains(first.method())),
                            attempt(type, again, type.getName() + ".rerun").stream().map(Result::onRerun))
                    .toList();
        }
        System.out.printf(
                "%s: %s: %d passed, %d failed%n",
                directory.getFileName(),
                type.getSimpleName(),
                results.stream().filter(Result::passed).count(),
                results.stream().filter(Result::failed).count());
        return results;
    }

    private List<Result> attempt(Class<?> type, List<String> methods, String name)
            throws IOException, InterruptedException {
        Path file = Files.createFile(directory.resolve(name + ".tsv"));
        Path scratch = Files.createDirectory(directory.resolve(name + ".tmp"));
        int slot = freeSlots.take();
        List<String> command = java(type, scratch, slot);
        command.addAll(List.of(Worker.class.getName(), file.toString(), type.getName()));
        command.addAll(methods);
        Process worker = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve(name + ".log").toFile())
                .start();
        worker.waitFor(CLASS_TIMEOUT_MINUTES, TimeUnit.MINUTES);
        int status = worker.destroyForcibly().waitFor();
        freeSlots.add(slot);
        FileUtils.deleteQuietly(scratch.toFile());
        List<Result> results = new ArrayList<>(Result.readAll(file));
        if (status != 0) {
            results.add(new Result(type.getName(), Status.FAILED, 0, "its JVM ended with status " + status));
        }
        return results;
    }

    private List<String> java(Class<?> type, Path scratch, int slot) {
        List<String> command = new ArrayList<>(List.of("./isolate", "java"));
        command.addAll(JVM_FLAGS);
        command.addAll(List.of("-Djava.io.tmpdir=" + scratch, "-Dbuild.test.dir=" + scratch));
        String classPath = System.getProperty("java.class.path");
        if (suite == Suite.ZOOKEEPER) {
            // Apache's build sets these for all its tests. The first two give each JVM its own ports.
            command.addAll(List.of("-Dtest.junit.threads=" + JOBS, "-Dzookeeper.junit.threadid=" + slot));
            command.add("-Dzookeeper.DigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU=");
            Optional.ofNullable(LATE_PROPERTIES.get(type.getSimpleName())).ifPresent(command::add);
        }
        if (onZoolet && suite == Suite.ZOOKEEPER) {
            command.add("-Dzookeeper.serverCnxnFactory=dev.zoolet.upstream.ZooletFactory");
        }
        if (onZoolet) {
            classPath = "target/on-zoolet" + File.pathSeparator + classPath;
        }
        command.addAll(List.of("-cp", classPath));
        return command;
    }
}

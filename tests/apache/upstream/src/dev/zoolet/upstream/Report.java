package dev.zoolet.upstream;

import dev.zoolet.upstream.Result.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Prints the results of a suite, and fails if a test failed, or if zoolet did not pass one that
 * Apache passed. With both servers, a test that fails on Apache does not count against zoolet.
 * Arguments: the suite, then the servers.
 */
final class Report {
    private Report() {}

    public static void main(String[] args) throws IOException {
        Suite suite = Suite.valueOf(args[0].toUpperCase(Locale.ROOT));
        Map<String, List<Result>> byServer = new HashMap<>();
        for (String server : List.of(args).subList(1, args.length)) {
            byServer.put(server, summarize(Run.directory(suite, server)));
        }
        boolean good = byServer.size() == 1
                ? byServer.get(args[1]).stream().noneMatch(Result::failed)
                : compare(byServer.get("apache"), byServer.get("zoolet"));
        boolean ranSome = byServer.values().stream().allMatch(results -> results.stream().anyMatch(Result::passed));
        System.exit(good && ranSome ? 0 : 1);
    }

    private static List<Result> summarize(Path directory) throws IOException {
        List<Result> results = Result.readAll(directory.resolve("results.tsv"));
        System.out.printf(
                "%s: %d passed (%d on the second try), %d failed, %d disabled upstream, in %s s; logs in %s%n",
                directory.getFileName(),
                results.stream().filter(Result::passed).count(),
                count(results, Status.PASSED_ON_RERUN),
                count(results, Status.FAILED),
                count(results, Status.DISABLED),
                Files.readString(directory.resolve("seconds")),
                directory);
        results.stream()
                .filter(Result::failed)
                .forEach(result -> System.out.println("  failed: " + result.test() + ": " + result.message()));
        return results;
    }

    private static boolean compare(List<Result> apache, List<Result> zoolet) {
        List<String> passedOnZoolet = zoolet.stream().filter(Result::passed).map(Result::test).toList();
        List<String> onlyOnApache = apache.stream()
                .filter(Result::passed)
                .map(Result::test)
                .filter(test -> !passedOnZoolet.contains(test))
                .toList();
        System.out.println("passed on Apache but not on zoolet: " + onlyOnApache.size());
        onlyOnApache.forEach(test -> System.out.println("  " + test));
        return onlyOnApache.isEmpty();
    }

    private static long count(List<Result> results, Status status) {
        return results.stream().filter(result -> result.status() == status).count();
    }
}

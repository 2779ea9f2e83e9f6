package dev.zoolet.upstream;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * How one test ended: a line of a results file.
 *
 * @param test {@code Class#method}, followed by {@code [n]} for one case of a parameterized test, or
 *     the class alone when it failed as a whole
 */
record Result(String test, Status status, long millis, String message) {
    enum Status {
        PASSED,
        PASSED_ON_RERUN,
        FAILED,
        /** Its authors disabled it. */
        DISABLED,
        /** It is in excluded.txt. */
        EXCLUDED
    }

    static List<Result> readAll(Path file) throws IOException {
        return Files.readAllLines(file).stream().map(Result::parse).toList();
    }

    private static Result parse(String line) {
        String[] fields = line.split("\t", 4);
        return new Result(fields[0], Status.valueOf(fields[1]), Long.parseLong(fields[2]), fields[3]);
    }

    boolean passed() {
        return status == Status.PASSED || status == Status.PASSED_ON_RERUN;
    }

    boolean failed() {
        return status == Status.FAILED;
    }

    /** The method's name, or nothing when the class failed as a whole. */
    String method() {
        return test.contains("#") ? test.replaceAll(".*#|\\[.*", "") : "";
    }

    Result onRerun() {
        return passed() ? new Result(test, Status.PASSED_ON_RERUN, millis, message) : this;
    }

    String line() {
        return String.join("\t", test, status.name(), Long.toString(millis), message.replaceAll("\\s+", " "));
    }
}

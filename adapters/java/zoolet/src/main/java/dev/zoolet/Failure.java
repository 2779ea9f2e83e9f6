package dev.zoolet;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Describes a test's failure to the explorer, which judges it by its types and never by its words. */
final class Failure {
    private static final int CAUSES_MAX = 16;
    private static final int FRAMES_SHOWN = 6;
    private static final int MESSAGE_CHARS_MAX = 1024;
    private static final int TEXT_CHARS_MAX = 4096;
    private static final Pattern RUNTIME =
            Pattern.compile("(java|jdk|sun|com\\.sun|org\\.junit|org\\.opentest4j)\\..*");
    private static final Pattern LIBRARY = Pattern.compile(
            "org\\.apache\\.(zookeeper|curator)\\..*|dev\\.zoolet\\.(Background|ControlClient|(Tree)?Controls|ZooletServer)");
    private static final List<String> ASSUMPTIONS =
            Arrays.asList("org.opentest4j.TestAbortedException", "org.junit.internal.AssumptionViolatedException");

    private Failure() {}

    static JsonObject of(Throwable error) {
        List<Throwable> chain = withCauses(error);
        List<String> types = new ArrayList<>();
        for (Throwable link : chain) {
            for (Class<?> type = link.getClass(); type != Object.class; type = type.getSuperclass()) {
                types.add(type.getName());
            }
        }
        boolean isTimeout = isTimeoutOfJUnit(error);
        if (isTimeout) {
            // They tell where the test was when it was interrupted.
            chain.addAll(Arrays.asList(error.getSuppressed()));
        }
        String text = chain.stream()
                .map(link -> text(link.toString(), link.getStackTrace()))
                .collect(Collectors.joining("Caused by: "));
        JsonObject json = describe(error.toString(), text, chain.stream().map(Throwable::getStackTrace));
        json.add("types", Json.tree(types));
        json.addProperty("assertion", error instanceof AssertionError);
        json.addProperty("timeout", isTimeout);
        return json;
    }

    static JsonObject hang(StackTraceElement[] stack) {
        String message = "The test hangs";
        JsonObject json = describe(message, text(message, stack), Stream.<StackTraceElement[]>of(stack));
        json.add("types", Json.tree(Collections.emptyList()));
        json.addProperty("assertion", false);
        return json;
    }

    /** By name, since either JUnit may be missing from the class path. */
    static boolean isAssumption(Throwable error) {
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            if (ASSUMPTIONS.contains(type.getName())) {
                return true;
            }
        }
        return false;
    }

    private static JsonObject describe(String message, String text, Stream<StackTraceElement[]> stacks) {
        JsonObject json = new JsonObject();
        json.addProperty("message", cut(message, MESSAGE_CHARS_MAX).replaceAll("\\s+", " ").trim());
        json.addProperty("text", cut(text, TEXT_CHARS_MAX));
        stacks.flatMap(Failure::beyondRuntime)
                .filter(frame -> !LIBRARY.matcher(frame.getClassName()).matches())
                .findFirst()
                .ifPresent(frame -> json.addProperty("at", frame.toString()));
        return json;
    }

    private static List<Throwable> withCauses(Throwable error) {
        List<Throwable> chain = new ArrayList<>();
        // The limit also ends a cycle.
        for (Throwable link = error; link != null && chain.size() < CAUSES_MAX; link = link.getCause()) {
            chain.add(link);
        }
        return chain;
    }

    /** JUnit 5 throws the same type as a {@code Future} does, so only the thrower tells them apart. */
    private static boolean isTimeoutOfJUnit(Throwable error) {
        StackTraceElement[] stack = error.getStackTrace();
        return error instanceof TimeoutException && stack.length > 0 && stack[0].getClassName().startsWith("org.junit.")
                || error.getClass().getName().equals("org.junit.runners.model.TestTimedOutException");
    }

    private static String text(String message, StackTraceElement[] stack) {
        return beyondRuntime(stack)
                .limit(FRAMES_SHOWN)
                .map(frame -> "\n\tat " + frame)
                .collect(Collectors.joining("", cut(message, MESSAGE_CHARS_MAX), "\n"));
    }

    /** The frames above the test method's caller, less those of the JDK and JUnit. */
    private static Stream<StackTraceElement> beyondRuntime(StackTraceElement[] stack) {
        int end = 0;
        while (end < stack.length && !stack[end].getClassName().startsWith("org.junit.jupiter.engine.")) {
            end++;
        }
        return Arrays.stream(stack, 0, end).filter(frame -> !RUNTIME.matcher(frame.getClassName()).matches());
    }

    private static String cut(String text, int charsMax) {
        return text.substring(0, Math.min(text.length(), charsMax));
    }
}

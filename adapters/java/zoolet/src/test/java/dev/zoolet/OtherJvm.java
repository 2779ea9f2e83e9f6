package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.runner.JUnitCore;

/** Runs a class of tests in a JVM of its own which, like a build tool, hides System.err. */
record OtherJvm(int status, String output) {
    public static void main(String[] args) throws ClassNotFoundException {
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        Class<?> tests = Class.forName(args[0]);
        SummaryGeneratingListener junit5 = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(LauncherDiscoveryRequestBuilder.request().selectors(selectClass(tests)).build(), junit5);
        boolean hasPassed = junit5.getSummary().getTestsFoundCount() == 0
                ? JUnitCore.runClasses(tests).wasSuccessful()
                : junit5.getSummary().getTotalFailureCount() == 0;
        System.exit(hasPassed ? 0 : 1);
    }

    /** @param before the words that come before {@code java} in the command */
    static OtherJvm run(Class<?> tests, String... before) throws Exception {
        List<String> command = new ArrayList<>(List.of(before));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(OtherJvm.class.getName(), tests.getName()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new OtherJvm(process.waitFor(), output);
    }
}

package dev.zoolet;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Under {@code zoolet explore -- mvn test}, tells the explorer the type of each test's failure. JUnit finds it on
 * the class path, and it does nothing at other times.
 */
public final class ExplorerListener implements TestExecutionListener {
    /** For JUnit's service loader. */
    public ExplorerListener() {}

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            ExplorerRun.ofCommand().ifPresent(run -> result.getThrowable().ifPresent(run::report));
        }
    }
}

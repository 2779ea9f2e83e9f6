package dev.zoolet;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestWatcher;
import org.opentest4j.TestAbortedException;

/**
 * One run of an {@link Explore} test. Whether its failure is a finding is for the explorer to say, so JUnit
 * sees it as aborted.
 */
final class ExploredInvocation implements TestTemplateInvocationContext, InvocationInterceptor,
        TestExecutionExceptionHandler, LifecycleMethodExecutionExceptionHandler, TestWatcher {
    private final Outcome outcome;
    private final String name;
    private final List<Extension> extensions;
    private volatile boolean hasEnded;

    ExploredInvocation(Outcome outcome, String name, List<Extension> others) {
        this.outcome = outcome;
        this.name = name;
        extensions = others;
    }

    boolean hasEnded() {
        return hasEnded;
    }

    @Override
    public String getDisplayName(int number) {
        return "[" + number + "] " + name;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
        List<Extension> all = new ArrayList<>(extensions);
        all.add(this);
        return all;
    }

    @Override
    public <T> T interceptTestClassConstructor(
            Invocation<T> invocation, ReflectiveInvocationContext<Constructor<T>> call, ExtensionContext context) {
        try {
            return proceed(invocation);
        } catch (Throwable error) {
            throw abort(error);
        }
    }

    @Override
    public void interceptBeforeEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        proceed(invocation);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        proceed(invocation);
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        proceed(invocation);
    }

    @Override
    public void handleBeforeEachMethodExecutionException(ExtensionContext context, Throwable error) {
        throw abort(error);
    }

    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable error) {
        throw abort(error);
    }

    @Override
    public void handleAfterEachMethodExecutionException(ExtensionContext context, Throwable error) {
        throw abort(error);
    }

    @Override
    public void testSuccessful(ExtensionContext context) {
        hasEnded = true;
    }

    /** Also in another extension, where no handler can step in. */
    @Override
    public void testFailed(ExtensionContext context, Throwable error) {
        outcome.fail(error);
        hasEnded = true;
    }

    @Override
    public void testAborted(ExtensionContext context, Throwable reason) {
        outcome.skip(reason.getMessage());
        hasEnded = true;
    }

    @Override
    public void testDisabled(ExtensionContext context, Optional<String> reason) {
        outcome.skip(reason.orElse("disabled"));
        hasEnded = true;
    }

    private <T> T proceed(Invocation<T> invocation) throws Throwable {
        outcome.enterMethod();
        try {
            return invocation.proceed();
        } finally {
            outcome.leaveMethod();
        }
    }

    private RuntimeException abort(Throwable error) {
        if (isAssumption(error)) {
            return (RuntimeException) error;
        }
        outcome.fail(error);
        return new TestAbortedException("left to the explorer: " + error, error);
    }

    /** JUnit 5 honours those of JUnit 4 too, which need not be on the class path. */
    private static boolean isAssumption(Throwable error) {
        return error instanceof TestAbortedException
                || error.getClass().getName().matches("org\\.junit\\.(internal\\.)?AssumptionViolatedException");
    }
}

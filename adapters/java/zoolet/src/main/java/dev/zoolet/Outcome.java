package dev.zoolet;

import com.google.gson.JsonObject;

/** How one run of an {@link Exploration} goes, and the means to end it if it hangs. */
final class Outcome {
    private static final int INTERRUPT_INTERVAL_MS = 5000;

    private final long run;
    private final Thread testThread;
    /** Another than the test's thread while a timeout has a method run apart. */
    private Thread methodThread;
    private JsonObject failure;
    private String reasonToSkip;
    private boolean isAbandoned;
    private boolean hasEnded;

    Outcome(long run, Thread testThread) {
        this.run = run;
        this.testThread = testThread;
        methodThread = testThread;
    }

    /** Only the first of a run counts. */
    synchronized void fail(Throwable error) {
        if (failure == null) {
            failure = Failure.of(error);
        }
    }

    /** As in JUnit, a failure outweighs this. */
    synchronized void skip(String reason) {
        if (reasonToSkip == null) {
            reasonToSkip = String.valueOf(reason);
        }
    }

    /** Called on the thread that is about to run a method of the test. */
    synchronized void enterMethod() {
        methodThread = Thread.currentThread();
    }

    /** The interrupt was meant for the method that hung, and would cut the tear-down short. */
    synchronized void leaveMethod() {
        if (methodThread == Thread.currentThread()) {
            methodThread = testThread;
        }
        clearInterrupt();
    }

    /** Notes where the test hangs, and interrupts it until it ends, since its tear-down may hang too. */
    synchronized void abandon() {
        if (hasEnded || isAbandoned) {
            return;
        }
        isAbandoned = true;
        if (failure == null) {
            failure = Failure.hang(methodThread.getStackTrace());
        }
        new Background<>(this::interruptUntilEnded);
    }

    /** Called on the test's thread. */
    synchronized void end() {
        hasEnded = true;
        clearInterrupt();
        notifyAll();
    }

    synchronized Fields answer() {
        Fields answer = Fields.of("run", run);
        if (failure != null) {
            return answer.with("failure", failure);
        }
        return reasonToSkip == null ? answer : answer.with("skipped", reasonToSkip);
    }

    private void clearInterrupt() {
        if (isAbandoned) {
            Thread.interrupted();
        }
    }

    private synchronized Void interruptUntilEnded() throws InterruptedException {
        while (!hasEnded) {
            methodThread.interrupt();
            wait(INTERRUPT_INTERVAL_MS);
        }
        return null;
    }
}

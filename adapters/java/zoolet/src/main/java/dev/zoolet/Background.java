package dev.zoolet;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** A blocking call on a thread of its own, so that the wait for it can have a limit or be interrupted. */
final class Background<T> {
    private static final int WAIT_SECONDS = 60;

    private final FutureTask<T> task;

    Background(Callable<T> call) {
        task = new FutureTask<>(call);
        Thread thread = new Thread(task, "zoolet-background");
        thread.setDaemon(true);
        thread.start();
    }

    /** The result, however long it takes. */
    T get() throws InterruptedException, ExecutionException {
        return task.get();
    }

    /**
     * The result, unless the call fails, returns null or takes too long. An interrupt is put off
     * until then, so that a test that timed out still cleans up.
     */
    Optional<T> await() {
        long deadline = System.nanoTime() + SECONDS.toNanos(WAIT_SECONDS);
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return Optional.ofNullable(task.get(deadline - System.nanoTime(), NANOSECONDS));
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException | TimeoutException e) {
            return Optional.empty();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}

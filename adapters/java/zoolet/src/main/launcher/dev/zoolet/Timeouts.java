package dev.zoolet;

/** Switches JUnit's timeouts off for a run whose fault takes long. The explorer still ends one that hangs. */
final class Timeouts {
    private static final String MODE = "junit.jupiter.execution.timeout.mode";

    /** {@link Explore} tests may run side by side. */
    private static int untimedRuns;
    /** Null if the user has set none. */
    private static String usualMode;

    private Timeouts() {}

    static void without(Runnable run) {
        switchOff();
        try {
            run.run();
        } finally {
            switchOn();
        }
    }

    private static synchronized void switchOff() {
        if (untimedRuns++ == 0) {
            usualMode = System.setProperty(MODE, "disabled");
        }
    }

    private static synchronized void switchOn() {
        if (--untimedRuns > 0) {
            return;
        }
        if (usualMode == null) {
            System.clearProperty(MODE);
        } else {
            System.setProperty(MODE, usualMode);
        }
    }
}

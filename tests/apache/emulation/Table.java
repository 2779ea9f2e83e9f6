package dev.zoolet.emulation;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;

/** Prints a row for each check, with a column for each server. */
final class Table {
    static final int PATIENCE_SECONDS = 60;

    interface Check {
        Object run(String address) throws Exception;
    }

    private final String[] addresses;

    Table(String[] addresses) {
        this.addresses = addresses;
    }

    /** Runs the check against all servers at once. */
    List<String> outcomes(Check check) throws Exception {
        List<FutureTask<Object>> runs = new ArrayList<>();
        for (String address : addresses) {
            FutureTask<Object> run = new FutureTask<>(() -> check.run(address));
            Thread thread = new Thread(run);
            thread.setDaemon(true);
            thread.start();
            runs.add(run);
        }
        List<String> outcomes = new ArrayList<>();
        for (FutureTask<Object> run : runs) {
            outcomes.add(String.valueOf(run.get()));
        }
        return outcomes;
    }

    void row(String name, Check check) throws Exception {
        print(name, outcomes(check));
    }

    static void print(String name, List<String> outcomes) {
        System.out.println(name + ": " + String.join(" | ", outcomes));
    }
}

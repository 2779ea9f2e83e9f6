// Its package gives it the method that ZooKeeperMain's own main calls.
package org.apache.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.util.ServiceUtils;

/**
 * Runs Apache's shell many times in one JVM.
 *
 * <p>A request is a line of fields in base64: standard input, and then the arguments. Its answer is
 * the exit status, and standard output and standard error in base64.
 */
public final class RepeatedShell {
    private static final int PATIENCE_MS = 60_000;

    private RepeatedShell() {}

    /** Unwinds the shell where it would end the JVM. */
    private static final class Exit extends Error {
        private static final long serialVersionUID = 1;
        private final int status;

        Exit(int status) {
            this.status = status;
        }
    }

    public static void main(String[] unused) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        var answers = System.out;
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        System.setOut(new PrintStream(out, true, UTF_8));
        System.setErr(new PrintStream(err, true, UTF_8));
        ServiceUtils.setSystemExitProcedure(status -> {
            throw new Exit(status);
        });
        for (String line; (line = requests.readLine()) != null; ) {
            String[] fields = Arrays.stream(line.split(",", -1))
                    .map(field -> new String(Base64.getDecoder().decode(field), UTF_8))
                    .toArray(String[]::new);
            out.reset();
            err.reset();
            System.setIn(new ByteArrayInputStream(fields[0].getBytes(UTF_8)));
            int status = run(Arrays.copyOfRange(fields, 1, fields.length));
            answers.println(status + "," + encode(out) + "," + encode(err));
        }
    }

    private static int run(String[] arguments) throws Exception {
        var shell = new ZooKeeperMain(arguments);
        try {
            shell.run();
            throw new IllegalStateException("the shell asked for no exit");
        } catch (Exit exit) {
            return exit.status;
        } catch (IllegalArgumentException uncaught) {
            return 1;
        } finally {
            abandon(shell);
        }
    }

    /** Lets the shell print the events that are due, and leaves its session to expire, as an exit would. */
    private static void abandon(ZooKeeperMain shell) throws InterruptedException {
        if (!shell.zk.getState().isAlive()) {
            shell.zk.close(PATIENCE_MS);
            return;
        }
        // One thread runs callbacks and prints events, in order.
        var muted = new CountDownLatch(1);
        shell.zk.sync("/", (code, path, context) -> {
            shell.printWatches = false;
            muted.countDown();
        }, null);
        muted.await();
        shell.zk.getTestable().injectSessionExpiration();
    }

    private static String encode(ByteArrayOutputStream bytes) {
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }
}

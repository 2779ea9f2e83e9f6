import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingCluster;

/**
 * Runs one TestingCluster after another in a warm JVM, as a test suite does.
 *
 * <p>Each line of standard input is a command: "start" prints the ports of three new members, "kill
 * PORT" stops one, and "close" stops the rest and prints an empty line.
 */
final class Clusters {
    private Clusters() {}

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        TestingCluster cluster = null;
        for (String command = input.readLine(); command != null; command = input.readLine()) {
            if (command.equals("start")) {
                cluster = new TestingCluster(3);
                cluster.start();
                List<String> ports = new ArrayList<>();
                cluster.getInstances().forEach(member -> ports.add(Integer.toString(member.getPort())));
                System.out.println(String.join(" ", ports));
            } else if (command.equals("close")) {
                cluster.close();
                System.out.println();
            } else {
                for (InstanceSpec member : cluster.getInstances()) {
                    if (command.equals("kill " + member.getPort())) {
                        cluster.killServer(member);
                    }
                }
            }
        }
        Runtime.getRuntime().halt(0);
    }
}

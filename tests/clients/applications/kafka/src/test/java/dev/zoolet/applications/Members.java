package dev.zoolet.applications;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Three zoolet processes on loopback that form an ensemble. */
final class Members implements AutoCloseable {
    static final List<Integer> IDS = List.of(1, 2, 3);

    private final Path directory;
    private final List<Integer> ports = freePorts(3 * IDS.size());
    private final Map<Integer, Process> processes = new HashMap<>();

    Members(Path directory) throws IOException {
        this.directory = directory;
        String servers = IDS.stream()
                .map(id -> "server.%d=127.0.0.1:%d:%d;%s\n".formatted(id, ports.get(id + 2), ports.get(id + 5), address(id)))
                .collect(Collectors.joining());
        for (int id : IDS) {
            Path home = Files.createDirectories(home(id));
            Files.writeString(home.resolve("myid"), id + "\n");
            Files.writeString(
                    home.resolve("zoo.cfg"), "tickTime=2000\nadmin.enableServer=false\ndataDir=" + home + "\n" + servers);
        }
    }

    String connectString() {
        return IDS.stream().map(this::address).collect(Collectors.joining(","));
    }

    void start(int id) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                System.getenv("ZOOLET_BIN"), "--stop-with-stdin", "--config", home(id).resolve("zoo.cfg").toString());
        // The checker that runs this suite cannot follow several processes.
        builder.environment().keySet().removeIf(name -> name.startsWith("ZOOLET_"));
        builder.redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.appendTo(home(id).resolve("log").toFile()));
        processes.put(id, builder.start());
    }

    /** Sends SIGTERM, as {@code docker stop} does. */
    void stop(int id) throws InterruptedException {
        Process process = processes.remove(id);
        process.toHandle().destroy();
        assertEquals(0, process.waitFor(), "the exit code of member " + id);
    }

    /** The mode that {@code srvr} gives, or an empty string if the member does not serve. */
    String mode(int id) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), ports.get(id - 1))) {
            socket.getOutputStream().write("srvr".getBytes(US_ASCII));
            String answer = new String(socket.getInputStream().readAllBytes(), US_ASCII);
            return answer.lines().filter(line -> line.startsWith("Mode: ")).findAny().orElse("").replace("Mode: ", "");
        } catch (IOException down) {
            return "";
        }
    }

    @Override
    public void close() {
        processes.values().forEach(process -> process.destroyForcibly().onExit().join());
    }

    private Path home(int id) {
        return directory.resolve("member-" + id);
    }

    private String address(int id) {
        return "127.0.0.1:" + ports.get(id - 1);
    }

    /** Members must know each other's ports before they start, so port 0 will not do. */
    private static List<Integer> freePorts(int count) throws IOException {
        List<ServerSocket> held = new ArrayList<>();
        while (held.size() < count) {
            held.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        }
        List<Integer> ports = held.stream().map(ServerSocket::getLocalPort).toList();
        for (ServerSocket socket : held) {
            socket.close();
        }
        return ports;
    }
}

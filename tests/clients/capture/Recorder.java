package dev.zoolet.clients;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.concurrent.Semaphore;

/** A relay on loopback that writes down each frame before it passes it on. */
final class Recorder {
    private static final int PING_XID = -2;
    private static final int ROW_BYTES = 32;

    /** Gains a permit for each answered ping. */
    final Semaphore pings = new Semaphore(0);

    private final InetAddress loopback = InetAddress.getLoopbackAddress();
    private final ServerSocket listener = new ServerSocket(0, 0, loopback);
    private final StringBuffer text = new StringBuffer();
    private volatile Socket client;

    Recorder(int serverPort) throws IOException {
        new Thread(() -> accept(serverPort)).start();
    }

    String address() {
        return loopback.getHostAddress() + ":" + listener.getLocalPort();
    }

    void disconnect() throws IOException {
        client.close();
    }

    void line(String line) {
        text.append(line + "\n");
    }

    String text() {
        return text.toString();
    }

    private void accept(int serverPort) {
        try {
            while (true) {
                Socket accepted = listener.accept();
                client = accepted;
                Socket server = new Socket(loopback, serverPort);
                new Thread(() -> relay('>', accepted, server)).start();
                new Thread(() -> relay('<', server, accepted)).start();
            }
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private void relay(char direction, Socket from, Socket to) {
        try (from; to) {
            DataInputStream input = new DataInputStream(from.getInputStream());
            while (true) {
                int length = input.readInt();
                ByteBuffer frame = ByteBuffer.allocate(4 + length).putInt(length).put(input.readNBytes(length));
                text.append(dump(direction, frame.array()));
                to.getOutputStream().write(frame.array());
                if (direction == '<' && frame.getInt(4) == PING_XID) {
                    pings.release();
                }
            }
        } catch (IOException closed) {
            // Either side hung up, and now both have.
        }
    }

    private static String dump(char direction, byte[] frame) {
        StringBuilder rows = new StringBuilder();
        for (int start = 0; start < frame.length; start += ROW_BYTES) {
            int end = Math.min(start + ROW_BYTES, frame.length);
            String hex = HexFormat.of().formatHex(frame, start, end).replaceAll(".{8}", "$0 ");
            rows.append(String.format("%c %-72s|", start == 0 ? direction : ' ', hex));
            for (int index = start; index < end; index++) {
                rows.append(frame[index] >= ' ' && frame[index] <= '~' ? (char) frame[index] : '.');
            }
            rows.append("|\n");
        }
        return rows.toString();
    }
}

package dev.zoolet;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.Socket;

/** A server that the explorer runs for as long as a connection to it is open. */
final class ExplorerServer implements Host {
    private final Socket connection;
    private final JsonObject description;

    ExplorerServer(Socket connection, JsonObject description) {
        this.connection = connection;
        this.description = description;
    }

    @Override
    public String controlAddress() {
        return description.get("control").getAsString();
    }

    /** The exploration's flags can give it more endpoints than the test asked for. */
    String connectString() {
        return description.get("connect").getAsString();
    }

    /** Null if it has none. */
    String controlToken() {
        return Json.optional(description, "token").map(JsonElement::getAsString).orElse(null);
    }

    @Override
    public void stop() {
        try (Socket ending = connection) {
            ending.shutdownOutput();
            ending.getInputStream().read();
        } catch (IOException e) {
            // The run has ended, and its servers with it.
        }
    }
}

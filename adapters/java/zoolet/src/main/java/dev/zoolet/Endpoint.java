package dev.zoolet;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Optional;

/** One of the addresses that serve the tree. */
public final class Endpoint extends Reply {
    /** What an endpoint can do with a client. */
    public enum State {
        /** It serves it. */
        RUNNING,
        /** It accepts the connection, and closes it. */
        STOPPED,
        /** It refuses the connection. */
        REFUSING,
        /** It accepts the connection, and never answers. */
        SILENT
    }

    Endpoint(JsonObject json) {
        super(json);
    }

    /** Its place among the endpoints, from 0. */
    public int index() {
        return json.get("index").getAsInt();
    }

    /** The {@code host:port} that it listens on. */
    public String address() {
        return json.get("address").getAsString();
    }

    /** Whether it accepts ZooKeeper clients. */
    public boolean running() {
        return json.get("running").getAsBoolean();
    }

    /** Its name, if {@link ZooletServer#addEndpoint} made it. */
    public Optional<String> name() {
        return Json.optional(json, "name").map(JsonElement::getAsString);
    }

    /** What it does with a client. */
    public State state() {
        return Json.constant(State.class, json.get("state"));
    }

    /** The member of the ensemble that it leads to. */
    public Optional<Integer> member() {
        return Json.optional(json, "member").map(JsonElement::getAsInt);
    }
}

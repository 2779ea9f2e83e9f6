package dev.zoolet;

import com.google.gson.JsonObject;
import java.util.Locale;

/**
 * A watch that the server holds.
 *
 * @param session the id of the session that set it
 * @param path the node it is on
 * @param kind what fires it
 */
public record Watch(long session, String path, Kind kind) {
    /** The kinds of watch. */
    public enum Kind {
        /** Set by getData or exists; fires once. */
        DATA,
        /** Set by getChildren; fires once. */
        CHILD,
        /** Set by addWatch, on one node. */
        PERSISTENT,
        /** Set by addWatch, on a subtree. */
        RECURSIVE
    }

    static Watch read(JsonObject json) {
        return new Watch(
                Json.id(json.get("session")),
                json.get("path").getAsString(),
                Kind.valueOf(json.get("kind").getAsString().toUpperCase(Locale.ROOT)));
    }
}

package dev.zoolet;

import com.google.gson.JsonObject;
import java.util.List;

/** A node and all that is below it, as they stood when this was read. */
public final class Subtree extends Reply {
    Subtree(JsonObject json) {
        super(json);
    }

    /** How many nodes it has, its top included. */
    public int count() {
        return json.get("count").getAsInt();
    }

    /** The first of their paths, sorted. */
    public List<String> paths() {
        return Json.strings(json.get("paths"));
    }

    /** Lets a recursive delete go ahead only if none of the nodes has come, gone or changed. */
    public String fingerprint() {
        return json.get("fingerprint").getAsString();
    }
}

package dev.zoolet;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A live session. */
public final class Session extends Reply {
    Session(JsonObject json) {
        super(json);
    }

    /** What the client's {@code getSessionId()} returns. */
    public long id() {
        return Json.id(json.get("id"));
    }

    /** The timeout that was negotiated. */
    public Duration timeout() {
        return Duration.ofMillis(json.get("timeoutMs").getAsLong());
    }

    /** The client's {@code host:port}, while it is connected. */
    public Optional<String> address() {
        return Json.optional(json, "address").map(JsonElement::getAsString);
    }

    /** The index of the endpoint that it uses, while it is connected. */
    public Optional<Integer> endpoint() {
        return Json.optional(json, "endpoint").map(JsonElement::getAsInt);
    }

    /** Whether {@link ZooletServer#partition} has cut it off. */
    public boolean partitioned() {
        return json.get("partitioned").getAsBoolean();
    }

    /** The paths of the nodes it owns. */
    public List<String> ephemerals() {
        return Json.strings(json.get("ephemerals"));
    }

    /** The watches it has set. */
    public List<Watch> watches() {
        return Json.objects(json.get("watches"), Watch::read);
    }

    /** The name of its endpoint, if that has one. */
    public Optional<String> endpointName() {
        return Json.optional(json, "endpointName").map(JsonElement::getAsString);
    }

    /** The member of the ensemble that it is connected to. */
    public Optional<Integer> member() {
        return Json.optional(json, "member").map(JsonElement::getAsInt);
    }

    /** How many nodes it owns, also beyond {@link SessionFilter#itemLimit}. */
    public int ephemeralCount() {
        return json.get("ephemeralCount").getAsInt();
    }

    /** How many watches it has, also beyond {@link SessionFilter#itemLimit}. */
    public int watchCount() {
        return json.get("watchCount").getAsInt();
    }
}

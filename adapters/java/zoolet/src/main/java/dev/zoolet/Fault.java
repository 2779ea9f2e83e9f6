package dev.zoolet;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.math.BigInteger;
import java.time.Duration;

/**
 * What to do to which requests. Start from an action and narrow it; each method returns a new fault.
 *
 * <pre>{@code
 * server.addFault(Fault.dropReply().op("create").path("/locks/*").times(1));
 * }</pre>
 */
public final class Fault {
    private final JsonObject fields;

    Fault(JsonObject fields) {
        this.fields = fields;
    }

    /** Answers with the error of this name, such as {@code NoAuth}, and does not apply the request. */
    public static Fault error(String name) {
        return action("error").with("error", new JsonPrimitive(name));
    }

    /** Holds the request up. Replies stay in order. */
    public static Fault delay(Duration delay) {
        return action("delay").with("delayMs", new JsonPrimitive(delay.toMillis()));
    }

    /** Closes the connection before the request is applied. */
    public static Fault dropRequest() {
        return action("drop-request");
    }

    /** Applies the request, then closes the connection instead of replying. */
    public static Fault dropReply() {
        return action("drop-reply");
    }

    /** Matches only this operation, such as {@code create} or {@code setData}, also inside a multi. */
    public Fault op(String operation) {
        return with("op", new JsonPrimitive(operation));
    }

    /** Matches only the paths that fit this glob. */
    public Fault path(String glob) {
        return with("path", new JsonPrimitive(glob));
    }

    /** Matches only the requests of this session. */
    public Fault session(long id) {
        return with("session", new JsonPrimitive(Json.hex(id)));
    }

    /** Lets the first {@code count} matching requests through. */
    public Fault skip(int count) {
        return with("skip", new JsonPrimitive(count));
    }

    /** Fires at most {@code count} times. */
    public Fault times(int count) {
        return with("times", new JsonPrimitive(count));
    }

    /** Fires by chance, from 0 to 1. The same seed, taken as unsigned, makes the same choices. */
    public Fault probability(double probability, long seed) {
        return with("probability", new JsonPrimitive(probability))
                .with("seed", new JsonPrimitive(new BigInteger(Long.toUnsignedString(seed))));
    }

    /** The rule as JSON. */
    @Override
    public String toString() {
        return fields.toString();
    }

    JsonObject json() {
        return fields;
    }

    private static Fault action(String action) {
        return new Fault(new JsonObject()).with("action", new JsonPrimitive(action));
    }

    private Fault with(String name, JsonPrimitive value) {
        JsonObject copy = new JsonObject();
        fields.entrySet().forEach(field -> copy.add(field.getKey(), field.getValue()));
        copy.add(name, value);
        return new Fault(copy);
    }
}

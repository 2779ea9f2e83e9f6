package dev.zoolet;

import com.google.gson.JsonObject;

/**
 * A fault that the server holds, as it stood when this was read.
 *
 * @param id what {@link ZooletServer#removeFault} takes
 * @param fired how many requests it has acted on
 * @param fault what it matches and does
 */
public record FaultRule(long id, long fired, Fault fault) {
    static FaultRule read(JsonObject json) {
        return new FaultRule(json.remove("id").getAsLong(), json.remove("fired").getAsLong(), new Fault(json));
    }
}

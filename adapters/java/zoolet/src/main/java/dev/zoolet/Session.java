package dev.zoolet;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A live session.
 *
 * @param id what the client's {@code getSessionId()} returns
 * @param timeout as negotiated
 * @param address the client's {@code host:port}, while it is connected
 * @param endpoint the index of the endpoint that it uses, while it is connected
 * @param partitioned whether {@link ZooletServer#partition} has cut it off
 * @param ephemerals the paths of the nodes it owns
 * @param watches the watches it has set
 */
public record Session(
        long id,
        Duration timeout,
        Optional<String> address,
        Optional<Integer> endpoint,
        boolean partitioned,
        List<String> ephemerals,
        List<Watch> watches) {

    static Session read(JsonObject json) {
        return new Session(
                Json.id(json.get("id")),
                Duration.ofMillis(json.get("timeoutMs").getAsLong()),
                Json.optional(json, "address").map(JsonElement::getAsString),
                Json.optional(json, "endpoint").map(JsonElement::getAsInt),
                json.get("partitioned").getAsBoolean(),
                Json.strings(json.get("ephemerals")),
                Json.objects(json.get("watches"), Watch::read));
    }
}

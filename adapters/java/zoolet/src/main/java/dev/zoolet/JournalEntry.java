package dev.zoolet;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.time.Instant;
import java.util.Optional;

/**
 * A request, an event, or a change in a session's state.
 *
 * @param seq its place in the journal, for {@link JournalFilter#after}
 * @param time by the server's clock
 * @param session the id of the session that it concerns
 * @param op such as {@code create}, {@code connect}, {@code expire} or {@code event}
 * @param path the node, if it concerns one
 * @param result such as {@code Ok}, {@code NoNode}, {@code drop-reply} or {@code NodeCreated}
 * @param zxid the server's zxid at the time
 */
public record JournalEntry(
        long seq, Instant time, long session, String op, Optional<String> path, String result, long zxid) {

    static JournalEntry read(JsonObject json) {
        return new JournalEntry(
                json.get("seq").getAsLong(),
                Instant.ofEpochMilli(json.get("timeMs").getAsLong()),
                Json.id(json.get("session")),
                json.get("op").getAsString(),
                Json.optional(json, "path").map(JsonElement::getAsString),
                json.get("result").getAsString(),
                Json.id(json.get("zxid")));
    }
}

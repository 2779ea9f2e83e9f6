package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** A node of the tree, as it stood when this was read. */
public final class Node extends Reply {
    /** What ends the life of a node. */
    public enum Kind {
        /** Only a delete. */
        PERSISTENT,
        /** The end of its session. */
        EPHEMERAL,
        /** The loss of its last child. */
        CONTAINER,
        /** Going unchanged for too long. */
        TTL
    }

    Node(JsonObject json) {
        super(json);
    }

    /** Where it is. */
    public String path() {
        return json.get("path").getAsString();
    }

    /** Its data, or null if it was stored as null. */
    public byte[] data() {
        return text().map(text -> text.getBytes(UTF_8)).orElseGet(() -> Json.optional(json, "base64")
                .map(encoded -> Base64.getDecoder().decode(encoded.getAsString()))
                .orElse(null));
    }

    /** Its data, if that is text. */
    public Optional<String> text() {
        return Json.optional(json, "data").map(JsonElement::getAsString);
    }

    /** What ends its life. */
    public Kind kind() {
        return Json.constant(Kind.class, json.get("kind"));
    }

    /** The id of the session that owns it, if it is ephemeral. */
    public Optional<Long> owner() {
        return Json.optional(json, "owner").map(Json::id);
    }

    /** How long it may go unchanged, if it is a TTL node. */
    public Optional<Duration> ttl() {
        return Json.optional(json, "ttlMs").map(ms -> Duration.ofMillis(ms.getAsLong()));
    }

    /** Entries such as {@code world:anyone:cdrwa}. */
    public List<String> acl() {
        return Json.strings(json.get("acl"));
    }

    /** Its versions, times and counts. */
    public NodeStat stat() {
        return new NodeStat(json.getAsJsonObject("stat"));
    }

    /** Lets an edit go ahead only if the node is still as it is here. */
    public String fingerprint() {
        return json.get("fingerprint").getAsString();
    }

    /** A page of its children: plain ones by name, then sequential ones by number. */
    public List<Child> children() {
        return Json.objects(json.get("children"), Child::new);
    }

    /** The watches on it, and the recursive ones above it. */
    public List<Watch> watchers() {
        return Json.objects(json.get("watchers"), Watch::read);
    }
}

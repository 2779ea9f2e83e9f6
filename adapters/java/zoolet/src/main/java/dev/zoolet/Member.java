package dev.zoolet;

import com.google.gson.JsonObject;

/** One server of a simulated ensemble. */
public final class Member extends Reply {
    /** What a member can be doing. */
    public enum Role {
        /** It is the only server, and there is no ensemble. */
        STANDALONE,
        /** It orders the writes. */
        LEADER,
        /** It follows the leader, and votes. */
        FOLLOWER,
        /** It follows the leader, and has no vote. */
        OBSERVER,
        /** It has no leader, and serves no client. */
        LOOKING,
        /** It has no leader, and serves only read-only clients. */
        READ_ONLY,
        /** It refuses connections. */
        STOPPED
    }

    Member(JsonObject json) {
        super(json);
    }

    /** Its server id. */
    public int id() {
        return json.get("id").getAsInt();
    }

    /** What it is doing. */
    public Role role() {
        return Json.constant(Role.class, json.get("role"));
    }

    /** The {@code host:port} of its endpoint. */
    public String address() {
        return json.get("address").getAsString();
    }

    /** The last transaction that it has applied. */
    public long zxid() {
        return Json.id(json.get("zxid"));
    }

    /** Whether it is cut off from the other members. */
    public boolean isolated() {
        return json.get("isolated").getAsBoolean();
    }

    /** Whether {@link ZooletServer#lagMember} holds it back. */
    public boolean lagging() {
        return json.get("lagging").getAsBoolean();
    }

    /** How many transactions it has yet to apply. */
    public long behind() {
        return json.get("behind").getAsLong();
    }

    /** How many sessions are connected to it. */
    public int sessions() {
        return json.get("sessions").getAsInt();
    }
}

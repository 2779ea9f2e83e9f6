package dev.zoolet;

/** What a node must be for an edit to go ahead. Each method returns a new precondition. */
public final class Precondition {
    final Fields fields;

    private Precondition(Fields fields) {
        this.fields = fields;
    }

    /** Any node will do. */
    public static Precondition none() {
        return new Precondition(Fields.NONE);
    }

    /** Its data has this version. */
    public Precondition version(int version) {
        return new Precondition(fields.with("version", version));
    }

    /** This transaction created it. A server that restarts in memory uses its zxids again. */
    public Precondition czxid(long czxid) {
        return new Precondition(fields.with("czxid", Json.hex(czxid)));
    }

    /** It has this {@link Node#fingerprint}, or for a recursive delete this {@link Subtree#fingerprint}. */
    public Precondition fingerprint(String fingerprint) {
        return new Precondition(fields.with("fingerprint", fingerprint));
    }
}

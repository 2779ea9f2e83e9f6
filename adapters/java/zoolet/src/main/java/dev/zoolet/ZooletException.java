package dev.zoolet;

/** The server could not start, died, or refused a call. The message names the cause. */
public final class ZooletException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ZooletException(String message) {
        super(message);
    }

    ZooletException(String message, Throwable cause) {
        super(message, cause);
    }
}

package dev.zoolet;

/** What runs a server that a builder has started: a process of its own, or the explorer. */
interface Host {
    /** The port for the controls, which no fault touches, as {@code host:port}. */
    String controlAddress();

    /** Returns once the server's ports and data directory are free. */
    void stop();
}

package dev.zoolet;

import com.google.gson.JsonObject;

/**
 * One of the addresses that serve the tree.
 *
 * @param index its place among the endpoints, from 0
 * @param address its {@code host:port}
 * @param running whether it accepts ZooKeeper clients
 */
public record Endpoint(int index, String address, boolean running) {
    static Endpoint read(JsonObject json) {
        return new Endpoint(
                json.get("index").getAsInt(), json.get("address").getAsString(), json.get("running").getAsBoolean());
    }
}

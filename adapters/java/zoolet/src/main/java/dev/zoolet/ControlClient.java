package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;

/** Calls the routes under /api. */
final class ControlClient {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final String address;
    private final String token;

    /** An HttpClient takes longer to make than a server takes to start, so it is made on first use. */
    private static final class Shared {
        static final HttpClient HTTP = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
    }

    ControlClient(String address, String token) {
        this.address = address;
        this.token = token;
    }

    /** Escapes one path segment or query value. */
    static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    JsonElement call(String method, String route) {
        return call(method, route, null);
    }

    JsonElement call(String method, String route, JsonObject body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + address + "/api/" + route))
                .timeout(TIMEOUT)
                .header("Content-Type", "application/json")
                .method(method, body == null ? BodyPublishers.noBody() : BodyPublishers.ofString(body.toString()));
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        String call = method + " /api/" + route;
        try {
            HttpResponse<String> response = Shared.HTTP.send(request.build(), BodyHandlers.ofString());
            if (response.statusCode() >= 300) {
                throw new ZooletException(call + " was refused (" + response.statusCode() + "): " + cause(response));
            }
            return Json.parse(response.body());
        } catch (IOException e) {
            throw new ZooletException(call + " did not reach zoolet on " + address + ": " + e, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ZooletException(call + " was interrupted", e);
        }
    }

    private static String cause(HttpResponse<String> response) {
        String body = response.body();
        return body.startsWith("{") ? Json.parse(body).getAsJsonObject().get("error").getAsString() : body;
    }
}

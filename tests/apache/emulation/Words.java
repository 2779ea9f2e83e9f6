package dev.zoolet.emulation;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The four-letter words that each server answers, and the form of the answers, without figures. */
final class Words {
    private static final String WORDS = "conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat wchc wchp wchs";
    /** zoolet's `mntr` has only some of the hundreds of lines that came with 3.6. */
    private static final int MNTR_LINES_BEFORE_METRICS = 20;

    private Words() {}

    public static void main(String[] addresses) throws Exception {
        Table table = new Table(addresses);
        table.row("words refused", address -> those(address, "not in the whitelist"));
        table.row("words unknown", address -> those(address, "\\A\\z"));
        table.row("srvr version", address -> find("version: ([\\d.]+)-", ask(address, "srvr")));
        table.row("srvr mean latency", address -> find("max: \\d+/([\\d.]+)/", ask(address, "srvr")).contains(".") ? "decimal" : "whole");
        table.row("srvr node count", address -> find("Node count: (\\d+)", ask(address, "srvr")));
        if (!ask(addresses[addresses.length - 1], "ruok").equals("imok")) {
            return;
        }
        table.row("conf keys", address -> find("(?m)^(\\w+)=", ask(address, "conf")));
        table.row("conf defaults", address -> find("(?m)^(?:tickTime|maxClientCnxns|m..SessionTimeout)=(.*)", ask(address, "conf")));
        table.row("dump headings", address -> find("(?m)^([A-Za-z].*):$", ask(address, "dump")).replaceAll("\\d+", "N"));
        table.row("wchs", address -> ask(address, "wchs").replace("\n", "\\n"));
        table.row("mntr keys", address -> {
            String answer = ask(address, "mntr");
            // zoolet does not count slow syncs in any release.
            String keys = find("(?m)^zk_(?!fsync_threshold)(\\S+)", answer);
            return answer.lines().count() > MNTR_LINES_BEFORE_METRICS ? "many" : keys;
        });
    }

    /** The words whose answer matches. A `hash` that is allowed may have nothing to tell. */
    private static String those(String address, String pattern) throws IOException {
        List<String> found = new ArrayList<>();
        for (String word : WORDS.split(" ")) {
            String answer = ask(address, word);
            boolean mayBeEmpty = word.equals("hash") && ask(address, "ruok").equals("imok");
            if (!mayBeEmpty && Pattern.compile(pattern).matcher(answer).find()) {
                found.add(word);
            }
        }
        return found.isEmpty() ? "none" : String.join(" ", found);
    }

    private static String find(String pattern, String answer) {
        return Pattern.compile(pattern).matcher(answer).results().map(match -> match.group(1)).collect(Collectors.joining(" "));
    }

    private static String ask(String address, String word) throws IOException {
        try (Socket socket = new Socket("127.0.0.1", Integer.parseInt(address.split(":")[1]))) {
            socket.setSoTimeout(Table.PATIENCE_SECONDS * 1000);
            socket.getOutputStream().write(word.getBytes(StandardCharsets.US_ASCII));
            try {
                return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            } catch (SocketException reset) {
                return "";
            }
        }
    }
}

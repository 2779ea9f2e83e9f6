package dev.zoolet.applications;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zoolet.ZooletServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.bookkeeper.client.BKException;
import org.apache.bookkeeper.client.BookKeeper;
import org.apache.bookkeeper.client.BookKeeper.DigestType;
import org.apache.bookkeeper.client.BookKeeperAdmin;
import org.apache.bookkeeper.client.LedgerHandle;
import org.apache.bookkeeper.conf.ClientConfiguration;
import org.apache.bookkeeper.conf.ServerConfiguration;
import org.apache.bookkeeper.server.EmbeddedServer;
import org.apache.bookkeeper.server.conf.BookieConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BookKeeperTest {
    private static final byte[] PASSWORD = {};

    @TempDir
    Path directory;

    @Test
    void aLedgerIsWrittenFencedReadAndDeleted() throws Exception {
        try (ZooletServer zoolet = ZooletServer.start()) {
            String metadata = "zk+hierarchical://" + zoolet.connectString() + "/ledgers";
            ServerConfiguration settings = bookieSettings(metadata);
            assertTrue(BookKeeperAdmin.format(settings, false, true), "the metadata is formatted");
            var bookie = EmbeddedServer.builder(new BookieConfiguration(settings)).build().getLifecycleComponentStack();
            try (bookie) {
                bookie.start();
                assertTrue(zoolet.sessions().stream().anyMatch(session ->
                        session.ephemerals().contains("/ledgers/available/127.0.0.1:" + settings.getBookiePort())));
                useALedger(new ClientConfiguration().setMetadataServiceUri(metadata));
            }
        }
    }

    private static void useALedger(ClientConfiguration settings) throws Exception {
        List<String> entries = IntStream.range(0, 100).mapToObj(number -> "entry " + number).toList();
        BookKeeper writer = new BookKeeper(settings);
        BookKeeper reader = new BookKeeper(settings);
        try {
            LedgerHandle written = writer.createLedger(1, 1, DigestType.CRC32, PASSWORD);
            for (String entry : entries) {
                written.addEntry(entry.getBytes(UTF_8));
            }

            // Opening a ledger that is still being written recovers it, by versioned writes to its node.
            LedgerHandle read = reader.openLedger(written.getId(), DigestType.CRC32, PASSWORD);
            var found = Collections.list(read.readEntries(0, read.getLastAddConfirmed()));
            assertEquals(entries, found.stream().map(entry -> new String(entry.getEntry(), UTF_8)).toList());
            assertThrows(BKException.BKLedgerFencedException.class, () -> written.addEntry(new byte[1]));

            reader.deleteLedger(written.getId());
            assertThrows(
                    BKException.BKNoSuchLedgerExistsOnMetadataServerException.class,
                    () -> reader.openLedger(written.getId(), DigestType.CRC32, PASSWORD));
        } finally {
            writer.close();
            reader.close();
        }
    }

    private ServerConfiguration bookieSettings(String metadata) throws IOException {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        ServerConfiguration settings = new ServerConfiguration()
                .setMetadataServiceUri(metadata)
                .setAllowLoopback(true)
                .setListeningInterface(NetworkInterface.getByInetAddress(loopback).getName())
                .setAdvertisedAddress(loopback.getHostAddress())
                .setJournalDirName(directory.resolve("journal").toString())
                .setLedgerDirNames(new String[] {directory.resolve("ledgers").toString()})
                .setJournalSyncData(false)
                .setDiskUsageThreshold(0.999f);
        // A bookie's port is part of its name, so it must be known in advance.
        try (ServerSocket free = new ServerSocket(0, 1, loopback)) {
            return settings.setBookiePort(free.getLocalPort());
        }
    }
}

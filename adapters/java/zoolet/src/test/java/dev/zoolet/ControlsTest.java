package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.curator.framework.state.ConnectionState.RECONNECTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ZooletExtension.class)
class ControlsTest extends WithClients {
    private static final Duration HOUR = Duration.ofHours(1);

    private ZooletServer server;
    private CuratorFramework client;
    private long session;

    @BeforeEach
    void connectOneClient(ZooletServer given) throws Exception {
        server = given;
        client = connect(server);
        session = sessionOf(client);
    }

    @Test
    void sessionsShowTheirEphemeralsAndEveryKindOfWatch() throws Exception {
        client.create().withMode(CreateMode.EPHEMERAL).forPath("/mine");
        client.getData().usingWatcher(new Change()).forPath("/mine");
        client.getChildren().usingWatcher(new Change()).forPath("/");
        client.watchers().add().withMode(AddWatchMode.PERSISTENT).usingWatcher(new Change()).forPath("/one");
        client.watchers().add().withMode(AddWatchMode.PERSISTENT_RECURSIVE).usingWatcher(new Change()).forPath("/all");

        Session listed = server.sessions().get(0);
        assertEquals(session, listed.id());
        assertEquals(Duration.ofMillis(SESSION_TIMEOUT_MS), listed.timeout());
        assertTrue(listed.address().orElseThrow().startsWith("127.0.0.1:"));
        assertEquals(List.of("/mine"), listed.ephemerals());
        Set<Watch> watches = Set.of(
                new Watch(session, "/mine", Watch.Kind.DATA),
                new Watch(session, "/", Watch.Kind.CHILD),
                new Watch(session, "/one", Watch.Kind.PERSISTENT),
                new Watch(session, "/all", Watch.Kind.RECURSIVE));
        assertEquals(watches, Set.copyOf(listed.watches()));
        assertEquals(watches, Set.copyOf(server.watches()));
    }

    @Test
    void aSessionOutlivesADisconnectAndARestart() throws Exception {
        for (Runnable drop : List.<Runnable>of(() -> server.disconnect(session), server::restart)) {
            CompletableFuture<?> back = next(client, RECONNECTED);
            drop.run();
            back.get();
            assertEquals(session, sessionOf(client));
        }
    }

    @Test
    void aPartitionedSessionHearsOfChangesOnceHealed() throws Exception {
        Change change = new Change();
        client.checkExists().usingWatcher(change).forPath("/news");
        server.partition(session);
        assertTrue(server.sessions().get(0).partitioned());
        connect(server).create().forPath("/news");
        assertFalse(change.isDone());

        server.heal(session);
        assertEquals(EventType.NodeCreated, change.get());
    }

    @Test
    void theClockExpiresAPartitionedSessionUnlessExpiryIsPaused() throws Exception {
        server.partition(session);
        server.pauseExpiry();
        server.advanceClock(HOUR);
        assertEquals(session, server.sessions().get(0).id());

        server.resumeExpiry();
        server.advanceClock(HOUR);
        assertTrue(server.sessions().stream().noneMatch(live -> live.id() == session));
        server.restart();
    }

    @Test
    void aFaultFiresWhereAndAsOftenAsItSays() throws Exception {
        Fault fault = Fault.error("NoAuth").op("create").path("/a*").session(session).skip(1).times(1);
        FaultRule rule = server.addFault(fault.probability(1, -1));
        client.create().forPath("/a1");
        client.create().forPath("/b");
        assertThrows(KeeperException.NoAuthException.class, () -> client.create().forPath("/a2"));
        client.create().forPath("/a2");
        assertEquals(1, server.faults().get(0).fired());

        server.addFault(server.faults().get(0).fault());
        server.removeFault(rule.id());
        assertEquals(List.of(0L), server.faults().stream().map(FaultRule::fired).toList());
        server.clearFaults();
        assertEquals(List.of(), server.faults());
    }

    @Test
    void aDroppedRequestIsNotAppliedAndADelayedOneIs() throws Exception {
        server.addFault(Fault.dropRequest().op("create").times(1));
        server.addFault(Fault.delay(Duration.ofMillis(1)).op("delete"));
        client.create().forPath("/once");
        client.delete().forPath("/once");
        assertEquals(List.of(1L, 1L), server.faults().stream().map(FaultRule::fired).toList());
    }

    @Test
    void anEndpointStopsAndStartsOnItsPort() {
        server.stopEndpoint(0);
        assertEquals(Endpoint.State.STOPPED, server.endpoints().get(0).state());
        server.startEndpoint(0);
        assertEquals(Endpoint.State.RUNNING, server.endpoints().get(0).state());
        assertEquals("127.0.0.1:" + server.port(), server.endpoints().get(0).address());
    }

    @Test
    void aCheckpointBringsTheTreeBack() throws Exception {
        String name = "one-node";
        client.create().forPath("/kept");
        server.checkpoint(name);
        client.create().forPath("/later");
        server.restore(name);

        assertEquals(Set.of("kept", "zookeeper"), Set.copyOf(connect(server).getChildren().forPath("/")));
        assertEquals(List.of(name), server.checkpoints());
        server.deleteCheckpoint(name);
        assertEquals(List.of(), server.checkpoints());
    }

    @Test
    void aResetReturnsToTheFixture(@TempDir Path directory) throws Exception {
        Path fixture = Files.writeString(directory.resolve("tree.yaml"), "/config/mode: fast\n");
        try (ZooletServer seeded = ZooletServer.builder().fixture(fixture).start()) {
            connect(seeded).setData().forPath("/config/mode", new byte[0]);
            seeded.reset();
            assertEquals("fast", new String(connect(seeded).getData().forPath("/config/mode"), UTF_8));
            closeClients();
        }
    }

    @Test
    void theJournalIsFiltered() throws Exception {
        assertNull(client.checkExists().forPath("/a&b c"));
        client.create().forPath("/a&b c");
        assertNotNull(client.checkExists().forPath("/a&b c"));

        JournalFilter filter = JournalFilter.all().session(session).op("exists").path("/a&b *");
        List<JournalEntry> entries = server.journal(filter);
        assertEquals(List.of("NoNode", "Ok"), entries.stream().map(JournalEntry::result).toList());
        assertEquals(Optional.of("/a&b c"), entries.get(0).path());
        assertEquals(entries.subList(1, 2), server.journal(filter.after(entries.get(0).seq())));
        assertEquals(1, server.journal(filter.limit(1)).size());
        assertEquals("connect", server.journal().get(0).op());
    }

    @Test
    void aRefusalNamesItsCause() {
        Exception badRule = assertThrows(ZooletException.class, () -> server.addFault(Fault.error("Nonsense")));
        assertTrue(badRule.getMessage().contains("Nonsense"), badRule.getMessage());
        Exception badName = assertThrows(ZooletException.class, () -> server.checkpoint("a b?"));
        assertTrue(badName.getMessage().contains("letters"), badName.getMessage());
        Exception badSession = assertThrows(ZooletException.class, () -> server.expire(-1));
        assertTrue(badSession.getMessage().contains("404"), badSession.getMessage());
    }
}

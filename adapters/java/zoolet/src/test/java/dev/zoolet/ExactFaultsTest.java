package dev.zoolet;

import static org.apache.curator.framework.state.ConnectionState.RECONNECTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ConnectException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Holds, waits, named endpoints and outages. */
@ExtendWith(ZooletExtension.class)
class ExactFaultsTest extends WithClients {
    @Test
    void aHeldRequestIsAppliedOnceReleased(ZooletServer server) throws Exception {
        CuratorFramework client = connect(server);
        FaultRule rule = server.addFault(Fault.hold().op("create").nthSession(1));
        client.create().inBackground().forPath("/job");

        Held held = server.waitForHeld(rule.id(), PATIENCE);
        assertEquals(List.of(held), server.held());
        assertEquals(
                List.of(Held.Kind.REQUEST, rule.id(), sessionOf(client), "create2", Optional.of("/job"), false),
                List.of(held.kind(), held.rule(), held.session(), held.op(), held.path(), held.delayed()));
        assertEquals(1, server.stats().held());
        server.waitForNoNode("/job", Duration.ZERO);

        server.release(held.id());
        assertEquals("/job", server.waitForNode("/job", PATIENCE).path());
    }

    @Test
    void aHeldReplyThatIsDroppedShowsInTheJournal(ZooletServer server) throws Exception {
        CuratorFramework client = connect(server);
        server.addFault(Fault.hold().after().op("create").times(1));
        client.create().inBackground().forPath("/job");
        Held held = server.waitForHeld(PATIENCE);
        assertEquals(Held.Kind.REPLY, held.kind());

        server.dropHeld(held.id());

        JournalEntry retry = server.waitForJournal(JournalFilter.all().op("create").result("NodeExists"), PATIENCE);
        List<JournalEntry> earlier = server.journal(JournalFilter.all().op("create").before(retry.seq()));
        assertEquals(Optional.of("Ok"), earlier.get(earlier.size() - 1).appliedResult());
    }

    @Test
    void aHeldEventArrivesOnceReleased(ZooletServer server) throws Exception {
        Change change = new Change();
        connect(server).checkExists().usingWatcher(change).inBackground().forPath("/flag");
        assertEquals(List.of(server.waitForWatch("/flag", PATIENCE)), server.watches(0, 1));
        FaultRule rule = server.addFault(Fault.hold().op("event"));
        server.createNode("/flag", new byte[0]);
        assertEquals(1, server.waitForFault(rule.id(), 1, PATIENCE).fired());
        assertFalse(change.isDone());

        server.release(server.held().get(0).id());
        assertEquals(EventType.NodeCreated, change.get());
    }

    @Test
    void anInterruptEndsAWait(ZooletServer server) {
        Thread.currentThread().interrupt();
        Exception failure = assertThrows(ZooletException.class, () -> server.waitForNode("/never", PATIENCE));
        assertTrue(Thread.interrupted());
        assertEquals("GET /api/wait/node?path=%2Fnever&timeoutMs=30000 was interrupted", failure.getMessage());
    }

    @Test
    void aWaitThatTimesOutSaysWhatItSaw(ZooletServer server) {
        server.createNode("/queue", new byte[0]);
        server.createNode("/queue/only", new byte[0]);
        assertEquals(1, server.waitForChildren("/queue", 1, Duration.ZERO).children().size());
        Exception late = assertThrows(ZooletException.class, () -> server.waitForChildren("/queue", 2, Duration.ZERO));
        assertTrue(late.getMessage().matches(".*timed out \\(408\\): .*\\b1\\b.*"), late.getMessage());
    }

    @Test
    void aClientWithItsOwnEndpointIsFoundAndCutOffByIt(ZooletServer server) throws Exception {
        connect(server);
        Endpoint own = server.addEndpoint("worker");
        CuratorFramework worker = connect(own.address());
        Session session = server.waitForSession("worker", PATIENCE);
        assertEquals(sessionOf(worker), session.id());
        assertEquals(Optional.of("worker"), session.endpointName());
        assertEquals(List.of(session), server.sessions(SessionFilter.all().endpoint("worker")));
        assertFalse(server.connectString().contains(own.address()));

        CompletableFuture<?> back = next(worker, RECONNECTED);
        server.refuseEndpoint(own.index());
        assertEquals(Endpoint.State.REFUSING, server.endpoint("worker").state());
        server.silenceEndpoint(own.index());
        assertEquals(Endpoint.State.SILENT, server.endpoint("worker").state());
        server.startEndpoint(own.index());
        back.get();
    }

    @Test
    void aClientWhoseEndpointRefusesDeclaresItsOwnSessionExpired(ZooletServer server) throws Exception {
        server.pauseExpiry();
        BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
        ZooKeeper client = new ZooKeeper(server.connectString(), 4000, event -> states.add(event.getState()));
        assertEquals(KeeperState.SyncConnected, states.take());

        server.refuseEndpoint(0);

        assertEquals(List.of(KeeperState.Disconnected, KeeperState.Expired), List.of(states.take(), states.take()));
        assertEquals(client.getSessionId(), server.sessions().get(0).id());
    }

    @Test
    void theControlsAnswerDuringAnOutageAndNoSessionExpires(ZooletServer server) throws Exception {
        long session = sessionOf(connect(server));
        server.beginOutage();
        assertThrows(ConnectException.class, () -> new Socket("127.0.0.1", server.port()).close());
        assertTrue(server.stats().outage());
        server.advanceClock(Duration.ofHours(1));
        server.endOutage();
        assertEquals(session, server.waitForSession(PATIENCE).id());
    }

    @Test
    void aSessionIsCutOffAtAChosenRequestAndExpiredByItsNode(ZooletServer server) throws Exception {
        CuratorFramework client = connect(server);
        long session = sessionOf(client);
        server.addFault(Fault.partition().after().op("create").times(1));
        client.create().withMode(CreateMode.EPHEMERAL).inBackground().forPath("/leader");

        assertEquals(Optional.of(session), server.waitForNode("/leader", PATIENCE).owner());
        assertEquals(session, server.expireOwner("/leader"));
        assertEquals(List.of(session), server.partitions());
        server.heal(session);
    }
}

package dev.zoolet.applications;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zoolet.Session;
import dev.zoolet.ZooletServer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KafkaTest {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final int PARTITIONS = 4;
    private static final int RECORDS = 200;

    private final Cluster cluster = new Cluster();
    private ZooletServer zoolet;
    private Members members;
    private Admin admin;

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        Optional.ofNullable(admin).ifPresent(open -> open.close(Duration.ZERO));
        cluster.close();
        Optional.ofNullable(zoolet).ifPresent(ZooletServer::close);
        Optional.ofNullable(members).ifPresent(Members::close);
    }

    @Test
    void twoBrokersSurviveControllerExpiryAndARestartOfZoolet() throws Exception {
        ZooletServer.Builder durable = ZooletServer.builder().dataDirectory(directory.resolve("zoolet"));
        zoolet = durable.start();
        startBrokers(zoolet.connectString());
        createReplicated("orders");
        produceAndConsume("orders", "at first");

        expireTheController();
        produceAndConsume("orders", "under the second controller");

        Set<Long> sessions = sessionIds();
        zoolet.close();
        zoolet = durable.listen(zoolet.connectString()).start();
        eventually("both brokers reconnect", () ->
                zoolet.sessions().stream().filter(session -> session.address().isPresent()).count() == 2);
        assertEquals(sessions, sessionIds(), "the brokers keep their sessions");
        createReplicated("invoices");
        produceAndConsume("invoices", "after the restart");

        // This needs the watches that the brokers set again, and a broker epoch that still rises.
        expireTheController();
        produceAndConsume("orders", "under the third controller");
        admin.deleteTopics(List.of("invoices")).all().get();
        eventually("the topic is gone", () -> admin.listTopics().names().get().equals(Set.of("orders")));
    }

    @Test
    void twoBrokersKeepTheirSessionsThroughARollingRestartOfThreeMembers() throws Exception {
        members = new Members(directory);
        for (int id : Members.IDS) {
            members.start(id);
        }
        startBrokers(members.connectString());
        createReplicated("orders");
        List<Long> epochs = cluster.epochs();
        List<Integer> controllers = cluster.controllers();

        // The leader goes first, so that there is an election whichever member wins it.
        List<Integer> order = new ArrayList<>(Members.IDS);
        int leader = order.stream().filter(id -> members.mode(id).equals("leader")).findAny().orElseThrow();
        Collections.rotate(order, -order.indexOf(leader));
        for (int id : order) {
            members.stop(id);
            createReplicated("without-" + id);
            produceAndConsume("without-" + id, "without member " + id);
            members.start(id);
            eventually("member " + id + " serves again", () -> !members.mode(id).isEmpty());
        }
        produceAndConsume("orders", "at the end");
        admin.deleteTopics(List.of("orders")).all().get();
        eventually("the topic is gone", () -> !admin.listTopics().names().get().contains("orders"));
        assertEquals(epochs, cluster.epochs());
        assertEquals(controllers, cluster.controllers());
    }

    private void startBrokers(String zooKeeper) throws Exception {
        cluster.addBroker(zooKeeper, directory);
        cluster.addBroker(zooKeeper, directory);
        admin = Admin.create(Map.of("bootstrap.servers", cluster.bootstrapServers()));
        eventually("both brokers are known", () -> admin.describeCluster().nodes().get().size() == 2);
    }

    private void expireTheController() throws Exception {
        int other = 1 - cluster.controllers().get(0);
        zoolet.expire(ownerOf("/controller").orElseThrow());
        eventually("broker " + other + " takes over", () -> cluster.controllers().equals(List.of(other)));
        assertEquals(ownerOf("/brokers/ids/" + other), ownerOf("/controller"));
        eventually("the old controller registers again", () -> ownerOf("/brokers/ids/" + (1 - other)).isPresent());
        eventually("it catches up", () -> isFullyReplicated("orders"));
    }

    private void createReplicated(String topic) throws Exception {
        admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 2))).all().get();
        eventually(topic + " is on both brokers", () -> isFullyReplicated(topic));
    }

    private boolean isFullyReplicated(String topic) throws Exception {
        var partitions = admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions();
        return partitions.size() == PARTITIONS && partitions.stream().allMatch(each -> each.isr().size() == 2);
    }

    /** The group goes on from its committed offsets, so it must get these records and no others. */
    private void produceAndConsume(String topic, String label) throws Exception {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", cluster.bootstrapServers(),
                "acks", "all",
                "group.id", "readers",
                "auto.offset.reset", "earliest");
        List<String> sent = IntStream.range(0, RECORDS).mapToObj(n -> "%s %03d".formatted(label, n)).toList();
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            var receipts = sent.stream().map(text -> producer.send(new ProducerRecord<>(topic, text, text))).toList();
            for (var receipt : receipts) {
                receipt.get();
            }
        }
        List<String> received = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic));
            eventually("all records arrive " + label, () -> {
                consumer.poll(Duration.ofMillis(200)).forEach(record -> received.add(record.value()));
                return received.size() >= RECORDS;
            });
            consumer.commitSync();
        }
        assertEquals(sent, received.stream().sorted().toList());
    }

    private Set<Long> sessionIds() {
        return zoolet.sessions().stream().map(Session::id).collect(toSet());
    }

    private Optional<Long> ownerOf(String path) {
        return zoolet.sessions().stream().filter(each -> each.ephemerals().contains(path)).map(Session::id).findAny();
    }

    /** Kafka announces none of these changes, so this asks until they have happened. */
    private static void eventually(String what, Callable<Boolean> condition) throws Exception {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!holds(condition)) {
            assertTrue(Instant.now().isBefore(deadline), "timed out until " + what);
            Thread.sleep(50);
        }
    }

    private static boolean holds(Callable<Boolean> condition) throws Exception {
        try {
            return condition.call();
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof RetriableException) {
                return false;
            }
            throw failure;
        }
    }
}

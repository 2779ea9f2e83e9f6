package dev.zoolet.applications;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import kafka.server.KafkaConfig;
import kafka.server.KafkaServer;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.utils.Time;
import scala.Option;

/** Kafka brokers in ZooKeeper mode, in this JVM and on loopback. */
final class Cluster implements AutoCloseable {
    private final List<KafkaServer> brokers = new ArrayList<>();

    /** Starts one more broker. Ids count from 0. */
    void addBroker(String zooKeeper, Path directory) {
        addBroker(zooKeeper, directory, Map.of());
    }

    void addBroker(String zooKeeper, Path directory, Map<String, String> more) {
        String id = Integer.toString(brokers.size());
        Properties settings = new Properties();
        settings.put("broker.id", id);
        settings.put("zookeeper.connect", zooKeeper);
        settings.put("listeners", "PLAINTEXT://127.0.0.1:0");
        settings.put("log.dirs", directory.resolve("broker-" + id).toString());
        settings.put("auto.create.topics.enable", "false");
        settings.put("offsets.topic.replication.factor", "2");
        settings.put("offsets.topic.num.partitions", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        settings.put("log.cleaner.enable", "false");
        settings.put("controlled.shutdown.enable", "false");
        settings.putAll(more);
        KafkaServer broker =
                new KafkaServer(KafkaConfig.fromProps(settings), Time.SYSTEM, Option.apply("broker-" + id), false);
        brokers.add(broker);
        broker.startup();
    }

    String bootstrapServers() {
        return brokers.stream()
                .map(broker -> "127.0.0.1:" + broker.boundPort(ListenerName.normalised("PLAINTEXT")))
                .collect(Collectors.joining(","));
    }

    /** The ids of the brokers that believe they are the controller. */
    List<Integer> controllers() {
        return brokers.stream()
                .filter(broker -> broker.kafkaController().isActive())
                .map(broker -> broker.config().brokerId())
                .toList();
    }

    /** A broker gets a new epoch whenever it has lost its session and registers again. */
    List<Long> epochs() {
        return brokers.stream().map(broker -> broker.kafkaController().brokerEpoch()).toList();
    }

    @Override
    public void close() {
        brokers.parallelStream().forEach(KafkaServer::shutdown);
    }
}

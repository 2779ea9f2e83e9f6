# Kafka on zoolet. From the top of the repository: docker compose -f docker/compose.yaml up
services:
  zookeeper:
    build: ..
    image: zoolet
    ports:
      - 127.0.0.1:2181:2181
    environment:
      ZOO_4LW_COMMANDS_WHITELIST: "*"
      # Turns on the inspector at http://localhost:2181, and the control routes.
      ZOOLET_CONTROL_TOKEN: ${ZOOLET_CONTROL_TOKEN:?choose a token for the inspector}
    volumes:
      - data:/data
      - datalog:/datalog

  kafka:
    image: confluentinc/cp-kafka:7.9.0
    depends_on:
      zookeeper:
        condition: service_healthy
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://localhost:9092
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1

volumes:
  data:
  datalog:

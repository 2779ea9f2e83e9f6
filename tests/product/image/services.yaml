# Services as people write them for other images. Each must turn healthy on zoolet's.
services:
  official-defaults:
    image: zookeeper

  official-bind-mounts:
    image: zookeeper
    volumes: [./data:/data, ./datalog:/datalog, ./logs:/logs, ./conf:/conf]

  official-own-user:
    image: zookeeper
    user: "1234"
    volumes: [data:/data, datalog:/datalog]

  official-extra-words:
    image: zookeeper
    environment:
      - ZOO_MY_ID=1
      - ZOO_SERVERS=server.1=0.0.0.0:2888:3888;2182
      - ZOO_CFG_EXTRA="quorumListenOnAllIPs=true" 4lw.commands.whitelist=ruok, mntr
    healthcheck:
      test: echo ruok | nc -w 2 localhost 2182 | grep imok

  confluent:
    image: confluentinc/cp-zookeeper
    command: [bash, -c, /etc/confluent/docker/run]
    environment:
      ZOOKEEPER_CLIENT_PORT: 32181
      KAFKA_OPTS: -Dzookeeper.4lw.commands.whitelist=ruok
    volumes: [./data:/var/lib/zookeeper/data, ./log:/var/lib/zookeeper/log]
    healthcheck:
      test: cub zk-ready confluent:32181 30 && echo ruok | nc localhost 32181 | grep imok

  confluent-without-capabilities:
    image: confluentinc/cp-zookeeper
    cap_drop: [ALL]
    environment:
      ZOOKEEPER_CLIENT_PORT: 2181

  bitnami-anonymous:
    image: bitnami/zookeeper
    entrypoint: /opt/bitnami/scripts/zookeeper/entrypoint.sh
    command: /opt/bitnami/scripts/zookeeper/run.sh
    environment: [ALLOW_ANONYMOUS_LOGIN=yes]
    volumes: [./zookeeper:/bitnami]
    healthcheck:
      test: [CMD, curl, -f, "http://localhost:8080/commands/ruok"]

  bitnami-auth-without-users:
    image: bitnami/zookeeper
    environment: [ZOO_ENABLE_AUTH=yes, ZOO_PORT_NUMBER=2182]
    volumes: [data:/bitnami/zookeeper]
    healthcheck:
      test: [CMD, /opt/bitnami/scripts/zookeeper/healthcheck.sh]

# Ensembles as people write them for other images, each as a compose file of its own.
services:
  first:
    image: zookeeper
    environment:
      ZOO_SERVERS: server.1=0.0.0.0:2888:3888;2181 server.2=second:2888:3888;2182 server.3=third:2888:3888;2183
    volumes: [first:/data]
  second:
    image: zookeeper
    environment:
      ZOO_MY_ID: 2
      ZOO_SERVERS: server.1=first:2888:3888;2181 server.2=0.0.0.0:2888:3888;2182 server.3=third:2888:3888;2183
    volumes: [second:/data]
  third:
    image: zookeeper
    environment:
      ZOO_MY_ID: 3
      ZOO_SERVERS: server.1=first:2888:3888;2181 server.2=second:2888:3888;2182 server.3=0.0.0.0:2888:3888;2183
    volumes: [third:/data]
---
services:
  red:
    image: confluentinc/cp-zookeeper
    environment:
      ZOOKEEPER_SERVER_ID: 1
      ZOOKEEPER_CLIENT_PORT: 12181
      ZOOKEEPER_SERVERS: &servers red:12888:13888;green:22888:23888;blue:32888:33888
    volumes: [./red:/var/lib/zookeeper]
  green:
    image: confluentinc/cp-zookeeper
    environment: {ZOOKEEPER_SERVER_ID: 2, ZOOKEEPER_CLIENT_PORT: 22181, ZOOKEEPER_SERVERS: *servers}
    volumes: [./green:/var/lib/zookeeper]
  blue:
    image: confluentinc/cp-zookeeper
    environment: {ZOOKEEPER_SERVER_ID: 3, ZOOKEEPER_CLIENT_PORT: 32181, ZOOKEEPER_SERVERS: *servers}
    volumes: [./blue:/var/lib/zookeeper]
---
services:
  zk-0:
    image: bitnami/zookeeper
    command: [/entrypoint.sh, /run.sh]
    environment:
      - ALLOW_ANONYMOUS_LOGIN=yes
      - ZOO_SERVER_ID=10
      - &servers ZOO_SERVERS=zk-0:2888:3888::10,zk-1:2888:3888::20,zk-2:2888:3888::30
    volumes: [zk-0:/bitnami/zookeeper]
  zk-1:
    image: bitnami/zookeeper
    environment: [ALLOW_ANONYMOUS_LOGIN=yes, ZOO_SERVER_ID=20, *servers]
    volumes: [zk-1:/bitnami/zookeeper]
  zk-2:
    image: bitnami/zookeeper
    environment: [ALLOW_ANONYMOUS_LOGIN=yes, ZOO_SERVER_ID=30, ZOO_LISTEN_ALLIPS_ENABLED=yes, *servers]
    volumes: [zk-2:/bitnami/zookeeper]

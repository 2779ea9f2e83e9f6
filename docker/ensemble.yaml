# Three members. From the top of the repository: docker build -t zoolet .
# and then: docker compose -f docker/ensemble.yaml up --wait
x-member: &member
  image: zoolet
  # Unlike the image's own check, this one passes only once there is a quorum.
  healthcheck:
    test: zkServer.sh status
    interval: 2s
    start_period: 60s

x-servers: &servers server.1=zoo1:2888:3888;2181 server.2=zoo2:2888:3888;2181 server.3=zoo3:2888:3888;2181

services:
  zoo1:
    <<: *member
    environment: {ZOO_MY_ID: 1, ZOO_SERVERS: *servers}
    ports: ["127.0.0.1:2181:2181"]
    volumes: ["data1:/data", "datalog1:/datalog"]
  zoo2:
    <<: *member
    environment: {ZOO_MY_ID: 2, ZOO_SERVERS: *servers}
    ports: ["127.0.0.1:2182:2181"]
    volumes: ["data2:/data", "datalog2:/datalog"]
  zoo3:
    <<: *member
    environment: {ZOO_MY_ID: 3, ZOO_SERVERS: *servers}
    ports: ["127.0.0.1:2183:2181"]
    volumes: ["data3:/data", "datalog3:/datalog"]

volumes: {data1: {}, datalog1: {}, data2: {}, datalog2: {}, data3: {}, datalog3: {}}

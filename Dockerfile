# The binary links against the C library of the first image, so the second must be no older.
ARG BUILD_IMAGE=rust:1-slim-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
# The date in the answer to `srvr`. The build sees no .git to take it from.
ARG SOURCE_DATE_EPOCH
RUN cargo install --path server --profile dist --locked --root /install

FROM ${BASE_IMAGE}
# What health checks call, besides the base's bash.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends curl netcat-openbsd procps wget \
 && rm -rf /var/lib/apt/lists/*

# The official image's directories, then Confluent's and Bitnami's. A new volume takes its owner
# from the directory that it is mounted on. Group 0 may write, for `--user` with any uid.
RUN groupadd --gid 1000 zookeeper \
 && useradd --uid 1000 --gid zookeeper --no-create-home zookeeper \
 && install -d -o zookeeper -g root -m 775 /conf /data /datalog /logs \
      /var/lib/zookeeper /var/lib/zookeeper/data /var/lib/zookeeper/log \
      /bitnami /bitnami/zookeeper /bitnami/zookeeper/data

COPY docker/docker-entrypoint.sh /
COPY docker/bin/ /usr/local/bin/
COPY docker/bitnami/ /opt/bitnami/scripts/zookeeper/
# The paths at which compose files call the three images' scripts.
RUN mkdir -p /opt/zookeeper /opt/bitnami/zookeeper /etc/confluent/docker \
 && ln -s /usr/local/bin /opt/zookeeper/bin \
 && ln -s /usr/local/bin /opt/bitnami/zookeeper/bin \
 && ln -s /docker-entrypoint.sh /etc/confluent/docker/run \
 && ln -s /docker-entrypoint.sh /opt/bitnami/scripts/zookeeper/entrypoint.sh \
 && ln -s /docker-entrypoint.sh /opt/bitnami/scripts/zookeeper/run.sh \
 && ln -s /docker-entrypoint.sh /entrypoint.sh \
 && ln -s /docker-entrypoint.sh /run.sh
COPY --from=build /install/bin/zoolet /usr/local/bin/

# The entry script starts as root, gives the volumes to this user, and becomes it.
ENV ZOOLET_RUN_AS=zookeeper ZOO_LOG_DIR=/logs
WORKDIR /opt/zookeeper
VOLUME ["/data", "/datalog", "/logs"]
EXPOSE 2181 2888 3888 8080
# It asks for no quorum, since members that wait for each other's health would never form one.
HEALTHCHECK --interval=2s --timeout=6s --start-period=60s CMD ["zkServer.sh", "status", "--alive"]
ENTRYPOINT ["/docker-entrypoint.sh"]
CMD ["zkServer.sh", "start-foreground"]

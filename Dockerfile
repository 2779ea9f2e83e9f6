# Rust links statically against musl here, so the binary needs nothing from the base image.
FROM rust:1-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin zoolet

# BusyBox brings the shell, nc and wget that health checks call.
FROM alpine:3
# The official image's directories, then Confluent's and Bitnami's. A new volume takes its owner
# from the directory that it is mounted on.
RUN addgroup -g 1000 zookeeper \
 && adduser -D -H -u 1000 -G zookeeper zookeeper \
 && install -d -o zookeeper -g root -m 775 /conf /data /datalog /logs \
      /var/lib/zookeeper /var/lib/zookeeper/data /var/lib/zookeeper/log \
      /bitnami /bitnami/zookeeper /bitnami/zookeeper/data
COPY --from=build /source/target/release/zoolet /usr/local/bin/
COPY docker/zkServer.sh /usr/local/bin/
COPY docker/docker-entrypoint.sh /

USER 1000:1000
VOLUME ["/data", "/datalog", "/logs"]
EXPOSE 2181 8080
HEALTHCHECK --interval=2s --timeout=6s --start-period=60s CMD ["zkServer.sh", "status"]
ENTRYPOINT ["/docker-entrypoint.sh"]
CMD ["zkServer.sh", "start-foreground"]

#!/bin/sh
# Stands in for Apache's script: `zkServer.sh start-foreground` and `zkServer.sh status`.
exec zoolet zk-server "$@"

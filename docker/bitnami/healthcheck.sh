#!/bin/sh
# Stands in for Bitnami's health check, which a member passes without a quorum.
exec zoolet zk-server status --alive

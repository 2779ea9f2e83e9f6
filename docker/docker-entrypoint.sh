#!/bin/sh
# Arguments that begin with a dash are flags for the server. Anything else is a command to run.
case "${1:--}" in
  -*) set -- zkServer.sh start-foreground "$@" ;;
esac
exec "$@"

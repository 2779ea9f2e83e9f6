# shellcheck shell=bash
# For running a client's own tests. Source it from the repository's top, with $work set.
mkdir -p "${work:?}/bin"
if [ -z "${ZOOLET_BIN:-}" ]; then
  cargo build --workspace --locked --quiet --bin zoolet
  ZOOLET_BIN=target/debug/zoolet
fi
ln -sf "$(realpath "$ZOOLET_BIN")" "$work/bin/zoolet"
PATH=$work/bin:$PATH

# These tests pick fixed ports, and their servers listen on every interface.
isolated() {
  tests/apache/upstream/isolate "$@"
}

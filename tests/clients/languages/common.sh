# shellcheck shell=bash
# Sourced by each client's `test` script, which then runs in its own folder.
set -euo pipefail
cd "$(dirname "$0")"
: "${ZOOKEEPER_CONNECT:?run this through tests/clients/suite}"

# Builds and packages go here.
out="$(cd ../../../.. && pwd)/target/clients/$(basename "$PWD")"
mkdir -p "$out"

missing() {
  echo "the Debian package $1 is not installed" >&2
  exit 1
}

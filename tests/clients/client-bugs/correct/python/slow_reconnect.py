"""A client waits 5 s before it reconnects. It loses its ephemeral only after its 30 s timeout."""

from contextlib import suppress
from time import monotonic

from kazoo.exceptions import NodeExistsError

from _clients import connected

TIMEOUT_SECONDS = 30
SLOWLY = {"max_tries": -1, "delay": 5, "backoff": 1, "max_jitter": 0}

with connected(timeout=TIMEOUT_SECONDS, connection_retry=SLOWLY) as client:
    registered = monotonic()
    with suppress(NodeExistsError):
        client.retry(client.create, "/worker", ephemeral=True)

    if not client.retry(client.exists, "/worker"):
        seconds = monotonic() - registered
        assert seconds >= TIMEOUT_SECONDS, f"the ephemeral was gone after {seconds:.0f} s"

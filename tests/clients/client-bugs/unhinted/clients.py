"""What the kazoo programs share."""

import os

from kazoo.client import KazooClient


def connect():
    """A client whose `retry` never gives up."""
    retry = {"max_tries": -1, "delay": 0.01, "max_delay": 0.5}
    client = KazooClient(os.environ["ZOOKEEPER_CONNECT"], command_retry=retry)
    client.start(timeout=60)
    return client

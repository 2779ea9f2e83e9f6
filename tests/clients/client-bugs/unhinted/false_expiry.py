"""kazoo issue 374. A client says that its session has expired only if it has."""

import os
import threading
import time

from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import ConnectionLoss, SessionExpiredError

lost = threading.Event()
client = KazooClient(os.environ["ZOOKEEPER_CONNECT"])
client.add_listener(lambda state: lost.set() if state == KazooState.LOST else None)
client.start(timeout=60)

while True:
    try:
        client.set("/", b"ready")
        break
    except ConnectionLoss:
        pass
    except SessionExpiredError:
        assert lost.wait(0.5), "SessionExpiredError, but the session lives"
        time.sleep(0.01)

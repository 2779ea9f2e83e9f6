"""kazoo pull request 540: one server of several accepts TCP, and never answers the handshake.

kazoo 2.6.0 waits a whole session timeout for that answer, so its session has expired before it
tries the next server. 2.6.1 shares the timeout among the servers.
"""

from datetime import timedelta

from kazoo.client import KazooClient
from zoolet import Server

TIMEOUT = timedelta(seconds=6)
TICK = timedelta(milliseconds=100)

settings = {"tickTime": TICK // timedelta(milliseconds=1), "maxSessionTimeout": 60_000}
with Server(endpoints=3, settings=settings) as server:
    client = KazooClient(server.connect_string, TIMEOUT.total_seconds(), randomize_hosts=False)
    client.start(timeout=60)
    session = server.wait_for_session(0).id

    server.silence_endpoint(1)
    server.refuse_endpoint(0)
    # A session ends at the first tick past its timeout, which 2.6.0 could otherwise just make.
    server.advance_clock(5 * TICK)

    resumed = server.wait_for_session(2, timeout=timedelta(minutes=1)).id
    client.stop()
    assert resumed == session, "it lost its session"

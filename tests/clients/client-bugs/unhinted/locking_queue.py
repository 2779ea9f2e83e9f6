"""kazoo issue 366. Consumers leave no lock on an entry that is gone."""

import time
from concurrent.futures import ThreadPoolExecutor

from clients import connect


def consume(client, start):
    time.sleep(start)
    queue = client.LockingQueue("/queue")
    if client.retry(queue.get, 0.1) is not None:
        client.retry(queue.consume)


first, second = connect(), connect()
first.retry(first.LockingQueue("/queue").put, b"job")
with ThreadPoolExecutor() as pool:
    list(pool.map(consume, [first, second], [0, 0.3]))

taken = first.retry(first.get_children, "/queue/taken")
entries = first.retry(first.get_children, "/queue/entries")
assert set(taken) <= set(entries), "a lock has outlived its entry"

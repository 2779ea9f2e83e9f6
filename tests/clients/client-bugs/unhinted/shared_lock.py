"""kazoo issue 649. A reader and a writer each get a shared lock in the end."""

import time
from concurrent.futures import ThreadPoolExecutor

from clients import connect


def use(client, lock, start):
    time.sleep(start)
    client.retry(lock.acquire)
    client.retry(lock.release)


reader, writer = connect(), connect()
with ThreadPoolExecutor() as pool:
    reading = pool.submit(use, reader, reader.ReadLock("/lock"), 0)
    writing = pool.submit(use, writer, writer.WriteLock("/lock"), 0.3)
reading.result()
writing.result()

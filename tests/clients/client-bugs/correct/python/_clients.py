"""What the programs share."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from traceback import print_exception
from typing import Any

from kazoo.client import KazooClient


@contextmanager
def connected(**options: Any) -> Iterator[KazooClient]:
    """A client that never gives up, whether it connects or retries a request."""
    retry = {"max_tries": -1, "delay": 0.01, "max_delay": 0.5}
    options = {"connection_retry": retry, "command_retry": retry} | options
    client = KazooClient(os.environ["ZOOKEEPER_CONNECT"], **options)
    client.start_async().wait()
    try:
        yield client
    finally:
        client.stop()
        client.close()


def side_by_side(work: Callable[[str], None], names: list[str]) -> None:
    """Does the work on a thread for each name. The first failure ends the program."""
    with ThreadPoolExecutor(len(names)) as threads:
        for finished in as_completed(threads.submit(work, name) for name in names):
            if error := finished.exception():
                print_exception(error)
                # The other threads may wait for ever for the one that failed.
                os._exit(1)

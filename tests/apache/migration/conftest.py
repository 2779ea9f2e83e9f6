import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from servers import Server, free_ports, stop


@pytest.fixture
def servers(tmp_path: Path) -> Iterator[list[Server]]:
    """Three that have not been started."""
    ports = free_ports(9)
    lines = "".join(f"server.{n}=127.0.0.1:{ports[n + 2]}:{ports[n + 5]}\n" for n in (1, 2, 3))
    three = [Server(tmp_path, n, ports[n - 1], lines) for n in (1, 2, 3)]
    yield three
    stop(*three, how=signal.SIGKILL)
    for server in three:
        if server.process:
            print(f"--- {server.home}\n{server.output()}")

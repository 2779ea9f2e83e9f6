"""Three servers on loopback, each of which can run Apache or zoolet on the same files."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from kazoo.client import KazooClient

PATIENCE_S = 90
APACHE = [
    *("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx128m"),
    *("-cp", os.environ["APACHE_CLASSPATH"], "org.apache.zookeeper.server.quorum.QuorumPeerMain"),
]
ZOOLET = [os.environ["ZOOLET_BIN"], "--config"]
LOGIN = ("digest", "owner:secret")
SETTINGS = """\
tickTime=200
initLimit=100
syncLimit=50
maxSessionTimeout=200000
snapCount=100
preAllocSize=64
clientPortAddress=127.0.0.1
admin.enableServer=false
"""


def eventually(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"timed out until {what}"
        time.sleep(0.05)


def free_ports(count: int) -> list[int]:
    """Servers must know each other's ports before they start, so port 0 will not do."""
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Server:
    def __init__(self, home: Path, number: int, port: int, lines: str) -> None:
        self.home, self.port = home / str(number), port
        self.process: subprocess.Popen[bytes] | None = None
        (self.home / "data").mkdir(parents=True)
        (self.home / "data" / "myid").write_text(f"{number}\n")
        own = f"dataDir={self.home}/data\ndataLogDir={self.home}/log\nclientPort={port}\n"
        (self.home / "standalone.cfg").write_text(SETTINGS + own)
        (self.home / "zoo.cfg").write_text(SETTINGS + own + lines)

    def start(self, program: list[str], config: str = "zoo.cfg") -> None:
        with (self.home / "output").open("a") as output:
            command = [*program, str(self.home / config)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

    def signal(self, how: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(how)

    def wait(self) -> int | None:
        return self.process.wait(PATIENCE_S) if self.process else None

    def output(self) -> str:
        return (self.home / "output").read_text()

    def serves(self) -> bool:
        assert self.process and self.process.poll() is None, self.output()
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=2) as connection:
                connection.sendall(b"srvr")
                return b"Mode: " in connection.makefile("rb").read()
        except OSError:
            return False


def start(program: list[str], *servers: Server) -> None:
    for server in servers:
        server.start(program)
    eventually("they serve", lambda: all(server.serves() for server in servers))


def stop(*servers: Server, how: signal.Signals = signal.SIGTERM) -> None:
    for server in servers:
        server.signal(how)
    for server in servers:
        server.wait()


def level_exports(*servers: Server) -> None:
    """The manual's step before Apache starts: each gets the files of the member that is furthest."""
    snapshots = [next((server.home / "data/version-2").glob("snapshot.*")) for server in servers]
    latest = max(snapshots, key=lambda path: int(path.suffix[1:], 16))
    for snapshot in snapshots:
        if snapshot.name != latest.name:
            snapshot.unlink()
            for name in latest.name, "currentEpoch", "acceptedEpoch":
                shutil.copy(latest.with_name(name), snapshot.parent)


def forget_members(*servers: Server) -> None:
    """The manual's step before directories that Apache has used come to zoolet a second time."""
    for server in servers:
        for name in "data", "log":
            shutil.rmtree(server.home / name / "version-2" / "zoolet-member")


@contextmanager
def session(*servers: Server, login: bool = True, timeout: float = 200) -> Iterator[Any]:
    client = KazooClient(
        ",".join(f"127.0.0.1:{server.port}" for server in servers),
        timeout=timeout,
        auth_data=[LOGIN] if login else [],
        connection_retry={"max_tries": -1, "max_delay": 0.2},
    )
    client.start(PATIENCE_S)
    try:
        yield client
    finally:
        client.stop()
        client.close()


def tree(server: Server) -> dict[str, object]:
    """The data, stat and ACL of every node, but for the list of servers."""
    nodes: dict[str, object] = {}
    with session(server) as client:
        client.sync("/")
        paths = ["/"]
        for path in paths:
            nodes[path] = (client.get(path), client.get_acls(path)[0])
            paths += [f"{path.rstrip('/')}/{child}" for child in client.get_children(path)]
    del nodes["/zookeeper/config"]
    return nodes

"""A ZooKeeper server for tests, with faults on demand. In pytest, use the `zookeeper` fixture."""

from ._process import ZooletError
from ._records import Endpoint, Fault, FaultRule, JournalEntry, Session, Watch
from ._server import Server

__all__ = [
    "Endpoint",
    "Fault",
    "FaultRule",
    "JournalEntry",
    "Server",
    "Session",
    "Watch",
    "ZooletError",
]

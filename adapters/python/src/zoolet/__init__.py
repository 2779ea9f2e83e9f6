"""A ZooKeeper server for tests, with faults on demand. In pytest, use the `zookeeper` fixture."""

from ._process import ZooletError
from ._records import Endpoint, Fault, FaultRule, JournalEntry, Node, Session, Watch
from ._server import Server

__all__ = [
    "Endpoint",
    "Fault",
    "FaultRule",
    "JournalEntry",
    "Node",
    "Server",
    "Session",
    "Watch",
    "ZooletError",
]

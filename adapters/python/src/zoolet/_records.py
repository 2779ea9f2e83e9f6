"""What the control routes take and give, and its JSON form."""

from base64 import b64decode
from dataclasses import KW_ONLY, asdict, dataclass, fields
from datetime import datetime, timedelta, timezone
from typing import Any, Literal

Json = dict[str, Any]
MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True)
class Watch:
    """A watch that the server holds."""

    session: int
    path: str
    kind: Literal["data", "child", "persistent", "recursive"]


@dataclass(frozen=True)
class Session:
    """A live session. `address` and `endpoint` are None while its client is not connected."""

    id: int
    timeout: timedelta
    address: str | None
    endpoint: int | None
    partitioned: bool
    ephemerals: list[str]
    watches: list[Watch]


@dataclass(frozen=True)
class Node:
    """A node, whatever its ACL. `owner` is the session of an ephemeral node."""

    path: str
    data: bytes | None
    version: int
    acl: list[str]
    kind: Literal["persistent", "ephemeral", "container", "ttl"]
    owner: int | None
    children: list[str]
    watchers: list[Watch]


@dataclass(frozen=True)
class Endpoint:
    """One of the addresses that serve the tree."""

    index: int
    address: str
    running: bool


@dataclass(frozen=True)
class JournalEntry:
    """A request, an event, or a change in a session's state."""

    seq: int
    time: datetime
    session: int
    op: str
    path: str | None
    result: str
    zxid: int


@dataclass(frozen=True)
class Fault:
    """What to do to which requests: `Fault("drop-reply", op="create", path="/a/*", times=1)`."""

    action: Literal["error", "delay", "drop-request", "drop-reply"]
    """`drop-request` closes the connection before the request is applied, `drop-reply` after."""
    _: KW_ONLY
    error: str | None = None
    """For the action `error`: the code to answer with, such as `NoAuth`."""
    delay: timedelta | None = None
    """For the action `delay`: how long to hold the request up."""
    op: str | None = None
    """Match only this operation, such as `create` or `setData`, also inside a multi."""
    path: str | None = None
    """Match only the paths that fit this glob."""
    session: int | None = None
    """Match only this session."""
    skip: int = 0
    """Let this many matching requests through first."""
    times: int | None = None
    """Fire at most this often."""
    probability: float | None = None
    """Fire by chance, from 0 to 1."""
    seed: int | None = None
    """The same seed makes the same choices."""


@dataclass(frozen=True)
class FaultRule:
    """A fault that the server holds, and how often it had fired when this was read."""

    id: int
    fired: int
    fault: Fault


def write_id(number: int) -> str:
    return hex(number % 2**64)


def read_id(text: str) -> int:
    """Signed, as clients give session ids and zxids."""
    return (int(text, 16) + 2**63) % 2**64 - 2**63


def without_none(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def read_watch(json: Json) -> Watch:
    return Watch(read_id(json["session"]), json["path"], json["kind"])


def read_session(json: Json) -> Session:
    return Session(
        id=read_id(json["id"]),
        timeout=json["timeoutMs"] * MILLISECOND,
        address=json.get("address"),
        endpoint=json.get("endpoint"),
        partitioned=json["partitioned"],
        ephemerals=json["ephemerals"],
        watches=[read_watch(watch) for watch in json["watches"]],
    )


def read_node(json: Json) -> Node:
    text = None if json.get("data") is None else json["data"].encode()
    return Node(
        path=json["path"],
        data=b64decode(json["base64"]) if "base64" in json else text,
        version=json["stat"]["version"],
        acl=json["acl"],
        kind=json["kind"],
        owner=None if json["owner"] is None else read_id(json["owner"]),
        children=[child["name"] for child in json["children"]],
        watchers=[read_watch(watch) for watch in json["watchers"]],
    )


def read_endpoint(json: Json) -> Endpoint:
    return Endpoint(json["index"], json["address"], json["running"])


def read_entry(json: Json) -> JournalEntry:
    return JournalEntry(
        seq=json["seq"],
        time=datetime.fromtimestamp(0, timezone.utc) + json["timeMs"] * MILLISECOND,
        session=read_id(json["session"]),
        op=json["op"],
        path=json.get("path"),
        result=json["result"],
        zxid=read_id(json["zxid"]),
    )


def write_fault(fault: Fault) -> Json:
    json = without_none(asdict(fault))
    if "delay" in json:
        json["delayMs"] = json.pop("delay") // MILLISECOND
    if "session" in json:
        json["session"] = write_id(json["session"])
    return json


def read_rule(json: Json) -> FaultRule:
    values = without_none({field.name: json.get(field.name) for field in fields(Fault)})
    if json.get("delayMs") is not None:
        values["delay"] = json["delayMs"] * MILLISECOND
    if "session" in values:
        values["session"] = read_id(values["session"])
    return FaultRule(json["id"], json["fired"], Fault(**values))

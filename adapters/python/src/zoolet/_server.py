"""A server, and the controls that a test has over it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import closing
from datetime import timedelta
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import quote, urlencode

from . import _records as records
from ._process import PATIENCE_SECONDS, Process, ZooletError
from ._records import Endpoint, Fault, FaultRule, JournalEntry, Node, Session, Watch


class Server:
    """A zoolet process on free ports of 127.0.0.1. It stops on `close`, or when Python ends.

    A control returns once clients can see its effect, and raises `ZooletError` if the server
    refuses it. Any thread may call one. With kazoo, a session's id is `client.client_id[0]`.
    """

    def __init__(
        self,
        *,
        endpoints: int = 1,
        fixture: str | os.PathLike[str] | None = None,
        data_dir: str | os.PathLike[str] | None = None,
        settings: Mapping[str, str | int] | None = None,
        sasl_users: Mapping[str, str] | None = None,
        control_token: str | None = None,
    ) -> None:
        """Starts a server, and returns once it accepts clients.

        Args:
            endpoints: How many ports serve the one tree, for a client to fail over between.
            fixture: The file that holds the tree to start from, and to return to on `reset`.
            data_dir: Where to keep the data, in Apache's format, instead of in memory.
            settings: zoo.cfg keys and server properties, such as `{"tickTime": 100}`.
            sasl_users: The names and passwords that can log in with SASL DIGEST-MD5.
            control_token: What the control routes require. The methods here send it.
        """
        if endpoints < 1:
            raise ValueError("a server needs at least one endpoint")
        arguments = ["--listen=127.0.0.1:0"] * endpoints
        for flag, path in ("--fixture", fixture), ("--data-dir", data_dir):
            arguments += [] if path is None else [f"{flag}={os.fspath(path)}"]
        for flag, pairs in ("--set", settings), ("--sasl-user", sasl_users):
            arguments += [f"{flag}={name}={value}" for name, value in (pairs or {}).items()]
        self._control_token = control_token
        self._process = Process(arguments, control_token)
        self._addresses = [self._process.address]
        if endpoints > 1:
            self._addresses = [endpoint.address for endpoint in self.endpoints()]

    def __enter__(self) -> Server:  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<zoolet.Server on {self.connect_string}>"

    def close(self) -> None:
        """Stops the server, and raises `ZooletError` if it had failed. A second call does nothing."""
        self._process.stop()

    @property
    def connect_string(self) -> str:
        """What to give a ZooKeeper client: every endpoint, as `host:port,host:port`."""
        return ",".join(self._addresses)

    def node(self, path: str, *, offset: int = 0, limit: int = 1000) -> Node:
        """A node, with a page of its children. Sequential ones come last, in sequence order."""
        query = urlencode({"path": path, "offset": offset, "limit": limit})
        return records.read_node(self._call("GET", f"tree?{query}"))

    def sessions(self) -> list[Session]:
        """The live sessions."""
        return [records.read_session(item) for item in self._call("GET", "sessions")]

    def watches(self) -> list[Watch]:
        """The watches of all sessions."""
        return [records.read_watch(item) for item in self._call("GET", "watches")]

    def expire(self, session: int) -> None:
        """Ends a session. Returns once its ephemeral nodes are gone and the events are queued."""
        self._on_session(session, "expire")

    def disconnect(self, session: int) -> None:
        """Closes a session's connection. The session lives on, and its client may reconnect."""
        self._on_session(session, "disconnect")

    def partition(self, session: int) -> None:
        """Cuts a session off: it hears nothing and cannot reconnect until `heal`, and may expire."""
        self._on_session(session, "partition")

    def heal(self, session: int) -> None:
        """Ends a `partition`."""
        self._on_session(session, "heal")

    def pause_expiry(self) -> None:
        """Keeps sessions from timing out, such as while you sit at a breakpoint."""
        self._call("POST", "expiry/pause")

    def resume_expiry(self) -> None:
        """Lets sessions time out again."""
        self._call("POST", "expiry/resume")

    def add_fault(self, fault: Fault) -> FaultRule:
        """Adds a fault rule."""
        return records.read_rule(self._call("POST", "faults", records.write_fault(fault)))

    def faults(self) -> list[FaultRule]:
        """The fault rules, with how often each has fired."""
        return [records.read_rule(item) for item in self._call("GET", "faults")]

    def remove_fault(self, rule_id: int) -> None:
        """Removes the rule with this `FaultRule.id`."""
        self._call("DELETE", f"faults/{rule_id:d}")

    def clear_faults(self) -> None:
        """Removes every fault rule."""
        self._call("DELETE", "faults")

    def endpoints(self) -> list[Endpoint]:
        """The addresses that serve the tree. They are one server, not replicas."""
        return [records.read_endpoint(item) for item in self._call("GET", "endpoints")]

    def stop_endpoint(self, index: int) -> None:
        """Drops an endpoint's clients and turns new ones away. It keeps its port."""
        self._call("POST", f"endpoints/{index:d}/stop")

    def start_endpoint(self, index: int) -> None:
        """Lets a stopped endpoint serve again."""
        self._call("POST", f"endpoints/{index:d}/start")

    def restart(self) -> None:
        """Drops every connection as a restart would, and keeps the ports, data and sessions."""
        self._call("POST", "restart")

    def advance_clock(self, by: timedelta) -> None:
        """Moves the clock on: detached sessions, TTL nodes and containers that fall due go."""
        self._call("POST", "clock/advance", {"ms": by // records.MILLISECOND})

    def reset(self) -> None:
        """Returns to the fixture, or to an empty tree. Sessions expire, and fault rules go."""
        self._call("POST", "reset")

    def checkpoint(self, name: str) -> None:
        """Saves the tree under a name."""
        self._call("PUT", _checkpoint_route(name))

    def restore(self, name: str) -> None:
        """Returns to a `checkpoint`. Sessions expire."""
        self._call("POST", _checkpoint_route(name) + "/restore")

    def checkpoints(self) -> list[str]:
        """The names of the checkpoints."""
        return list(self._call("GET", "checkpoints"))

    def delete_checkpoint(self, name: str) -> None:
        """Forgets a checkpoint."""
        self._call("DELETE", _checkpoint_route(name))

    def journal(
        self,
        *,
        session: int | None = None,
        op: str | None = None,
        path: str | None = None,
        after: int | None = None,
        limit: int | None = None,
    ) -> list[JournalEntry]:
        """Recent requests and events, oldest first. `path` is a glob, and `after` a `seq`."""
        session_id = None if session is None else records.write_id(session)
        wanted = {"session": session_id, "op": op, "path": path, "after": after, "limit": limit}
        query = urlencode(records.without_none(wanted))
        return [records.read_entry(item) for item in self._call("GET", f"journal?{query}")]

    def _on_session(self, session: int, action: str) -> None:
        self._call("POST", f"sessions/{records.write_id(session)}/{action}")

    def _call(self, method: str, route: str, body: records.Json | None = None) -> Any:
        content = None if body is None else json.dumps(body)
        headers = {"Content-Type": "application/json"}
        if self._control_token is not None:
            headers["Authorization"] = f"Bearer {self._control_token}"
        # Unlike urllib, http.client pays no heed to a proxy in the environment.
        try:
            with closing(HTTPConnection(self._process.address, timeout=PATIENCE_SECONDS)) as http:
                http.request(method, f"/api/{route}", content, headers)
                response = http.getresponse()
                answer = json.loads(response.read() or "null")
        except (OSError, HTTPException) as error:
            raise ZooletError(f"{self!r} does not answer: {error}") from error
        if response.status >= 400:
            raise ZooletError(answer["error"])
        return answer


def _checkpoint_route(name: str) -> str:
    return "checkpoints/" + quote(name, safe="")

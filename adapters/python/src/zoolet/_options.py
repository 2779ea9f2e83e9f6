"""A server's options as the binary's flags."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._records import write_data

FilePath = str | os.PathLike[str]
Tree = Mapping[str, Any]


def flags(values: Mapping[str, FilePath | int | None]) -> list[str]:
    """Those that are None are left out."""
    given = {flag: value for flag, value in values.items() if value is not None}
    return [f"{flag}={_text(value)}" for flag, value in given.items()]


def pair_flags(flag: str, pairs: Mapping[str, str | int] | None) -> list[str]:
    # pytest would show the pairs in a traceback, and they may be passwords.
    __tracebackhide__ = True
    for name in pairs or {}:
        if "=" in name:
            raise ValueError(f"a name cannot have `=` in it: {name!r}")
    return [f"{flag}={name}={value}" for name, value in (pairs or {}).items()]


@contextmanager
def fixture_file(fixture: FilePath | Tree | None) -> Iterator[FilePath | None]:
    """A tree is written to a file for the start, which is the only time that the server reads it."""
    if not isinstance(fixture, Mapping):
        yield fixture
        return
    with TemporaryDirectory() as directory:
        file = Path(directory, "fixture.json")
        file.write_bytes(fixture_bytes(fixture))
        yield file


def fixture_bytes(fixture: FilePath | Tree) -> bytes:
    if not isinstance(fixture, Mapping):
        return Path(fixture).read_bytes()
    return json.dumps({path: _node(node) for path, node in fixture.items()}, indent=1).encode()


def _node(node: Any) -> Any:
    """JSON has no bytes, so they go as base64."""
    if isinstance(node, bytes):
        return write_data(node)
    if isinstance(node, Mapping) and isinstance(node.get("data"), bytes):
        return {name: node[name] for name in node if name != "data"} | write_data(node["data"])
    return node


def _text(value: FilePath | int) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)

#!/usr/bin/env python3
"""Interrupts a session from outside, with nothing but the ZooKeeper handshake.

Usage: interrupt.py disconnect SESSION
       interrupt.py expire SESSION PASSWORD

Both values are hexadecimal, and the server is the one in ZOOKEEPER_CONNECT.
"""

import contextlib
import os
import socket
import struct
import sys

CLOSE_SESSION = struct.pack(">ii", 1, -11)
EXPIRE_ATTEMPTS = 20


def resume(session: int, password: bytes, *requests: bytes) -> bool:
    """Resumes a session, sends `requests`, and tells whether the server refused to resume it."""
    host, port = os.environ["ZOOKEEPER_CONNECT"].rsplit(":", 1)
    hello = struct.pack(">iqiQi", 0, 0, 30_000, session, len(password)) + password
    frames = b"".join(struct.pack(">i", len(body)) + body for body in (hello, *requests))
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.sendall(frames)
        granted_timeout = connection.makefile("rb").read()[8:12]
    return granted_timeout == bytes(4)


def disconnect(session: int) -> None:
    """A resume with the wrong password is refused, yet costs the session its connection."""
    # The owner may be back so soon that this connection is closed before it gets its refusal.
    with contextlib.suppress(ConnectionError):
        resume(session, bytes(16))


def expire(session: int, password: bytes) -> None:
    """Closes the session from a second connection. Its owner may take it back first."""
    for _ in range(EXPIRE_ATTEMPTS):
        with contextlib.suppress(ConnectionError):
            if resume(session, password, CLOSE_SESSION):
                return
    sys.exit("the session outlived closeSession")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["disconnect", session_hex]:
            disconnect(int(session_hex, 16))
        case ["expire", session_hex, password_hex]:
            expire(int(session_hex, 16), bytes.fromhex(password_hex))
        case _:
            sys.exit(__doc__)

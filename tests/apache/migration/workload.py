"""What a move must keep."""

from typing import Any

import pytest
from kazoo.exceptions import NoAuthError
from kazoo.security import make_acl, make_digest_acl

from servers import Server, eventually, session, tree


def write(client: Any, top: str) -> None:
    """Enough for a snapshot and a log after it, with an ephemeral node of the client's."""
    eventually("the client is connected", lambda: client.connected)
    client.retry(client.create, top, b"first")
    client.set(top, b"second")
    client.create(f"{top}/ephemeral", ephemeral=True)
    client.create(f"{top}/null", None)
    client.create(f"{top}/large-é", bytes(range(256)) * 3000)
    client.create(f"{top}/closed", b"secret", [make_digest_acl("owner", "secret", all=True)])
    client.set_acls(f"{top}/null", [make_acl("ip", "127.0.0.0/8", read=True, admin=True)])
    created = [client.create_async(f"{top}/item-", sequence=True) for _ in range(120)]
    multi = client.transaction()
    for result in created[20:]:
        multi.delete(result.get())
    assert multi.commit() == [True] * 100


def check(servers: list[Server], expected: dict[str, object], owner: Any, top: str) -> None:
    """`owner` has written `top`, and has stayed open since."""
    for server in servers:
        assert tree(server) == expected
        with session(server, login=False) as stranger, pytest.raises(NoAuthError):
            stranger.get(f"{top}/closed")
    eventually("the owner is connected", lambda: owner.connected)
    assert owner.retry(owner.exists, f"{top}/ephemeral").ephemeralOwner == owner.client_id[0]
    seen = owner.last_zxid
    path, stat = owner.create(f"{top}/item-", sequence=True, include_data=True)
    assert int(path[-10:]) >= 124
    assert stat.czxid >> 32 > max(node_epoch(node) for node in expected.values())
    assert stat.czxid > seen


def node_epoch(node: Any) -> int:
    (_, stat), _ = node
    return int(max(stat.mzxid, stat.pzxid) >> 32)

"""Moves that a user makes in haste, or with less than all the files."""

import itertools
import shutil
import signal
import threading

import pytest
from kazoo.exceptions import ConnectionLoss

from servers import APACHE, ZOOLET, Server, eventually, level_exports, session, start, stop, tree
from workload import check, write


@pytest.mark.parametrize("before, after", [(APACHE, ZOOLET), (ZOOLET, APACHE)], ids=["to", "back"])
@pytest.mark.parametrize("late", range(3))
def test_any_two_have_every_write_that_was_acknowledged_as_they_stopped(
    servers: list[Server], before: list[str], after: list[str], late: int
) -> None:
    start(before, *servers)
    acknowledged: list[str] = []
    with session(servers[late]) as client:

        def write_until_stopped() -> None:
            for number in itertools.count():
                try:
                    acknowledged.append(client.create(f"/{number}")[1:])
                except ConnectionLoss:
                    return

        writer = threading.Thread(target=write_until_stopped, daemon=True)
        writer.start()
        eventually("some writes are acknowledged", lambda: len(acknowledged) > 50)
        stop(*servers)
        expected = set(acknowledged)
        if after is APACHE:
            level_exports(*servers)
        start(after, *(server for server in servers if server is not servers[late]))
        start(after, servers[late])
        for server in servers:
            with session(server) as reader:
                reader.sync("/")
                assert expected - set(reader.get_children("/")) == set()


@pytest.mark.parametrize("before, after", [(APACHE, ZOOLET), (ZOOLET, APACHE)], ids=["to", "back"])
def test_a_session_whose_client_is_gone_expires_after_the_move(
    servers: list[Server], before: list[str], after: list[str]
) -> None:
    start(before, *servers)
    with session(*servers, timeout=10) as client:
        client.create("/abandoned", ephemeral=True)
        stop(*servers)
    start(after, *servers)
    with session(*servers) as client:
        assert client.exists("/abandoned")
        eventually("the node is gone", lambda: not client.exists("/abandoned"))


def test_apache_starts_on_a_member_that_was_an_epoch_behind(servers: list[Server]) -> None:
    one, two, three = servers
    start(ZOOLET, *servers)
    stop(*servers)
    start(ZOOLET, one, two)
    with session(one) as owner:
        write(owner, "/later")
    expected = tree(one)
    stop(one, two)
    level_exports(*servers)
    start(APACHE, *servers)
    assert tree(three) == expected


def test_a_standalone_directory_that_comes_too_late_is_left_alone(servers: list[Server]) -> None:
    one, *empty = servers
    one.start(ZOOLET, "standalone.cfg")
    with session(one) as owner:
        write(owner, "/standalone")
    expected = tree(one)
    stop(one)

    start(ZOOLET, *empty)
    one.start(ZOOLET)
    assert one.wait() == 1
    one.start(ZOOLET, "standalone.cfg")
    assert tree(one) == expected


def test_a_clean_stop_leaves_all_in_the_data_directory(servers: list[Server]) -> None:
    """Many compose files keep /data and not /datalog."""
    start(ZOOLET, *servers)
    with session(*servers) as owner:
        write(owner, "/kept")
        expected = tree(servers[0])
        stop(*servers)
        for server in servers:
            shutil.rmtree(server.home / "log")
        start(ZOOLET, *servers)
        check(servers, expected, owner, "/kept")


@pytest.mark.parametrize("setting", ["", "snapshot.trust.empty=true"])
def test_apache_refuses_a_killed_member_however_it_is_started(
    servers: list[Server], setting: str
) -> None:
    one = servers[0]
    start(ZOOLET, *servers)
    with session(one) as owner:
        write(owner, "/written")
    expected = tree(one)
    stop(*servers, how=signal.SIGKILL)
    for config in "zoo.cfg", "standalone.cfg":
        (one.home / "other.cfg").write_text((one.home / config).read_text() + setting)
        one.start(APACHE, "other.cfg")
        assert one.wait() == 1

    start(ZOOLET, *servers)
    stop(*servers)
    start(APACHE, *servers)
    assert tree(one) == expected

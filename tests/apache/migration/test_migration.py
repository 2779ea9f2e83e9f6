"""The same zoo.cfg and directories, with clients that stay open through each move."""

import signal

from servers import APACHE, ZOOLET, Server, eventually, forget_members, session, start, stop, tree
from workload import check, write


def test_from_apache_and_back_with_one_member_behind_each_time(servers: list[Server]) -> None:
    one, two, three = servers
    start(APACHE, *servers)
    with session(one, two) as owner:
        write(owner, "/on-all")
        stop(three)
        eventually("two serve", lambda: one.serves() and two.serves())
        write(owner, "/on-apache")
        expected = tree(one)
        stop(one, two)

        # The member that is behind has the highest id, and is there from the start.
        start(ZOOLET, three, one)
        start(ZOOLET, two)
        check(servers, expected, owner, "/on-apache")
        stop(three)
        eventually("two serve", lambda: one.serves() and two.serves())
        write(owner, "/on-zoolet")
        expected = tree(one)
        stop(one, two)

        start(APACHE, *servers)
        check(servers, expected, owner, "/on-zoolet")
        write(owner, "/on-apache-again")
        expected = tree(one)
        stop(*servers)

        # The members' own files are still there, and are out of date.
        one.start(ZOOLET)
        assert one.wait() == 1
        forget_members(*servers)
        start(ZOOLET, *servers)
        check(servers, expected, owner, "/on-apache-again")
    with session(three) as client:
        client.sync("/")
        assert not client.exists("/on-all/ephemeral")


def test_from_a_standalone_zoolet(servers: list[Server]) -> None:
    one = servers[0]
    one.start(ZOOLET, "standalone.cfg")
    with session(one) as owner:
        write(owner, "/standalone")
        expected = tree(one)
        stop(one, how=signal.SIGKILL)
        start(ZOOLET, one, servers[1])
        start(ZOOLET, servers[2])
        check(servers, expected, owner, "/standalone")


def test_the_directory_of_a_killed_member_opens_only_as_a_member(servers: list[Server]) -> None:
    one = servers[0]
    start(ZOOLET, *servers)
    with session(one) as owner:
        write(owner, "/old")
        # This leaves files that Apache could open, and that the next write makes out of date.
        stop(*servers)
        start(ZOOLET, *servers)
        write(owner, "/new")
        expected = tree(one)
        stop(*servers, how=signal.SIGKILL)

        for program, config in (APACHE, "zoo.cfg"), (ZOOLET, "standalone.cfg"):
            one.start(program, config)
            assert one.wait() == 1
        start(ZOOLET, *servers)
        check(servers, expected, owner, "/new")

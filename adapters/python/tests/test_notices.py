"""What the user is told when a server ends."""

import pytest

from zoolet import Fault, Server

SUITE = """
import pytest
from kazoo.client import KazooClient

from zoolet import Fault


def create(server, path):
    client = KazooClient(server.connect_string)
    client.start()
    client.create_async(path).wait()
    client.stop()
    client.close()


def test_mistyped(zookeeper):
    zookeeper.add_fault(Fault("drop-reply", op="create", path="/oder"))
    create(zookeeper, "/order")


def test_unused(zookeeper):
    pass


def test_sound(zookeeper):
    zookeeper.reset()
    zookeeper.add_fault(Fault("drop-reply", op="create", path="/order"))
    create(zookeeper, "/order")


def test_shared(zookeeper_session):
    zookeeper_session.add_fault(Fault("hold", path="/forgotten"))
    create(zookeeper_session, "/order")
    zookeeper_session.reset()
"""


@pytest.mark.parametrize("flags", [[], ["-pxdist", "-n1"]], ids=["alone", "xdist"])
def test_they_are_shown_for_tests_that_pass(pytester, flags):
    pytester.makepyfile(test_suite=SUITE)
    result = pytester.runpytest_subprocess("-q", "-Werror", *flags)
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(
        [
            "=* zoolet notices =*",
            "*never fired*/oder*",
            "  test_suite.py::test_mistyped",
            "no client ever connected",
            "  test_suite.py::test_unused",
            "*never fired*/forgotten*",
            "  test_suite.py::test_shared",
        ],
        consecutive=True,
    )
    result.stdout.no_fnmatch_line("*test_sound*")


def test_outside_pytest_they_go_to_standard_error(pytester):
    result = pytester.runpython_c("import zoolet; zoolet.Server().close()")
    result.stderr.fnmatch_lines(["zoolet: no client ever connected"])


def test_a_test_can_assert_on_them():
    with Server() as server:
        server.add_fault(Fault("hold", path="/order"))
        assert sum("never fired" in notice for notice in server.notices()) == 1


def test_they_are_shown_once_for_a_test_that_is_explored(pytester, write_suite):
    write_suite("""
        @quickly
        def test_mistyped(zookeeper, client):
            zookeeper.add_fault(zoolet.Fault("hold", path="/oder"))
            read(client)
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(
        ["=* zoolet notices =*", "*never fired*/oder*", "  test_suite.py::test_mistyped", ""],
        consecutive=True,
    )

"""The plugin's command-line options and ini keys."""

import shlex
from argparse import Namespace

import pytest

from ._explorer import as_flags
from ._explorer_server import COMMAND_RUN

SETTINGS = pytest.StashKey["Settings"]()


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("zoolet", "ZooKeeper tests with zoolet").addoption
    check = "fail each test whose requests to ZooKeeper show a coordination bug"
    parser.addini("zoolet_check", check, type="bool", default=False)
    add("--zoolet-check", action="store_true", help=check)
    add(
        "--zoolet-explore",
        action="store_true",
        help="run each test that uses ZooKeeper again under faults, and fail those with a bug",
    )
    add(
        "--zoolet-port",
        type=int,
        metavar="PORT",
        help="the port of the server in ZOOKEEPER_CONNECT, for tests with a fixed address",
    )
    add("--zoolet-time-limit", metavar="TIME", help="explore the suite this long, such as 10m")
    add("--zoolet-shard", metavar="K/N", help="explore only this part of the tests, such as 2/3")
    add("--zoolet-resume", metavar="FILE", help="note what is explored, and go on from there")
    add(
        "--zoolet-deny-errors",
        action="store_true",
        help="also fail a test that passes on a fault's connection error, or counts on a lost lock",
    )
    add(
        "--zoolet-flags",
        metavar="FLAGS",
        default="",
        help="more flags of `zoolet explore`, as in --zoolet-flags='--ensemble=3 --skip=lag'",
    )


class Settings:
    def __init__(self, config: pytest.Config, given: Namespace) -> None:
        # The command `zoolet explore` judges each of its runs by itself.
        is_active = not COMMAND_RUN
        self.runs_tests = not any(
            getattr(given, name, False) for name in ("setuponly", "setupplan", "collectonly")
        )
        self.checks = is_active and bool(given.zoolet_check or config.getini("zoolet_check"))
        # With only the ini key, a run of tests that need no ZooKeeper is fine.
        self.needs_clients: bool = given.zoolet_check
        self.explores: bool = is_active and given.zoolet_explore
        self.port: int | None = given.zoolet_port
        self.has_workers = bool(getattr(given, "numprocesses", 0) or getattr(given, "tx", ()))

        try:
            flags = shlex.split(given.zoolet_flags)
        except ValueError as error:
            raise pytest.UsageError(f"--zoolet-flags: {error}") from None
        options = {
            "time_limit": given.zoolet_time_limit,
            "shard": given.zoolet_shard,
            "resume": given.zoolet_resume,
        }
        if not given.zoolet_explore and (flags or as_flags(options) or given.zoolet_deny_errors):
            raise pytest.UsageError("the explorer's options need --zoolet-explore")
        # An unchanged suite does not retry, and counts on its locks.
        allowed = [] if given.zoolet_deny_errors else ["--allow-errors", "--allow-lost-locks"]
        self.explorer_flags = as_flags(options) + [it for it in allowed if it not in flags] + flags
        # What the command that runs a failed test again must repeat.
        self.check_options = _as_given(given, "zoolet_check", "zoolet_port")
        self.explore_options = _as_given(
            given, "zoolet_explore", "zoolet_port", "zoolet_deny_errors", "zoolet_flags"
        )


def _as_given(given: Namespace, *names: str) -> list[str]:
    return as_flags({name: getattr(given, name) or None for name in names})

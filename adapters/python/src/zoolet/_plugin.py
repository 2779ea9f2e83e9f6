"""The pytest plugin, which pytest finds by its entry point."""

from collections.abc import Generator, Iterator
from typing import Any

import pytest

from ._exploration import explore
from ._explorer_server import COMMAND_RUN
from ._failure import describe, keep_exceptions
from ._markers import marker_options
from ._runner import TIMEOUT
from ._server import Server
from ._summary import Summary

HAS_FAILED = pytest.StashKey[bool]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "zookeeper(**options): start the zookeeper fixture as zoolet.Server(**options)"
    )
    config.addinivalue_line(
        "markers", "explore(**flags): look for the fault that breaks the test, as `zoolet explore`"
    )
    config.pluginmanager.register(Summary(config))


def _is_explored(item: pytest.Item) -> bool:
    """Under the command `zoolet explore`, the command's search covers a marked test too."""
    runs_tests = not item.config.getoption("setuponly", False)
    is_marked = isinstance(item, pytest.Function) and bool(item.get_closest_marker("explore"))
    return is_marked and runs_tests and not COMMAND_RUN


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Function, nextitem: pytest.Item | None) -> bool | None:
    if not _is_explored(item):
        return None
    explore(item, nextitem)
    return True


@pytest.hookimpl(tryfirst=True, optionalhook=True)
def pytest_timeout_set_timer(item: pytest.Item, settings: object) -> bool | None:
    """pytest-timeout would time the whole search, and may end the process to end a run."""
    if not _is_explored(item):
        return None
    item.stash[TIMEOUT] = settings
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if COMMAND_RUN or _is_explored(item):
        keep_exceptions(item)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    """Tells the command `zoolet explore` the type of a test's failure."""
    report = (yield).get_result()
    if COMMAND_RUN and report.failed and call.excinfo:
        # A teardown often fails only because the test has.
        if call.when == "teardown" and HAS_FAILED in item.stash:
            return
        item.stash[HAS_FAILED] = True
        COMMAND_RUN.report_failure(describe(item, call.excinfo.value, report))


@pytest.fixture(scope="session")
def zoolet_options() -> dict[str, Any]:
    """The options of `zookeeper` and `zookeeper_session`. Override this fixture to give some."""
    return {}


@pytest.fixture
def zookeeper(request: pytest.FixtureRequest, zoolet_options: dict[str, Any]) -> Iterator[Server]:
    """A new ZooKeeper server for this test. Give clients its `connect_string`."""
    __tracebackhide__ = True
    with Server(**zoolet_options | marker_options(request.node, "zookeeper")) as server:
        yield server
    if server._process:
        request.node.add_report_section("teardown", "zoolet log", server._process.log)


@pytest.fixture(scope="session")
def zookeeper_session(zoolet_options: dict[str, Any]) -> Iterator[Server]:
    """One ZooKeeper server for all tests. It keeps what they leave, until one calls `reset`."""
    __tracebackhide__ = True
    with Server(**zoolet_options) as server:
        yield server

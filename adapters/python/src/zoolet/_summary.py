"""The part of pytest's summary that shows the servers' notices, also for tests that have passed.

They are not warnings, which `-W error` would turn into failures.
"""

from collections import defaultdict
from collections.abc import Generator
from typing import Any

import pytest

from . import _notices

SECTION = "zoolet notices"
TESTS_SHOWN = 5


def notices_in(report: pytest.TestReport) -> list[str]:
    return [text for title, text in report.sections if title == SECTION]


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._pending: list[str] = []
        self._tests_by_notice: dict[str, list[str]] = defaultdict(list)
        patch = pytest.MonkeyPatch()
        patch.setattr(_notices, "show", self._pending.append)
        config.add_cleanup(patch.undo)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        """In a report's sections, the notices also get from a worker of xdist to its controller."""
        result = yield
        if call.when == "teardown":
            report = result.get_result()
            report.sections += [(SECTION, notice) for notice in dict.fromkeys(self._pending)]
            self._pending.clear()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for notice in notices_in(report):
            self._tests_by_notice[notice].append(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._tests_by_notice or self._pending:
            terminalreporter.section(SECTION, yellow=True)
        for notice, tests in self._tests_by_notice.items():
            terminalreporter.line(notice)
            for test in tests[:TESTS_SHOWN]:
                terminalreporter.line(f"  {test}")
            if len(tests) > TESTS_SHOWN:
                terminalreporter.line(f"  and {len(tests) - TESTS_SHOWN} more")
        # These are from a test that was interrupted.
        for notice in self._pending:
            terminalreporter.line(notice)

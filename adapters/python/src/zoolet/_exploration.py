"""Exploring one pytest test in this process, and reporting it as one test."""

import os
import shlex
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from . import _notices
from ._errors import ZooletError
from ._explorer import Explorer
from ._explorer_server import Run
from ._markers import marker_options
from ._records import Json
from ._runner import Phase, Runner

PHASES_BY_METHOD: dict[str, Phase] = {"setup": "setup", "runtest": "call", "teardown": "teardown"}


@dataclass(eq=False)
class Verdict:
    """What pytest is shown in the test's place: what each phase raises."""

    errors: Mapping[Phase, BaseException] = field(default_factory=dict)
    # The explorer's report, which takes the place of a traceback.
    report: str | None = None
    # The search has no answer, which is not the failure that an `xfail` expects.
    is_inconclusive: bool = False
    seconds: float = 0

    def raise_error(self, phase: Phase) -> None:
        __tracebackhide__ = True
        if phase in self.errors:
            raise self.errors[phase]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.when == "call":
            report.duration += self.seconds
            if self.report:
                report.longrepr = self.report
            if self.is_inconclusive:
                report.outcome = "failed"
                vars(report).pop("wasxfail", None)


def explore(item: pytest.Function, nextitem: pytest.Item | None) -> None:
    """Does the whole of `pytest_runtest_protocol`."""
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    started = monotonic()
    try:
        options = marker_options(item, "explore")
        with closing(Explorer()) as explorer:
            verdict = _Search(item, explorer, options).finish()
    except ZooletError as error:
        verdict = _inconclusive(f"cannot explore: {error}")
    verdict.seconds = monotonic() - started

    # pytest's own protocol applies the marks, logs the reports, and ends the wider fixtures.
    for method, phase in PHASES_BY_METHOD.items():
        setattr(item, method, partial(verdict.raise_error, phase))
    with _registered(verdict, item.config):
        runtestprotocol(item, nextitem=nextitem)
    del item.setup, item.runtest, item.teardown
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)


@contextmanager
def _registered(plugin: object, config: pytest.Config) -> Iterator[None]:
    config.pluginmanager.register(plugin)
    try:
        yield
    finally:
        config.pluginmanager.unregister(plugin)


class _Search:
    def __init__(self, item: pytest.Function, explorer: Explorer, options: Mapping[str, Any]):
        self._item, self._explorer, self._options = item, explorer, options
        test = f"{os.path.relpath(item.path)}::{item.nodeid.partition('::')[2]}"
        self._rerun = shlex.join(["pytest", test])
        # The explorer's latest. It has sent none until the first run begins.
        self._message: Json = {}
        self._notices: list[str] = []

    def finish(self) -> Verdict:
        runner = Runner(self._item, self._explorer.abandoned, self._begin)
        try:
            with _registered(runner, self._item.config):
                return self._run_all(runner)
        except KeyboardInterrupt:
            if "run" in self._message:
                report = self._explorer.interrupt()
                _notices.show(f"The search of {self._item.nodeid} was interrupted.\n{report}")
            raise
        finally:
            # Only now, or the next run's report would take them.
            for notice in self._notices:
                _notices.show(notice)

    def _run_all(self, runner: Runner) -> Verdict:
        outcome = runner.run()
        self._notices = outcome.notices
        if outcome.errors and not outcome.was_abandoned and not self._message.get("faults"):
            # It has skipped or failed by itself, and pytest reports that best.
            return Verdict(outcome.errors)
        while "run" in self._message:
            answer = {"run": self._message["run"], **outcome.to_json()}
            self._message = self._explorer.answer(answer)
            if "run" in self._message:
                outcome = runner.run_again()
        self._item._report_sections.clear()
        return self._verdict(self._message)

    def _begin(self) -> Run | None:
        self._message = message = self._message or self._explorer.begin(self._rerun, self._options)
        return Run(message["explorer"], message["key"]) if "run" in message else None

    def _verdict(self, last: Json) -> Verdict:
        report = last["report"]
        if last["exit"] == 0:
            self._item.add_report_section("call", "zoolet report", report)
            return Verdict()
        if last["exit"] == 1:
            return Verdict({"call": AssertionError(report)}, report)
        if last.get("skipped") is not None:
            return Verdict({"call": pytest.skip.Exception(last["skipped"])})
        if last["exit"] == 2 and "zookeeper_session" in self._item.fixturenames:
            report += "\nEach run needs a new server, so use the fixture `zookeeper`."
        return _inconclusive(report)


def _inconclusive(report: str) -> Verdict:
    return Verdict({"call": ZooletError(report)}, report, is_inconclusive=True)

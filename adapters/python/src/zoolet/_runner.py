"""Running one pytest test again and again: its set-up, call and teardown, with nothing logged."""

import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass, field
from threading import Event, Timer
from typing import Any, Literal

import pytest

from ._explorer_server import Run, during
from ._failure import describe
from ._records import Json
from ._summary import notices_in
from ._watchdog import watchdog

Phase = Literal["setup", "call", "teardown"]
SKIPS = pytest.skip.Exception, pytest.xfail.Exception
# pytest-timeout's settings, which apply to each run.
TIMEOUT = pytest.StashKey[Any]()


@dataclass
class Outcome:
    """How one run has ended."""

    errors: dict[Phase, BaseException] = field(default_factory=dict)
    failure: Json | None = None
    notices: list[str] = field(default_factory=list)
    was_abandoned: bool = False
    exceeded_timeout: float | None = None

    def to_json(self) -> Json:
        if self.failure:
            return {"failure": self.failure}
        return {"skipped": str(next(iter(self.errors.values())))} if self.errors else {}


class Runner:
    """It must be registered as a plugin, so that it sees the test's fixtures and reports."""

    def __init__(self, item: pytest.Function, alarm: Event, begin: Callable[[], Run | None]):
        """A run calls `begin` once the fixtures that tests share are up. `alarm` ends the run."""
        self._item, self._alarm, self._begin = item, alarm, begin
        self._markers, self._properties = list(item.own_markers), list(item.user_properties)
        self._outcome = Outcome()
        self._undo = ExitStack()
        self._has_begun = self._is_in_phase = False

    def run(self) -> Outcome:
        self._outcome, self._has_begun = Outcome(), False
        with self._undo:
            self._undo.enter_context(watchdog(self._alarm, self._abandon))
            self._start_timer(self._undo, func_only=False)
            try:
                self._run_phase("setup")
                if not self._outcome.errors:
                    self._run_phase("call")
            finally:
                # After Ctrl-C too, while the run's servers are still there. With the parent as
                # the next item, the fixtures of wider scopes stay up.
                self._run_phase("teardown", nextitem=self._item.parent)
        return self._outcome

    def run_again(self) -> Outcome:
        """pytest expects one run, and keeps its state on the item."""
        item = self._item
        item._initrequest()
        item._report_sections.clear()
        item.own_markers[:], item.user_properties[:] = self._markers, self._properties
        # The errors that a unittest case has not yet reported.
        vars(item).pop("_excinfo", None)
        if item.cls:
            vars(item).pop("_instance", None)
            item._obj = None
        # The first run's warnings are shown. Those of hundreds would bury the report.
        with warnings.catch_warnings(record=True):
            return self.run()

    def _run_phase(self, phase: Phase, **arguments: object) -> None:
        def call_hooks() -> None:
            __tracebackhide__ = True
            try:
                self._is_in_phase = True
                getattr(self._item.ihook, f"pytest_runtest_{phase}")(item=self._item, **arguments)
            finally:
                self._is_in_phase = False

        call = pytest.CallInfo.from_call(
            call_hooks, phase, reraise=(pytest.exit.Exception, KeyboardInterrupt)
        )
        report = self._item.ihook.pytest_runtest_makereport(item=self._item, call=call)
        outcome = self._outcome
        outcome.notices += notices_in(report)
        # Read only now, since the hook puts a unittest case's error here.
        if call.excinfo:
            error = outcome.errors[phase] = call.excinfo.value
            if not outcome.failure and not isinstance(error, SKIPS):
                outcome.failure = describe(self._item, error, report)
                outcome.failure["timeout"] = outcome.exceeded_timeout is not None

    def _begin_once(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._undo.enter_context(during(self._begin()))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Any, None]:
        if request.node is self._item:
            self._begin_once()
            yield
        else:
            # The server of a fixture that tests share must outlast the run.
            with during(None):
                yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        self._begin_once()
        with ExitStack() as undo:
            self._start_timer(undo, func_only=True)
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        # A report from inside a phase is a subtest's. pytest would log its failure, and go on.
        if self._is_in_phase and call.excinfo and not isinstance(call.excinfo.value, SKIPS):
            raise call.excinfo.value
        yield

    def _start_timer(self, undo: ExitStack, func_only: bool) -> None:
        settings = self._item.stash.get(TIMEOUT, None)
        if settings and settings.func_only == func_only:
            timer = Timer(settings.timeout, self._time_out, [settings.timeout])
            timer.start()
            undo.callback(timer.join)
            undo.callback(timer.cancel)

    def _time_out(self, seconds: float) -> None:
        self._outcome.exceeded_timeout = seconds
        self._alarm.set()

    def _abandon(self) -> None:
        __tracebackhide__ = True
        if self._is_in_phase:
            if seconds := self._outcome.exceeded_timeout:
                pytest.fail(f"Timeout (>{seconds}s)")
            self._outcome.was_abandoned = True
            pytest.fail("the test hangs here")

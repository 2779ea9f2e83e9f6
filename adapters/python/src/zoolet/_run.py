"""One run of a pytest test that is explored: its set-up, call and teardown, with nothing logged."""

from collections.abc import Callable, Generator
from contextlib import ExitStack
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


class TestRun:
    """While it lasts it is a plugin, so that it sees the test's fixtures and reports."""

    def __init__(self, item: pytest.Function, alarm: Event, begin: Callable[[], Run | None]):
        """`begin` is called once the fixtures that tests share are up. `alarm` ends the run."""
        self.errors: dict[Phase, BaseException] = {}
        self.notices: list[str] = []
        self.was_abandoned = False
        self._item, self._alarm, self._begin = item, alarm, begin
        self._undo = ExitStack()
        self._failure: Json | None = None
        self._timeout_message: str | None = None
        self._has_begun = self._is_in_phase = False

    def execute(self) -> Json:
        """Returns how the run has ended, as the explorer takes it."""
        item = self._item
        with self._undo:
            item.config.pluginmanager.register(self)
            self._undo.callback(item.config.pluginmanager.unregister, self)
            self._undo.enter_context(watchdog(self._alarm, self._abandon))
            self._start_timer(self._undo, func_only=False)
            try:
                self._run_phase("setup")
                if not self.errors:
                    self._run_phase("call")
            finally:
                # After Ctrl-C too, while the run's servers are still there. With the parent as
                # the next item, the fixtures of wider scopes stay up.
                self._run_phase("teardown", nextitem=item.parent)
        if self._failure:
            return {"failure": self._failure}
        return {"skipped": str(next(iter(self.errors.values())))} if self.errors else {}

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
        self.notices += notices_in(report)
        # Read only now, since the hook puts a unittest case's error here.
        if call.excinfo:
            error = self.errors[phase] = call.excinfo.value
            if not self._failure and not isinstance(error, SKIPS):
                self._failure = describe(self._item, error, report)
                self._failure["timeout"] = self._timeout_message is not None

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
        self._timeout_message = f"Timeout (>{seconds}s)"
        self._alarm.set()

    def _abandon(self) -> None:
        __tracebackhide__ = True
        if self._is_in_phase:
            self.was_abandoned = self._timeout_message is None
            pytest.fail(self._timeout_message or "the test hangs here")

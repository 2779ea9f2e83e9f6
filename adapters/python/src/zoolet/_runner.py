"""Running a pytest test for the explorer, and telling it when each run starts and ends."""

import inspect
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import wraps
from threading import Timer
from typing import Any, Literal
from unittest import TestCase

import pytest

from . import _explorer_server
from ._errors import ZooletError
from ._explorer import Explorer
from ._failure import connection_error_behind, describe
from ._records import Json
from ._result import Result
from ._usage import IS_REPEATED, USAGE
from ._watchdog import watchdog

Phase = Literal["setup", "call", "teardown"]
SKIPS = pytest.skip.Exception, pytest.xfail.Exception
# pytest-timeout's settings, which apply to each run.
TIMEOUT = pytest.StashKey[Any]()


@dataclass
class _Run:
    item: pytest.Item
    # Gives the rest of the line `start`, once the fixtures that tests share are up.
    details: Callable[[], Json]
    # Whether it does without the test's own timeout, since its fault takes long.
    is_untimed: bool = False
    undo: ExitStack = field(default_factory=ExitStack)
    # The rest of the line `end`.
    ending: Json = field(default_factory=dict)
    has_started: bool = False
    has_settled: bool = False
    can_be_abandoned: bool = False
    exceeded_timeout: float | None = None


class Runner:
    """It must be registered as a plugin, so that it sees the tests' fixtures and reports."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        # Where the servers of shared fixtures go, which must outlast a marker's explorer.
        self._outer = _explorer_server.current_run
        self._run: _Run | None = None
        self._timer: Timer | None = None

    def run_first(self, item: pytest.Item, details: Callable[[], Json]) -> Result:
        """The ordinary run. With the parent as the next item, shared fixtures stay up."""
        with self._running(_Run(item, details)) as run:
            result = Result.of_run(item, nextitem=item.parent)  # type: ignore[arg-type]
        if run.has_started:
            ending = {} if result.has_passed else {"skipped": "it has not passed"}
            # The next question raises the same error.
            with suppress(ZooletError):
                self._explorer.ask({"end": item.nodeid, **ending})
        return result

    def run_again(self, item: pytest.Function, details: Callable[[], Json], untimed: bool) -> None:
        """Nothing is logged. pytest expects one run, and keeps its state on the item."""
        markers, properties = list(item.own_markers), list(item.user_properties)
        item._initrequest()
        item._report_sections.clear()
        # The errors that a unittest case has not yet reported.
        vars(item).pop("_excinfo", None)
        if item.cls:
            vars(item).pop("_instance", None)
            item._obj = None
        item.stash[IS_REPEATED] = True
        run = _Run(item, details, untimed)
        # The first run's warnings are shown. Those of hundreds would bury the report.
        with warnings.catch_warnings(record=True), self._running(run):
            try:
                if self._run_phase(run, "setup") and self._run_phase(run, "call"):
                    self._settle(run)
            finally:
                # After Ctrl-C too, while the run's servers are still there.
                self._run_phase(run, "teardown", nextitem=item.parent)
        item.own_markers[:], item.user_properties[:] = markers, properties
        item.funcargs.clear()
        self._explorer.ask({"end": item.nodeid, **run.ending})

    @contextmanager
    def _running(self, run: _Run) -> Iterator[_Run]:
        self._explorer.abandoned.clear()
        self._run = run
        try:
            with watchdog(self._explorer.abandoned, lambda: self._abandon(run)), run.undo:
                run.undo.callback(self._stop_timer)
                self._start_timer(run, func_only=False)
                yield run
        finally:
            self._run = None

    def _run_phase(self, run: _Run, phase: Phase, **arguments: object) -> bool:
        item = run.item
        hook = getattr(item.ihook, f"pytest_runtest_{phase}")
        call = pytest.CallInfo.from_call(
            lambda: hook(item=item, **arguments),
            phase,
            reraise=(pytest.exit.Exception, KeyboardInterrupt),
        )
        report = item.ihook.pytest_runtest_makereport(item=item, call=call)
        # Read only now, since the hook puts a unittest case's error here.
        if call.excinfo and "failure" not in run.ending:
            error = call.excinfo.value
            if isinstance(error, SKIPS) and self._explorer.allows_errors:
                # To skip because of the fault's error is to pass it on.
                error = connection_error_behind(item, error) or error
            if isinstance(error, SKIPS):
                run.ending.setdefault("skipped", str(error))
            else:
                timeout = {"timeout": run.exceeded_timeout is not None}
                run.ending = {"failure": describe(item, error, report) | timeout}
        return not call.excinfo

    def _start(self, run: _Run) -> None:
        if run.has_started:
            return
        run.has_started = True
        # An explorer that has ended is no failure of the test's. The next question tells of it.
        with self._waiting(run), suppress(ZooletError):
            run.undo.enter_context(_explorer_server.during(self._explorer.servers))
            self._explorer.ask({"start": run.item.nodeid, **run.details()})
        # The explorer has cleared what was allowed.
        run.item.stash[USAGE].allow()

    def _settle(self, run: _Run) -> None:
        """Keeps the test's clients open until the fault has played out."""
        if not run.has_settled:
            run.has_settled = True
            with self._waiting(run), suppress(ZooletError):
                self._explorer.ask({"settle": run.item.nodeid})

    @contextmanager
    def _waiting(self, run: _Run) -> Iterator[None]:
        """The time that the explorer takes is not the test's."""
        could_be_abandoned, run.can_be_abandoned = run.can_be_abandoned, False
        self._stop_timer()
        yield
        self._start_timer(run, func_only=False)
        run.can_be_abandoned = could_be_abandoned

    def _in_phase(self) -> Iterator[None]:
        run = self._run
        if run:
            run.can_be_abandoned = True
        yield
        if run:
            run.can_be_abandoned = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Iterator[None]:
        if self._run and request.node is not self._run.item:
            with _explorer_server.during(self._outer):
                yield
            return
        if self._run:
            self._start(self._run)
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        yield from self._in_phase()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Iterator[None]:
        if run := self._run:
            self._start(run)
            if IS_REPEATED in item.stash and isinstance(item.instance, TestCase):
                self._settle_before_tear_down(run, item)
            has_timer = self._start_timer(run, func_only=True)
            yield from self._in_phase()
            if has_timer:
                self._stop_timer()
        else:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        yield from self._in_phase()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        # A report from inside a phase is a subtest's. pytest would log its failure, and go on.
        is_of_subtest = self._run and self._run.can_be_abandoned and IS_REPEATED in item.stash
        if is_of_subtest and call.excinfo and not isinstance(call.excinfo.value, SKIPS):
            raise call.excinfo.value
        yield

    def _settle_before_tear_down(self, run: _Run, item: pytest.Function) -> None:
        """A unittest case calls its `tearDown` within pytest's call phase."""
        body = item.obj

        @wraps(body)
        def body_and_settle() -> object:
            __tracebackhide__ = True
            result = body()
            self._settle(run)
            return result

        if not inspect.iscoroutinefunction(body):
            item.obj = body_and_settle

    def _start_timer(self, run: _Run, func_only: bool) -> bool:
        settings = run.item.stash.get(TIMEOUT, None)
        if not settings or run.is_untimed or settings.func_only != func_only:
            return False
        self._timer = Timer(settings.timeout, self._time_out, [run, settings.timeout])
        self._timer.start()
        return True

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()

    def _time_out(self, run: _Run, seconds: float) -> None:
        run.exceeded_timeout = seconds
        self._explorer.abandoned.set()

    def _abandon(self, run: _Run) -> None:
        __tracebackhide__ = True
        if run.can_be_abandoned:
            seconds = run.exceeded_timeout
            pytest.fail(f"Timeout (>{seconds}s)" if seconds else "the test hangs here")

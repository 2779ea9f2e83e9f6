"""The dialogue with the explorer, which the marker and `--zoolet-explore` share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic

import pytest

from . import _report
from ._errors import ZooletError
from ._explorer import Explorer
from ._leftovers import Leftovers
from ._records import Json
from ._result import Result
from ._runner import Runner
from ._shared import SharedFixtures

# What `pytest_runtest_protocol` is to do, while the explorer has a test run again.
REPETITION = pytest.StashKey[Callable[[], None]]()
PASSED, FOUND, NOT_EXPLORED, NOT_FINISHED = 0, 1, 2, 3


class Search:
    def __init__(
        self, explorer: Explorer, shared: SharedFixtures, rerun_options: Sequence[str] = ()
    ) -> None:
        """`runner` must be registered as a plugin for as long as tests run."""
        self.runner = Runner(explorer)
        self.leftovers = Leftovers()
        self._explorer, self._shared, self._rerun_options = explorer, shared, rerun_options
        # The ordinary runs that have passed and used ZooKeeper, by test.
        self.results: dict[str, Result] = {}
        self.verdicts: dict[str, Json] = {}

    def run_first(self, item: pytest.Item) -> Result:
        """It leaves the shared fixtures up. Unless the result is in `results`, it is final."""
        rerun = _report.command(item, self._rerun_options)
        details = {"rerun": rerun, "renews": self._shared.can_be_renewed}
        result = self.runner.run_first(item, lambda: details | self._shared.note_start(item))
        try:
            if result.has_passed and self._explorer.latest_answer().get("talked"):
                self._keep(result)
        except ZooletError as error:
            result.fail_with_no_answer(f"cannot explore: {error}")
        return result

    def explore(self, show_progress: Callable[[str], None] = lambda _: None) -> None:
        """Gives each of the `results` its verdict, also if it raises KeyboardInterrupt."""
        try:
            answer = self._explorer.ask({"explore": list(self.results), "later": 0})
            while "run" in answer:
                show_progress(answer["progress"])
                result, started = self.results[answer["run"]], monotonic()
                self._run_again(result.item, answer)
                result.main_report.duration += monotonic() - started
                answer = self._explorer.latest_answer()
            self._take_verdicts(answer)
        except ZooletError as error:
            verdict = {"exit": None, "report": f"cannot explore: {error}"}
            self.verdicts = dict.fromkeys(self.results, verdict)
        except (KeyboardInterrupt, pytest.exit.Exception):
            with suppress(ZooletError):
                self._interrupt()
            raise

    def _keep(self, result: Result) -> None:
        test = result.item.nodeid
        if isinstance(result.item, pytest.Function):
            self.results.setdefault(test, result)
        else:
            self._explorer.ask({"decline": test, "reason": "only test functions can be repeated"})

    def _run_again(self, item: pytest.Item, order: Json) -> None:
        assert isinstance(item, pytest.Function)
        self._shared.prepare_for(item, order["renew"])
        self.leftovers.stop_if_many()
        item.stash[REPETITION] = lambda: self.runner.run_again(
            item, lambda: self._shared.note_start(item), order["untimed"]
        )
        try:
            # Around this hook, plugins apply a test's warning filters, its timeout and more.
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        finally:
            del item.stash[REPETITION]

    def _interrupt(self) -> None:
        self._explorer.interrupt()
        answer = self._explorer.latest_answer()
        while "verdicts" not in answer:
            answer = self._explorer.ask({"end": "", "skipped": "interrupted"})
        self._take_verdicts(answer)

    def _take_verdicts(self, answer: Json) -> None:
        self.verdicts = {verdict["test"]: verdict for verdict in answer["verdicts"]}


def apply_verdict(verdict: Json, result: Result) -> None:
    report = verdict["report"]
    if verdict["exit"] == PASSED:
        result.main_report.sections.append(("zoolet report", report))
        return
    # What the ordinary run has printed would pass for the failed run's.
    result.main_report.sections.clear()
    if verdict["exit"] == FOUND:
        result.fail(report)
    elif verdict["exit"] == NOT_FINISHED:
        # pytest's summary shows only the first line, which would say that nothing was found.
        result.fail_with_no_answer("not finished: " + report.removeprefix("not finished: "))
    else:
        result.fail_with_no_answer(report)

"""`zoolet explore-from-stdin`, which plans the runs of a test in this process."""

import json
import os
from collections.abc import Mapping
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from ._process import ask_to_stop, send, start
from ._records import Json


class Explorer:
    """Its messages each ask for a run, until the last, which has `exit` and `report`."""

    def __init__(self) -> None:
        # Set when the explorer has given up on the run that is under way.
        self.abandoned = Event()
        self._messages: SimpleQueue[Json] = SimpleQueue()
        self._child = start("explore-from-stdin", stderr=None)
        self._receiver = Thread(target=self._receive, daemon=True)
        self._receiver.start()

    def begin(self, rerun: str, options: Mapping[str, Any]) -> Json:
        """Starts the search's clock, and gives the first message."""
        replay = {"replay": os.environ.get("ZOOLET_REPLAY") or None}
        send(self._child, _flags({"rerun": rerun, **replay, **options}))
        return self._messages.get()

    def answer(self, outcome: Json) -> Json:
        """Says how a run has ended, and gives the next message."""
        send(self._child, outcome)
        return self._messages.get()

    def interrupt(self) -> str:
        """Ends the search, and gives the report so far."""
        ask_to_stop(self._child)
        while "exit" not in (message := self._messages.get()):
            pass
        return str(message["report"])

    def close(self) -> None:
        with self._child:
            self._child.kill()
            self._receiver.join()

    def _receive(self) -> None:
        try:
            for message in map(json.loads, self._child.stdout or ()):
                if "abandon" in message:
                    self.abandoned.set()
                    continue
                self.abandoned.clear()
                self._messages.put(message)
        finally:
            self._messages.put({"exit": 2, "report": "cannot explore: zoolet has ended"})


def _flags(options: Mapping[str, Any]) -> list[str]:
    """`allow_errors=True` is `--allow-errors`, and a list repeats its flag."""
    flags = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                flags.append(flag if value is True else f"{flag}={value}")
    return flags

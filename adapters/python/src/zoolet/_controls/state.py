"""The server as a whole: its figures, its clock, reset and checkpoints."""

from datetime import timedelta

from .. import _notices
from .._records import read_stats, write_ms
from .._routes import Routes, segment
from .._types import OldestRelease, Stats


class StateControls:
    _routes: Routes

    def stats(self) -> Stats:
        """How much the server holds, and has done."""
        return read_stats(self._routes.call("GET", "stats"))

    def notices(self) -> list[str]:
        """Signs that the test has not met what it meant to, such as a rule that never fired."""
        return list(self._routes.call("GET", "notices"))

    def oldest_release(self) -> OldestRelease:
        """The oldest ZooKeeper that has every request sent since the start or the last reset."""
        answer = self._routes.call("GET", "oldest-release")
        return OldestRelease(answer["release"], answer["op"], answer["path"])

    def advance_clock(self, by: timedelta) -> None:
        """Moves the clock on: detached sessions, TTL nodes and containers that fall due go."""
        self._routes.call("POST", "clock/advance", {"ms": write_ms(by, "by")})

    def reset(self) -> None:
        """Returns to the fixture, or to an empty tree. Sessions expire, and fault rules go."""
        before = self.notices()
        self._routes.call("POST", "reset")
        # Those that the server still has may yet become untrue, and are shown when it ends.
        kept = self.notices() if before else []
        for notice in before:
            if notice not in kept:
                _notices.show(notice)

    def checkpoint(self, name: str) -> None:
        """Saves the tree under a name."""
        self._routes.call("PUT", f"checkpoints/{segment(name)}")

    def restore(self, name: str) -> None:
        """Returns to a `checkpoint`. Sessions expire."""
        self._routes.call("POST", f"checkpoints/{segment(name)}/restore")

    def checkpoints(self) -> list[str]:
        """The names of the checkpoints."""
        return list(self._routes.call("GET", "checkpoints"))

    def delete_checkpoint(self, name: str) -> None:
        """Forgets a checkpoint."""
        self._routes.call("DELETE", f"checkpoints/{segment(name)}")

"""What a server says when it ends, such as that a fault rule never fired."""

import sys
from collections.abc import Callable


def _print(notice: str) -> None:
    print(f"zoolet: {notice}", file=sys.stderr)


# The pytest plugin replaces this, since pytest hides the output of a test that has passed.
show: Callable[[str], None] = _print

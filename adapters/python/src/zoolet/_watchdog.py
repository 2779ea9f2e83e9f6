"""Getting the main thread out of a run that hangs."""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# The test may swallow the exception, or hang again in its teardown.
REPEAT_SECONDS = 5

if sys.platform == "win32":
    INTERRUPT = signal.SIGBREAK

    def _interrupt_main_thread() -> None:
        # This cannot end a wait for a lock, but Windows has nothing that can.
        _thread.interrupt_main(INTERRUPT)

else:
    INTERRUPT = signal.SIGUSR2

    def _interrupt_main_thread() -> None:
        signal.pthread_kill(threading.main_thread().ident or 0, INTERRUPT)


@contextmanager
def watchdog(alarm: threading.Event, handler: Callable[[], None]) -> Iterator[None]:
    """Once `alarm` is set, the main thread calls `handler` again and again. It is left set."""
    over = threading.Event()

    def watch() -> None:
        alarm.wait()
        while not over.is_set():
            _interrupt_main_thread()
            over.wait(REPEAT_SECONDS)

    earlier = signal.signal(INTERRUPT, lambda *_: handler())
    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        alarm.set()
        thread.join()
        signal.signal(INTERRUPT, earlier)

"""The zoolet binary as a child process."""

import _thread
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ._errors import ZooletError

# pytest shows the arguments of each frame in a traceback, and these may hold passwords.
__tracebackhide__ = True

READY = "zoolet listening on "
CONTROLS = "zoolet controls on "
PATIENCE_SECONDS = 60
LOG_BYTES_SHOWN = 16 * 1024
HOW_TO_INSTALL = (
    "In a checkout of zoolet, run `pip install .` or `cargo install --locked --path server`, "
    "or set ZOOLET_BIN to the binary's path."
)

if sys.platform == "win32":
    NEW_PROCESS_GROUP = subprocess.CREATE_NEW_PROCESS_GROUP
    INTERRUPT = signal.SIGBREAK

    def _interrupt_main_thread() -> None:
        # This cannot end a wait for a lock, but Windows has nothing that can.
        _thread.interrupt_main(INTERRUPT)

else:
    NEW_PROCESS_GROUP = 0
    INTERRUPT = signal.SIGUSR2

    def _interrupt_main_thread() -> None:
        signal.pthread_kill(threading.main_thread().ident or 0, INTERRUPT)


@contextmanager
def interruptible(handler: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """Gives a function with which any thread makes the main thread call `handler`."""
    earlier = signal.signal(INTERRUPT, lambda *_: handler())
    try:
        yield _interrupt_main_thread
    finally:
        signal.signal(INTERRUPT, earlier)


def find_binary() -> str:
    """Looks at ZOOLET_BIN, then where the wheel puts it, then on the PATH."""
    beside_interpreter = shutil.which("zoolet", path=sysconfig.get_path("scripts"))
    return os.environ.get("ZOOLET_BIN") or beside_interpreter or "zoolet"


def start_explorer() -> "subprocess.Popen[bytes]":
    """It speaks lines of JSON on its standard input and output."""
    binary, environment = find_binary(), _environment()
    if plan := os.environ.get("ZOOLET_REPLAY"):
        environment["ZOOLET_REPLAY"] = plan
    try:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [binary, "explore-from-stdin"], stdin=pipe, stdout=pipe, env=environment
        )
    except OSError as error:
        raise _cannot_run(binary, error) from None


def send(child: "subprocess.Popen[bytes]", value: object) -> None:
    """Writes a line of JSON. If the child has ended, its output says why."""
    assert child.stdin
    line = memoryview(json.dumps(value).encode() + b"\n")
    with suppress(OSError):
        # Past the buffer, whose unsent rest would raise again when the pipe is closed.
        while line:
            line = line[os.write(child.stdin.fileno(), line) :]


def _environment() -> dict[str, str]:
    # These are meant for the developer's own server, whose data a reset here would wipe.
    return {name: value for name, value in os.environ.items() if not name.startswith("ZOOLET_")}


def _cannot_run(binary: str, error: OSError) -> ZooletError:
    return ZooletError(f"cannot run {binary}: {error.strerror}. {HOW_TO_INSTALL}")


class Process:
    """A running server. It stops when its standard input ends, so it cannot outlive Python."""

    def __init__(self, flags: Sequence[str]) -> None:
        binary = find_binary()
        # A file, since a pipe that nobody reads would stall the server once it is full.
        self._log_file = tempfile.TemporaryFile()  # noqa: SIM115
        self.log = ""
        try:
            self._child = subprocess.Popen(
                [binary, "serve-from-stdin"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log_file,
                env=_environment(),
                # Ctrl-C in a debugger is not meant for the server. Each system heeds one of these.
                start_new_session=True,
                creationflags=NEW_PROCESS_GROUP,
            )
        except OSError as error:
            self._log_file.close()
            raise _cannot_run(binary, error) from None
        # Through the pipe, since other users of the machine can read a command line.
        send(self._child, ["--stop-with-stdin", *flags])
        self.address = self._announced(READY, binary)
        self.control_address = self._announced(CONTROLS, binary)

    def stop(self) -> None:
        if not self._log_file.closed and (status := self._end()) != 0:
            raise ZooletError(f"zoolet failed (exit status {status}): {self.log}")

    def _announced(self, prefix: str, binary: str) -> str:
        assert self._child.stdout
        line = self._child.stdout.readline().decode(errors="replace")
        if not line.startswith(prefix):
            raise ZooletError(f"{binary} did not start (exit status {self._end()}): {self.log}")
        return line.removeprefix(prefix).strip()

    def _ask_to_stop(self) -> None:
        if sys.platform == "win32":
            # There `terminate` kills at once, and sets the exit status to 1.
            assert self._child.stdin
            self._child.stdin.close()
        else:
            # Closing its input would not do: a forked child of the test may hold the pipe too.
            self._child.terminate()

    def _end(self) -> int:
        with self._child, self._log_file as log:
            self._ask_to_stop()
            try:
                self._child.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self._child.kill()
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_BYTES_SHOWN))
            self.log = log.read().decode(errors="replace").strip()
        return self._child.returncode

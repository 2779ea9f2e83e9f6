"""The two shells, and what a run of either gives."""

import os
import re
import subprocess
from base64 import b64decode, b64encode
from dataclasses import dataclass

JVM = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC"]
PATIENCE_SECONDS = 60

VARYING = [
    (r"(?m)^SLF4J.*\n|^\S+ +WARN .*\n", ""),
    (r"(?<=Zxid = 0x)[1-9a-f]\w*|(?<=Owner = 0x)[1-9a-f]\w*|(?<=zxid: )\d+", "ID"),
    (r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d UTC \d{4}", "TIME"),
    (r"(?<=CLI version: 3\.9\.).*", ""),
]


@dataclass
class Run:
    status: int
    out: list[str]
    err: list[str]
    # Apache prints these on a thread of their own, so their place among the results varies.
    events: list[str]

    @staticmethod
    def of(status: int, out: bytes, err: bytes) -> "Run":
        results, errors = steady(out), steady(err)
        events = re.findall(r"\nWatchedEvent (.*)\n", results)
        assert results.count("\nWATCHER::\n") == len(events)
        results = re.sub(r"\n(WATCHER::|WatchedEvent .*)\n", "", results)
        return Run(status, results.split("\n"), errors.split("\n"), events)


def steady(output: bytes) -> str:
    """Takes out log lines, ids and times."""
    text = output.decode()
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    return text


def zoolet_shell(*arguments: str, script: str = "", **variables: str) -> Run:
    done = subprocess.run(
        [os.environ["ZOOLET_BIN"], "zk-cli", *arguments],
        input=script.encode(),
        capture_output=True,
        check=False,
        env={"TZ": "UTC", **variables},
        timeout=PATIENCE_SECONDS,
    )
    return Run.of(done.returncode, done.stdout, done.stderr)


class ApacheShell:
    def __init__(self, *flags: str) -> None:
        main = ["-cp", os.environ["APACHE_CLASSPATH"], "org.apache.zookeeper.RepeatedShell"]
        self.process = subprocess.Popen(
            [*JVM, "-Dfile.encoding=UTF-8", *flags, *main],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __call__(self, *arguments: str, script: str = "") -> Run:
        fields = [b64encode(field.encode()) for field in (script, *arguments)]
        self.process.stdin.write(b",".join(fields) + b"\n")
        self.process.stdin.flush()
        status, out, err = self.process.stdout.readline().split(b",")
        return Run.of(int(status), b64decode(out), b64decode(err))

"""Both shells give the same output and status, on either server."""

import re
import shlex
from pathlib import Path

import pytest

from shells import zoolet_shell

# Each of its lines stands alone, so it can also be run one process at a time.
NODES = (Path(__file__).parent / "nodes.txt").read_text(encoding="utf-8")
# Its lines build on one session.
SESSION = (Path(__file__).parent / "session.txt").read_text(encoding="utf-8")


def test_the_scripts_hold_every_command(apache_shell, server):
    usage = apache_shell("-server", server.plain, "help").err
    commands = {line.split()[0] for line in usage if line.startswith("\t")}
    assert len(commands) == 28
    assert commands <= set(re.findall(r"(?m)^\w+", NODES + SESSION))


@pytest.mark.parametrize("script", [NODES, SESSION], ids=["nodes", "session"])
@pytest.mark.parametrize("chroot", ["", "/jail"])
def test_from_a_pipe(apache_shell, server, script, chroot):
    def run(shell):
        assert zoolet_shell("-server", server.plain, "create", "/jail").status == 0
        result = shell("-server", server.plain + chroot, "-waitforconnection", script=script)
        assert zoolet_shell("-server", server.plain, "deleteall", "/jail").err == [""]
        return result

    expected, got = run(apache_shell), run(zoolet_shell)
    assert got.err == expected.err
    assert got.out == expected.out
    assert got.events == expected.events
    assert got.status == expected.status


def test_from_arguments(apache_shell, server):
    lines = NODES.splitlines()
    # The ephemeral nodes of early lines must outlast the run.
    options = ["-server", server.plain, "-timeout", "600000"]
    expected, got = (
        [shell(*options, *shlex.split(line)) for line in lines]
        for shell in (apache_shell, zoolet_shell)
    )
    assert {run.status for run in expected} == {0, 1, 127}
    for line, theirs, ours in zip(lines, expected, got, strict=True):
        assert ours == theirs, line


@pytest.mark.parametrize(
    "script",
    [
        "get /none\n",
        "get /none\nquit\nls /\n",
        "get /none\nredo 0\n",
        "close\nget /none\n",
        "help\n\n",
        "get /none\r\nsync /",
    ],
)
def test_the_status_of_a_script(apache_shell, server, script):
    arguments = ["-server", server.plain, "-waitforconnection"]
    assert zoolet_shell(*arguments, script=script) == apache_shell(*arguments, script=script)


@pytest.mark.parametrize("line", ["delete -v x /a", "set -b /a !", "redo x", "addWatch a"])
def test_a_script_ends_where_apache_s_shell_crashes(apache_shell, server, line):
    arguments, script = ["-server", server.plain], f"{line}\nsync /\n"
    expected, got = apache_shell(*arguments, script=script), zoolet_shell(*arguments, script=script)
    assert (got.status, got.out) == (expected.status, expected.out)
    assert got.status == 1
    assert got.err != [""]


def test_sasl_and_tls(apache_shell, server, home, tmp_path):
    properties = {
        "zookeeper.client.secure": "true",
        "zookeeper.clientCnxnSocket": "org.apache.zookeeper.ClientCnxnSocketNetty",
        "zookeeper.ssl.keyStore.location": home / "self.pem",
        "zookeeper.ssl.trustStore.location": home / "self.pem",
        "zookeeper.sasl.client": "true",
        "zookeeper.sasl.clientconfig": "Bob",
        "zookeeper.fips-mode": "false",
    }
    file = tmp_path / "client.properties"
    file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    arguments = ["-server", server.secure, "-client-configuration", str(file), "whoami"]
    flags = f"-Xmx1g -Djava.security.auth.login.config={home / 'jaas.conf'}"
    got = zoolet_shell(*arguments, CLIENT_JVMFLAGS=flags)
    assert got == apache_shell(*arguments)
    assert {"sasl: bob", "x509: CN=self"} <= set(got.out)

    file.write_text("zookeeper.sasl.clientconfig=Guess\n")
    arguments = ["-server", server.plain, "-client-configuration", str(file), "ls", "/"]
    got = zoolet_shell(*arguments, CLIENT_JVMFLAGS=flags)
    assert got.status == 1
    assert got.err == ["KeeperErrorCode = AuthFailed for /", ""]
    assert got.events[-1].startswith("state:AuthFailed")


def test_with_no_server(apache_shell, server):
    # The TLS port drops a client that speaks in the clear.
    arguments = ["-server", server.secure, "ls", "/"]
    expected, got = apache_shell(*arguments), zoolet_shell(*arguments)
    assert (got.status, got.out, got.err) == (expected.status, expected.out, expected.err)
    assert got.err == ["KeeperErrorCode = ConnectionLoss for /", ""]

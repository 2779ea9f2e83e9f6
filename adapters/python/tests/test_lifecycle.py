"""Finding, starting and stopping the server."""

import os
import sys
import sysconfig
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from select import select
from subprocess import PIPE, Popen

import pytest
from kazoo.client import KazooClient
from kazoo.security import CREATOR_ALL_ACL

from zoolet import Server, ZooletError


@contextmanager
def client_of(server, **options):
    client = KazooClient(server.connect_string, **options)
    client.start(timeout=60)
    try:
        yield client
    finally:
        client.stop()
        client.close()


@pytest.fixture
def places(monkeypatch, tmp_path):
    """The binary, and two empty folders: the interpreter's scripts, and all of the PATH."""
    binary = os.environ["ZOOLET_BIN"]
    monkeypatch.delenv("ZOOLET_BIN")
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path / name))
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    for folder in "scripts", "path":
        (tmp_path / folder).mkdir()
    return binary, tmp_path / "scripts" / "zoolet", tmp_path / "path" / "zoolet"


def test_where_the_binary_is_looked_for(places, monkeypatch):
    binary, beside_interpreter, on_path = places
    with pytest.raises(ZooletError, match=r"cannot run zoolet: .* `pip install \.`"):
        Server()

    on_path.symlink_to(binary)
    Server().close()

    beside_interpreter.write_text("#!/bin/sh\necho beside the interpreter >&2\n")
    beside_interpreter.chmod(0o755)
    with pytest.raises(ZooletError, match="did not start .*: beside the interpreter"):
        Server()

    monkeypatch.setenv("ZOOLET_BIN", "/no/such/zoolet")
    with pytest.raises(ZooletError, match="cannot run /no/such/zoolet"):
        Server()


def test_a_failed_start_names_its_cause(tmp_path):
    with pytest.raises(ZooletError, match="tickTime"):
        Server(settings={"tickTime": "soon"})
    with pytest.raises(ZooletError, match="absent.yaml"):
        Server(fixture=tmp_path / "absent.yaml")
    with pytest.raises(ValueError, match="at least one endpoint"):
        Server(endpoints=0)
    with pytest.raises(ValueError, match="'ann=b'"):
        Server(sasl_users={"ann=b": "c"})
    with pytest.raises(ZooletError, match="at most 1 MiB"):
        Server(settings={"long": "x" * 2**21})


def test_a_fixture_and_settings(tmp_path):
    fixture = tmp_path / "my tree.json"
    fixture.write_text('{"/app/mode": "blue"}')
    server = Server(fixture=fixture, settings={"maxSessionTimeout": 9000})
    with server, client_of(server) as client:
        assert client.get("/app/mode")[0] == b"blue"
        assert server.sessions()[0].timeout.seconds == 9


def test_a_fixture_may_be_a_dict():
    locked = {"data": b"\0", "acl": ["world:anyone:r"]}
    tree = {"/é": "😀\n", "/bytes": b"\xff", "/null": None, "/number": 7, "/locked": locked}
    with Server(fixture=tree) as server:
        server.delete_node("/bytes")
        server.reset()
        data = [server.node(path).data for path in tree]
        assert data == ["😀\n".encode(), b"\xff", None, b"7", b"\0"]
        assert server.node("/locked").acl == locked["acl"]


def test_the_port_may_be_chosen(zookeeper):
    assert f"{zookeeper.host}:{zookeeper.port}" == zookeeper.connect_string
    # The one port that a test can name without a race is one that is taken.
    for options in {"port": zookeeper.port}, {"settings": {"clientPort": zookeeper.port}}:
        with pytest.raises(ZooletError, match=f"cannot listen on {zookeeper.connect_string}"):
            Server(**options)


def test_one_server_for_the_session_and_options_for_all(pytester):
    pytester.makepyfile("""
        import pytest

        @pytest.fixture(scope="session")
        def zoolet_options():
            return {"fixture": {"/app": "shared"}, "endpoints": 3}

        def test_writes(zookeeper_session):
            zookeeper_session.create_node("/app/left")

        def test_reads(zookeeper_session):
            assert zookeeper_session.node("/app").children == ["left"]

        @pytest.mark.zookeeper(endpoints=2)
        def test_has_its_own(zookeeper):
            assert (zookeeper.node("/app").children, len(zookeeper.endpoints())) == ([], 2)
    """)
    pytester.runpytest().assert_outcomes(passed=3)


def test_a_data_directory_outlasts_its_server(tmp_path):
    with Server(data_dir=tmp_path) as server, client_of(server) as client:
        client.create("/kept", b"data")
    with Server(data_dir=tmp_path) as server, client_of(server) as client:
        assert client.get("/kept")[0] == b"data"


def test_a_sasl_user_can_log_in():
    with Server(sasl_users={"ann": "a=b"}) as server:
        login = {"mechanism": "DIGEST-MD5", "username": "ann", "password": "a=b"}
        with client_of(server, sasl_options=login) as client:
            path = client.create("/private", acl=CREATOR_ALL_ACL)
            assert client.get_acls(path)[0][0].id == ("sasl", "ann")


def test_no_secret_is_in_the_servers_arguments_or_environment(monkeypatch, tmp_path):
    wrapper, seen = tmp_path / "zoolet", tmp_path / "seen"
    wrapper.write_text(
        f'#!/bin/sh\n(echo "$@"; env) >"{seen}"\nexec "{os.environ["ZOOLET_BIN"]}" "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("ZOOLET_BIN", str(wrapper))
    settings = {"ssl.keyStore.password": "hunter2"}
    Server(sasl_users={"ann": "hunter2"}, control_token="hunter2", settings=settings).close()
    assert "hunter2" not in seen.read_text()


def test_no_secret_is_in_the_report_of_a_failed_start(pytester, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    pytester.makepyfile("""
        import os, zoolet

        def test_starts():
            zoolet.Server(sasl_users={"ann": os.environ["PASSWORD"]}, settings={"tickTime": "x"})
    """)
    result = pytester.runpytest("--tb=long", "--showlocals")
    result.stdout.fnmatch_lines(["E * did not start *tickTime*"])
    result.stdout.no_fnmatch_line("*hunter2*")


def test_the_token_is_required_and_sent():
    with Server(control_token="secret") as server:
        assert server.sessions() == []
        with closing(HTTPConnection(server.connect_string)) as http:
            http.request("GET", "/api/sessions")
            assert http.getresponse().status == 401


def test_the_developers_variables_are_not_inherited(monkeypatch, tmp_path):
    monkeypatch.setenv("ZOOLET_CONTROL_TOKEN", "meant for another server")
    monkeypatch.setenv("ZOOLET_DATA_DIR", str(tmp_path))
    with Server() as server:
        assert server.sessions() == []
    assert list(tmp_path.iterdir()) == []


def test_a_closed_server_is_gone():
    with Server() as server:
        pass
    server.close()
    with pytest.raises(ZooletError, match="does not answer"):
        server.sessions()


def test_a_crash_is_reported_on_close():
    server = Server()
    server._process._child.kill()
    with pytest.raises(ZooletError, match="exit status -9"):
        server.close()


def test_markers_combine_and_a_failed_test_shows_the_log(pytester):
    pytester.makepyfile("""
        import pytest

        pytestmark = pytest.mark.zookeeper(endpoints=3, settings={"tickTim": 1})

        @pytest.mark.zookeeper(endpoints=2)
        def test_fails(zookeeper):
            assert len(zookeeper.endpoints()) == 0
    """)
    result = pytester.runpytest("--strict-markers")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*assert 2 == 0", "*Captured zoolet log*", "*tickTim*"])


def test_the_server_goes_when_pytest_is_killed(pytester, tmp_path):
    # The server alone holds this pipe open for writing, so the pipe ends when the server does.
    lifeline, wrapper = tmp_path / "lifeline", tmp_path / "zoolet"
    os.mkfifo(lifeline)
    wrapper.write_text('#!/bin/sh\nexec "$REAL_ZOOLET" "$@" 9>"$LIFELINE"\n')
    wrapper.chmod(0o755)
    names = {"ZOOLET_BIN": wrapper, "REAL_ZOOLET": os.environ["ZOOLET_BIN"], "LIFELINE": lifeline}
    pytester.makepyfile("""
        def test_hangs(zookeeper):
            print("sessions:", zookeeper.sessions(), flush=True)
            input()
    """)
    command = [sys.executable, "-m", "pytest", "-qq", "-s"]
    with (
        open(os.open(lifeline, os.O_RDONLY | os.O_NONBLOCK)) as pipe,
        Popen(command, stdin=PIPE, stdout=PIPE, env=os.environ | names) as run,
    ):
        assert run.stdout.readline() == b"sessions: []\n"
        assert not select([pipe], [], [], 0)[0]
        run.kill()
        assert select([pipe], [], [], 60)[0]


def test_the_example_in_the_readme(pytester):
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    pytester.makepyfile(readme.split("```python")[1].split("```")[0])
    pytester.runpytest().assert_outcomes(passed=1)

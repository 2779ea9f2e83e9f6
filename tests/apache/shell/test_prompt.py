"""The prompt, in a pseudo-terminal."""

import json
import os
from urllib.request import ProxyHandler, Request, build_opener

import pexpect
import pytest

from shells import PATIENCE_SECONDS, zoolet_shell

UP, LEFT, CONTROL_C, CONTROL_D, CONTROL_R = "\x1b[A", "\x1b[D", "\x03", "\x04", "\x12"


class Terminal:
    def __init__(self, address, *options):
        self.address = address
        self.commands = 0
        self.shell = pexpect.spawn(
            os.environ["ZOOLET_BIN"],
            ["zk-cli", "-server", address, *options],
            env={"TERM": "xterm"},
            dimensions=(24, 200),
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        self.shell.delaybeforesend = None
        self.await_prompt()

    def await_prompt(self, state="CONNECTED"):
        self.shows(f"[zk: {self.address}({state}) {self.commands}] ")

    def shows(self, text):
        self.shell.expect_exact(text)

    def enter(self, keys, state="CONNECTED"):
        """Types a line, and returns all that the terminal got before the next prompt."""
        self.shell.send(keys + "\r")
        self.commands += 1
        self.await_prompt(state)
        return self.shell.before

    def exit_status(self):
        self.shell.expect(pexpect.EOF)
        return self.shell.wait()


@pytest.fixture
def terminal(zoolet):
    script = "create /apple red\ncreate /apricot\ncreate /apple/seed brown\n"
    assert zoolet_shell("-server", zoolet, script=script).status == 0
    terminal = Terminal(zoolet, "-timeout", "2000")
    yield terminal
    terminal.shell.close(force=True)


def control(address, method, route):
    request = Request(f"http://{address}/api/{route}", method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as response:
        return json.loads(response.read() or "null")


def own_session(terminal):
    stat = terminal.enter("create -e /mine") + terminal.enter("stat /mine")
    return stat.split("ephemeralOwner = ")[1].split()[0]


def test_tab_completes_commands_and_paths(terminal):
    assert "\nbrown\r\n" in terminal.enter("get /app\t/s\t")
    assert "'world,'anyone" in terminal.enter("getAc\t/apr\t")
    terminal.shell.send("ls /ap\t\t")
    terminal.shell.expect(r"apple +apricot")


def test_a_line_can_be_edited_and_recalled(terminal):
    assert "\nred\r\n" in terminal.enter(f"get /aple{LEFT}{LEFT}p")
    terminal.enter("set /apple green")
    assert "\ngreen\r\n" in terminal.enter(UP + UP)
    assert "\ngreen\r\n" in terminal.enter(CONTROL_R + "get")


def test_an_event_is_shown_at_once_and_keeps_what_was_typed(terminal, zoolet):
    terminal.enter("get -w /apple")
    terminal.shell.send("get /app")
    terminal.shows("get /app")
    zoolet_shell("-server", zoolet, "set", "/apple", "green")
    terminal.shows("type:NodeDataChanged path:/apple")
    assert "\ngreen\r\n" in terminal.enter("le")


def test_control_c_drops_the_line_and_control_d_leaves(terminal):
    terminal.shell.send("deleteall /apple")
    terminal.shows("deleteall /apple")
    terminal.shell.send(CONTROL_C)
    terminal.await_prompt()
    assert "Node not empty: /apple" in terminal.enter("delete /apple")
    terminal.shell.send(CONTROL_D)
    assert terminal.exit_status() == 1


def test_a_lost_connection_comes_back_with_its_watches_and_logins(terminal, zoolet):
    terminal.enter("addauth digest bob:secret")
    terminal.enter("stat -w /later")
    terminal.enter("addWatch /apple")
    control(zoolet, "POST", f"sessions/{own_session(terminal)}/disconnect")
    terminal.shows("state:Disconnected")
    terminal.shows("state:SyncConnected")
    assert "digest: bob" in terminal.enter("whoami")
    zoolet_shell("-server", zoolet, script="create /later\ndelete /apple/seed\n")
    terminal.shows("type:NodeCreated path:/later")
    terminal.shows("type:NodeDeleted path:/apple/seed")


def test_an_expired_session_needs_connect(terminal, zoolet):
    control(zoolet, "POST", f"sessions/{own_session(terminal)}/expire")
    terminal.shows("state:Expired")
    assert "Not connected" in terminal.enter("ls /", "CLOSED")
    terminal.enter("connect")
    assert "[apple, apricot, zookeeper]" in terminal.enter("ls /")


def test_an_idle_session_outlives_one_that_nobody_keeps_alive(terminal, zoolet):
    terminal.enter("create -e /mine")
    terminal.enter("addWatch /left")
    zoolet_shell("-server", zoolet, "-timeout", "2000", "create", "-e", "/left")
    terminal.shows("type:NodeDeleted path:/left")
    assert "Disconnected" not in terminal.shell.before
    assert "[/mine]" in terminal.enter("getEphemerals")


def test_events_can_be_muted(terminal):
    terminal.enter("addWatch /apple")
    terminal.enter("printwatches off")
    assert "WATCHER" not in terminal.enter("set /apple green")
    terminal.enter("printwatches on")
    assert "NodeDataChanged" in terminal.enter("set /apple red")

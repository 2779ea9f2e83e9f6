"""Each control, as a kazoo client sees its effect."""

from datetime import datetime, timedelta, timezone
from queue import Queue

import pytest
from kazoo.exceptions import NoAuthError

from zoolet import Fault, FaultRule, Matches, Node, Watch, ZooletError
from zoolet._records import read_id, write_id

HOUR = timedelta(hours=1)


def test_sessions_and_watches(zookeeper, connect):
    client = connect()
    client.create("/mine", ephemeral=True)
    client.get_children("/", watch=print)
    watches = [Watch(client.client_id[0], "/", "child")]

    [session] = zookeeper.sessions()
    assert (session.id, session.timeout) == (client.client_id[0], timedelta(seconds=30))
    assert (session.endpoint, session.partitioned, session.ephemerals) == (0, False, ["/mine"])
    assert session.address.startswith("127.0.0.1:")
    assert session.watches == zookeeper.watches() == watches


@pytest.mark.parametrize("data", [None, b"", "é".encode(), b"\xff\0"])
def test_a_node(zookeeper, connect, data):
    client = connect()
    client.create("/a+b/mine", data, ephemeral=True, makepath=True)
    client.exists("/a+b/mine", watch=print)
    owner, acl = client.client_id[0], ["world:anyone:cdrwa"]
    watchers = [Watch(owner, "/a+b/mine", "data")]

    assert zookeeper.node("/a+b") == Node("/a+b", b"", 0, acl, "persistent", None, ["mine"], [])
    expected = Node("/a+b/mine", data, 0, acl, "ephemeral", owner, [], watchers)
    assert zookeeper.node("/a+b/mine") == expected
    assert zookeeper.node("/", offset=1, limit=1).children == ["zookeeper"]


def test_edits_search_and_stats(zookeeper, connect):
    client = connect()
    zookeeper.create_node("/Job", "é")
    assert client.get("/Job")[0] == "é".encode()
    zookeeper.set_acl("/Job", ["world:anyone:r"], version=0)
    zookeeper.set_data("/Job", b"\xff", version=0)
    data, stat = client.get("/Job")
    assert (data, stat.aversion, zookeeper.stats().zxid) == (b"\xff", 1, stat.mzxid)
    assert zookeeper.search("job") == Matches(["/Job"], complete=True)

    with pytest.raises(ZooletError, match="BadVersion"):
        zookeeper.delete_node("/Job", version=0)
    zookeeper.delete_node("/Job")
    assert client.exists("/Job") is None


def test_a_subtree_is_made_counted_and_deleted(zookeeper):
    zookeeper.create_node("/a/b/c", None, parents=True)
    assert zookeeper.node("/a/b/c").data is None
    assert (zookeeper.count_descendants("/a"), zookeeper.child_index("/zookeeper")) == (2, 1)
    assert zookeeper.search("c", ranked=True).paths[0] == "/a/b/c"

    czxid = zookeeper.node("/a").czxid
    for wrong in {"czxid": czxid + 1}, {"max_descendants": 1}:
        with pytest.raises(ZooletError):
            zookeeper.delete_node("/a", recursive=True, **wrong)
    zookeeper.set_data("/a", "last", czxid=czxid)
    zookeeper.delete_node("/a", czxid=czxid, recursive=True, max_descendants=2)
    assert zookeeper.node("/").children == ["zookeeper"]


def test_a_fingerprint_guards_a_node_or_a_subtree(zookeeper):
    zookeeper.create_node("/a/b", parents=True)
    seen, leaf = zookeeper.subtree("/a"), zookeeper.node("/a/b").fingerprint
    assert (seen.count, seen.paths) == (2, ["/a", "/a/b"])
    zookeeper.set_data("/a/b", "new", fingerprint=leaf)

    with pytest.raises(ZooletError, match="has changed"):
        zookeeper.set_data("/a/b", "stale", fingerprint=leaf)
    with pytest.raises(ZooletError, match="has changed"):
        zookeeper.set_acl("/a/b", ["world:anyone:r"], fingerprint=leaf)
    with pytest.raises(ZooletError, match="has changed"):
        zookeeper.delete_node("/a", recursive=True, fingerprint=seen.fingerprint)
    zookeeper.delete_node("/a", recursive=True, fingerprint=zookeeper.subtree("/a").fingerprint)
    assert zookeeper.node("/").children == ["zookeeper"]


def test_a_fixture_adds_to_the_tree_or_replaces_it(zookeeper, tmp_path):
    zookeeper.create_node("/kept")
    zookeeper.load_fixture({"/added": b"\xff"})
    assert zookeeper.node("/").children == ["added", "kept", "zookeeper"]

    (tmp_path / "tree.yaml").write_text("/only: 1.10")
    zookeeper.load_fixture(tmp_path / "tree.yaml", replace=True)
    assert zookeeper.node("/").children == ["only", "zookeeper"]


def test_ids_are_signed_as_kazoo_gives_them():
    for number, text in (1, "0x1"), (-1, "0xffffffffffffffff"), (-(2**63), "0x8000000000000000"):
        assert (write_id(number), read_id(text)) == (text, number)


@pytest.mark.parametrize("control", ["disconnect", "restart"])
def test_a_session_outlives_its_connection(zookeeper, connect, control):
    client, states = connect(), Queue()
    session = client.client_id[0]
    client.add_listener(states.put)
    zookeeper.disconnect(session) if control == "disconnect" else zookeeper.restart()
    assert [states.get(timeout=60), states.get(timeout=60)] == ["SUSPENDED", "CONNECTED"]
    assert client.client_id[0] == session


def test_partition_and_heal(zookeeper, connect):
    client = connect()
    session = client.client_id[0]
    zookeeper.partition(session)
    assert zookeeper.sessions()[0].partitioned
    zookeeper.heal(session)
    client.retry(client.ensure_path, "/healed")
    assert [(each.id, each.partitioned) for each in zookeeper.sessions()] == [(session, False)]


def test_the_clock_expires_a_detached_session_unless_expiry_is_paused(zookeeper, connect):
    connect()
    zookeeper.stop_endpoint(0)
    zookeeper.pause_expiry()
    zookeeper.advance_clock(HOUR)
    assert [(each.address, each.endpoint) for each in zookeeper.sessions()] == [(None, None)]
    zookeeper.resume_expiry()
    zookeeper.advance_clock(HOUR)
    assert zookeeper.sessions() == []
    zookeeper.start_endpoint(0)


def test_fault_rules_are_counted_and_removed(zookeeper, connect):
    client = connect()
    fault = Fault("error", error="NoAuth", op="create", session=client.client_id[0], skip=1)
    rule = zookeeper.add_fault(fault)
    client.create("/skipped")
    with pytest.raises(NoAuthError):
        client.create("/refused")
    assert zookeeper.faults() == [FaultRule(rule.id, 1, fault)]

    zookeeper.remove_fault(rule.id)
    assert client.create("/refused") == "/refused"


def test_a_delay_runs_on_the_movable_clock(zookeeper, connect):
    client = connect()
    fault = Fault("delay", delay=HOUR, path="/s*", probability=1.0, seed=7)
    rule = zookeeper.add_fault(fault)
    assert rule.fault == fault
    reply = client.create_async("/slow")
    assert zookeeper.wait_for_held(rule.id).delayed
    assert zookeeper.node("/").children == ["zookeeper"]
    zookeeper.advance_clock(HOUR)
    assert reply.get(timeout=60) == "/slow"
    zookeeper.clear_faults()
    assert zookeeper.faults() == []


@pytest.mark.zookeeper(endpoints=2)
def test_endpoints(zookeeper):
    zookeeper.stop_endpoint(1)
    first, second = zookeeper.endpoints()
    assert (first.index, first.running, second.index, second.running) == (0, True, 1, False)
    assert zookeeper.connect_string == f"{first.address},{second.address}"
    zookeeper.start_endpoint(1)
    assert zookeeper.endpoints()[1].running


def test_checkpoints_and_reset(zookeeper, connect):
    name = "v1.0-seeded"
    client = connect()
    client.create("/saved")
    zookeeper.checkpoint(name)
    assert zookeeper.checkpoints() == [name]
    zookeeper.reset()
    assert connect().exists("/saved") is None
    zookeeper.restore(name)
    assert connect().exists("/saved")
    zookeeper.delete_checkpoint(name)
    assert zookeeper.checkpoints() == []


def test_the_journal(zookeeper, connect):
    client, other = connect(), connect()
    _, stat = client.create("/a&b c", include_data=True)
    client.exists("/absent")
    other.exists("/absent")

    [entry] = zookeeper.journal(path="/a&b *")
    assert (entry.session, entry.result, entry.zxid) == (client.client_id[0], "Ok", stat.czxid)
    assert abs(entry.time - datetime.now(timezone.utc)) < HOUR
    [later] = zookeeper.journal(session=client.client_id[0], op="exists", after=entry.seq)
    assert (later.op, later.path, later.result) == ("exists", "/absent", "NoNode")
    assert len(zookeeper.journal(limit=2)) == 2


def test_a_refusal_names_its_cause(zookeeper):
    with pytest.raises(ZooletError, match="0x2a"):
        zookeeper.expire(42)
    with pytest.raises(ZooletError, match="NoSuchCode"):
        zookeeper.add_fault(Fault("error", error="NoSuchCode"))
    with pytest.raises(ZooletError, match="never-saved"):
        zookeeper.restore("never-saved")
    with pytest.raises(ZooletError, match="letters"):
        zookeeper.checkpoint("../reset?é")
    assert zookeeper.faults() == []

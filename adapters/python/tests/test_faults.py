"""Holds, dead endpoints and waits, as a kazoo client sees their effect."""

import socket
from datetime import timedelta
from queue import Queue

import pytest
from kazoo.exceptions import ConnectionLoss

from zoolet import Fault, WaitTimeout, Watch

HOUR = timedelta(hours=1)


def test_a_held_request_is_applied_on_release_and_lost_on_drop(zookeeper, connect):
    client = connect()
    rule = zookeeper.add_fault(Fault("hold", op="create", nth_session=1))

    kept = client.create_async("/kept")
    held = zookeeper.wait_for_held(rule.id)
    assert (held.kind, held.session, held.path) == ("request", client.client_id[0], "/kept")
    assert zookeeper.held() == [held] and zookeeper.stats().held == 1
    zookeeper.release(held.id)
    assert kept.get(timeout=60) == "/kept"

    lost = client.create_async("/lost")
    zookeeper.drop_held(zookeeper.wait_for_held().id)
    with pytest.raises(ConnectionLoss):
        lost.get(timeout=60)
    assert zookeeper.node("/").children == ["kept", "zookeeper"]
    assert zookeeper.wait_for_fault(rule.id, 2).fault == rule.fault


def test_a_held_event_comes_on_release(zookeeper, connect):
    client, events = connect(), Queue()
    client.exists("/flag", watch=events.put)
    assert zookeeper.wait_for_watch("/flag") == Watch(client.client_id[0], "/flag", "data")
    zookeeper.add_fault(Fault("hold", op="event"))

    zookeeper.create_node("/flag")

    held = zookeeper.wait_for_held()
    assert held.kind == "event" and events.empty()
    zookeeper.release(held.id)
    assert events.get(timeout=60).type == "CREATED"


def test_the_journal_tells_what_became_of_a_request_whose_reply_was_lost(zookeeper, connect):
    zookeeper.add_fault(Fault("drop-reply", op="getData"))
    connect().get_async("/absent")
    entry = zookeeper.wait_for_journal(result="drop-reply")
    assert (entry.path, entry.applied_result) == ("/absent", "NoNode")
    assert zookeeper.journal(result="drop-reply", before=entry.seq) == []


def test_a_client_is_found_and_cut_off_by_its_endpoint(zookeeper, connect):
    endpoint = zookeeper.add_endpoint("worker")
    worker, _bystander = connect(endpoint.address), connect()
    worker.create("/worker", ephemeral=True)
    session = zookeeper.wait_for_session("worker")
    assert (session.id, session.endpoint_name) == (worker.client_id[0], "worker")
    [brief] = zookeeper.sessions(endpoint="worker", item_limit=0)
    assert (brief.ephemerals, brief.ephemeral_count) == ([], 1)

    zookeeper.refuse_endpoint("worker")

    host, port = endpoint.address.split(":")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((host, port))
    zookeeper.advance_clock(HOUR)
    zookeeper.wait_for_no_node("/worker")
    assert len(zookeeper.sessions()) == 1


def test_the_controls_answer_while_every_endpoint_is_silent_or_down(zookeeper, connect):
    session = connect().client_id[0]
    zookeeper.silence_endpoint(0)
    assert zookeeper.endpoint(0).state == "silent"
    zookeeper.start_endpoint(0)

    zookeeper.begin_outage()
    zookeeper.advance_clock(HOUR)
    assert zookeeper.stats().outage
    zookeeper.end_outage()
    assert zookeeper.wait_for_session().id == session

    zookeeper.begin_outage(HOUR)
    zookeeper.advance_clock(HOUR)
    assert not zookeeper.stats().outage


def test_an_owner_is_expired_by_its_node_and_stays_partitioned(zookeeper, connect):
    client = connect()
    session = client.client_id[0]
    client.create("/workers/a", ephemeral=True, makepath=True)
    assert zookeeper.wait_for_node("/workers/a").owner == session
    zookeeper.partition(session)

    assert zookeeper.expire_owner("/workers/a") == session

    assert zookeeper.wait_for_children("/workers", 0).children == []
    assert zookeeper.partitions() == [session]
    zookeeper.heal(session)


def test_a_wait_that_runs_out_says_what_it_saw(zookeeper):
    with pytest.raises(WaitTimeout, match="zookeeper"):
        zookeeper.wait_for_children("/", 2, timeout=timedelta(0))


def test_a_bare_number_is_no_duration(zookeeper):
    for call in (
        lambda: zookeeper.advance_clock(60),
        lambda: zookeeper.add_fault(Fault("delay", delay=60)),
        lambda: zookeeper.wait_for_node("/", timeout=60),
    ):
        with pytest.raises(TypeError, match=r"a timedelta, such as timedelta\(seconds=60\)"):
            call()

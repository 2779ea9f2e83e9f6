"""The built image, as a compose file or Testcontainers uses it."""

import re
import signal
from contextlib import contextmanager

import pytest
from kazoo.client import KazooClient

HEALTH_CHECKS = [
    "bash -c 'echo > /dev/tcp/localhost/2181'",
    "bash -c 'exec 3<>/dev/tcp/127.0.0.1/2181 && echo ruok >&3 && grep imok <&3'",
    "curl -f http://localhost:8080/commands/ruok",
    "wget -q -O - http://localhost:8080/commands/stat",
    "nc -z localhost 2181",
    "echo ruok | nc localhost 2181 | grep imok",
    "echo srvr | nc -w 2 -q 2 localhost 2181 | grep Mode",
    "zkServer.sh status",
    "./bin/zkServer.sh status | grep 'Mode: standalone'",
    "/opt/bitnami/zookeeper/bin/zkServer.sh status",
    "/opt/bitnami/scripts/zookeeper/healthcheck.sh",
    "cub zk-ready localhost:2181 2",
]
# What public projects have Testcontainers wait for. Some modules read only standard output.
LOG_WAITS = [
    "binding to port 0.0.0.0/0.0.0.0:2181",
    "Started AdminServer on address 0.0.0.0, port 8080 and command URL /commands",
    "PrepRequestProcessor (sid:0) started",
    "ZooKeeper audit is disabled.",
]
CONFLUENT_LOG_WAIT = (
    "INFO binding to port 0.0.0.0/0.0.0.0:2181 (org.apache.zookeeper.server.NIOServerCnxnFactory)"
)
# Its wait for a port also looks from inside the container, in one of these ways.
PORT_WAITS = [
    "cat /proc/net/tcp* | awk '{print $2}' | grep -i ':0*885'",
    "nc -vz -w 1 localhost 2181",
    "/bin/bash -c '</dev/tcp/localhost/2181'",
]


@contextmanager
def client(port=2181, host="127.0.0.1"):
    session = KazooClient(f"{host}:{port}")
    session.start()
    try:
        yield session
    finally:
        session.stop()
        session.close()


def test_a_service_turns_healthy_and_takes_a_write(up, directory, name, service):
    container = up(service, name, directory)
    port = re.search(r"binding to port .*:(\d+)", container.stdout.read_text())[1]
    with client(port) as session:
        assert session.create("/node") == "/node"
    assert container.stop() == 0


def test_each_health_check_passes_only_while_the_server_runs(up):
    container = up({"environment": {"ZOO_4LW_COMMANDS_WHITELIST": "srvr, ruok"}})

    def passing():
        return [test for test in HEALTH_CHECKS if container.check_health(test).returncode == 0]

    assert passing() == HEALTH_CHECKS
    container.stop()
    assert passing() == []


@pytest.mark.parametrize(
    "variable", ["ZOO_MY_ID=1", "ALLOW_ANONYMOUS_LOGIN=yes", "ZOOKEEPER_CLIENT_PORT=2181"]
)
def test_the_usual_waits_of_testcontainers_end(up, variable):
    container = up({"environment": [variable]})
    stdout = container.stdout.read_text()
    assert [stdout.count(words) for words in LOG_WAITS] == [1] * len(LOG_WAITS)
    assert (CONFLUENT_LOG_WAIT in stdout) == variable.startswith("ZOOKEEPER_")
    for test in PORT_WAITS:
        assert container.check_health(test).returncode == 0, test


def test_the_variables_of_the_testcontainers_module_open_the_controls(up):
    container = up(
        {"environment": ["ZOOLET_CONTROL_LISTEN=0.0.0.0:2180", "ZOOLET_CONTROL_TOKEN=t"]}
    )
    # Docker's host need not be called localhost.
    status = "curl -s -o /dev/null -w %{http_code} -H Host:docker:49153 localhost:2180/api/stats"
    assert container.check_health(status).stdout == "401"
    assert container.check_health(status + " -H 'Authorization: Bearer t'").stdout == "200"


@pytest.mark.parametrize(
    "target, data",
    [
        ("/data", "version-2"),
        ("/var/lib/zookeeper", "data/version-2"),
        ("/var/lib/zookeeper/data", "version-2"),
        ("/bitnami", "zookeeper/data/version-2"),
        ("/bitnami/zookeeper", "data/version-2"),
    ],
)
def test_one_bind_mount_of_roots_keeps_the_nodes(up, tmp_path, target, data):
    service = {"volumes": [f"./kept:{target}"]}
    container = up(service)
    assert container.server_uid() == 1000
    assert (tmp_path / "volumes" / "._kept" / data).stat().st_uid == 1000
    with client() as session:
        session.create("/node", b"kept")
    container.stop()

    # A new container has a new /datalog.
    for _ in range(2):
        container = up(service)
        with client() as session:
            assert session.get("/node")[0] == b"kept"
        container.stop(signal.SIGKILL)


def test_the_server_can_stay_root(up):
    assert up({"environment": ["ZOOLET_RUN_AS="]}).server_uid() == 0


def test_a_command_can_start_the_server_in_the_background(up):
    script = "zkServer.sh start && zkServer.sh restart && exec tail -f /logs/*.out"
    container = up({"command": ["sh", "-c", script]})
    stopped = container.exec("zkServer.sh", "stop")
    assert stopped.stdout == "Stopping zookeeper ... STOPPED\n"
    assert container.exec("zkServer.sh", "status").returncode == 1


def test_the_shells_reach_the_server(up):
    container = up({})
    assert container.exec("zkCli.sh", "create", "/node", "hello").returncode == 0
    assert "hello" in container.exec("zookeeper-shell", "localhost:2181", "get", "/node").stdout

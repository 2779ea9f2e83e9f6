"""Three containers, each with an address of its own, that form an ensemble."""

import re
import signal
import time

import pytest

from container import PATIENCE_S, Container
from network import Network
from test_image import client


class Project:
    """The services of one compose file."""

    def __init__(self, services, directory, home):
        self.services, self.directory, self.home = services, directory, home
        self.network = Network(home)
        self.running = {}

    def up(self, name):
        service = self.services[name]
        self.running[name] = Container(name, service, self.directory, self.home, self.network)
        self.running[name].wait_for_output("ZooKeeper audit is disabled.")
        return self.running[name]

    def down(self, name, how=signal.SIGTERM):
        code = self.running[name].stop(how)
        self.running.pop(name).remove()
        self.network.leave(name)
        return code

    def wait_for_one_leader(self):
        expected = ["follower"] * (len(self.running) - 1) + ["leader"]
        deadline = time.monotonic() + PATIENCE_S
        while True:
            reports = {n: c.exec("zkServer.sh", "status").stdout for n, c in self.running.items()}
            modes = {name: report.split()[-1] for name, report in reports.items()}
            if sorted(modes.values()) == expected:
                return max(modes, key=modes.get)
            assert time.monotonic() < deadline, reports

    def client(self, name):
        port = re.search(r"binding to port .*:(\d+)", self.running[name].stdout.read_text())[1]
        return client(port, self.network.address(name))

    def assert_each_has(self, nodes):
        for name in self.running:
            with self.client(name) as session:
                session.sync("/")
                assert set(session.get_children("/")) == {"zookeeper", *nodes}


@pytest.fixture
def project(directory, services, tmp_path):
    project = Project(services, directory, tmp_path)
    yield project
    for container in project.running.values():
        print(container.stderr.read_text())
        container.remove()
    project.network.remove()


def test_members_start_in_any_order_and_outlast_their_containers(project):
    first, *others = reversed(project.services)
    alone = project.up(first)
    assert alone.exec("zkServer.sh", "status").returncode == 1
    assert alone.check_health(alone.image["Healthcheck"]["Test"]).returncode == 0
    assert alone.exec("/opt/bitnami/scripts/zookeeper/healthcheck.sh").returncode == 0

    for name in others:
        project.up(name)
    leader = project.wait_for_one_leader()
    for name, container in project.running.items():
        container.wait_until_healthy()
        with project.client(name) as session:
            session.create(f"/{name}")
    project.assert_each_has(project.services)

    # Its volumes that have no name go with it.
    project.down(leader, signal.SIGKILL)
    with project.client(project.wait_for_one_leader()) as session:
        session.create("/later")
    project.up(leader)
    project.wait_for_one_leader()
    project.assert_each_has([*project.services, "later"])

    assert [project.down(name) for name in project.services] == [0] * len(project.services)
    for name in project.services:
        project.up(name)
    project.wait_for_one_leader()
    has_volumes = any("volumes" in service for service in project.services.values())
    project.assert_each_has([*project.services, "later"] if has_volumes else [])

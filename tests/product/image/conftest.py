from pathlib import Path

import pytest
import yaml

from container import Container


def pytest_addoption(parser):
    parser.addoption("--compose", action="append", default=[], type=Path, metavar="FILE")


def pytest_generate_tests(metafunc):
    if "service" in metafunc.fixturenames:
        files = [Path(__file__).with_name("services.yaml"), *metafunc.config.getoption("compose")]
        cases = [
            pytest.param(file.parent, name, service, id=f"{file.stem}-{name}")
            for file in files
            for name, service in yaml.load(file.read_text(), yaml.BaseLoader)["services"].items()
            if "zookeeper" in service.get("image", "")
        ]
        metafunc.parametrize("directory, name, service", cases)


@pytest.fixture
def up(tmp_path):
    """Starts a service, and waits until it is healthy. A test's containers share their volumes."""
    containers = []

    def start(service, name="zookeeper", directory=tmp_path):
        containers.append(Container(name, service, directory, tmp_path))
        containers[-1].wait_until_healthy()
        return containers[-1]

    yield start
    for container in containers:
        container.remove()

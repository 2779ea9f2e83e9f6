from pathlib import Path

import pytest
import yaml

from container import Container


def pytest_addoption(parser):
    for option in "--compose", "--ensemble":
        parser.addoption(option, action="append", default=[], type=Path, metavar="FILE")


def is_zookeeper(service):
    return any(name in service.get("image", "") for name in ("zookeeper", "zoolet"))


def pytest_generate_tests(metafunc):
    if "service" in metafunc.fixturenames:
        files = [Path(__file__).with_name("services.yaml"), *metafunc.config.getoption("compose")]
        cases = [
            pytest.param(file.parent, name, service, id=f"{file.stem}-{name}")
            for file in files
            for name, service in yaml.load(file.read_text(), yaml.BaseLoader)["services"].items()
            if is_zookeeper(service)
        ]
        metafunc.parametrize("directory, name, service", cases)
    if "services" in metafunc.fixturenames:
        here = Path(__file__).parent
        own = [here.parents[2] / "docker/ensemble.yaml", here / "ensembles.yaml"]
        cases = [
            pytest.param(
                file.parent,
                {name: each for name, each in project["services"].items() if is_zookeeper(each)},
                id=f"{file.stem}-{number}",
            )
            for file in [*own, *metafunc.config.getoption("ensemble")]
            for number, project in enumerate(yaml.safe_load_all(file.read_text()), 1)
        ]
        metafunc.parametrize("directory, services", cases)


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

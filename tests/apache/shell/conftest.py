"""One server of each kind for the whole run. Each has a plain port, a TLS port and SASL users."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest

from shells import JVM, PATIENCE_SECONDS, ApacheShell

JAAS = """
Server { MODULE required user_bob="secret"; };
Bob { MODULE required username="bob" password="secret"; };
Guess { MODULE required username="bob" password="guess"; };
""".replace("MODULE", "org.apache.zookeeper.server.auth.DigestLoginModule")


@dataclass
class Server:
    plain: str
    secure: str


@contextmanager
def running(process):
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Holds jaas.conf, and self.pem, which is a key with its self-signed certificate."""
    home = tmp_path_factory.mktemp("credentials")
    (home / "jaas.conf").write_text(JAAS)
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=self -keyout - -out -"
        " -addext subjectAltName=IP:127.0.0.1"
    )
    made = subprocess.run(command.split(), capture_output=True, check=True)
    (home / "self.pem").write_bytes(made.stdout)
    return home


@pytest.fixture(scope="session")
def apache_shell(home):
    jaas = f"-Djava.security.auth.login.config={home / 'jaas.conf'}"
    shell = ApacheShell(jaas, "-Dzookeeper.sasl.client=false")
    with running(shell.process):
        yield shell


@pytest.fixture(scope="session", params=["apache", "zoolet"])
def server(request, home, tmp_path_factory):
    directory = tmp_path_factory.mktemp(request.param)
    plain, secure = free_ports()
    keys = {
        "clientPort": plain,
        "clientPortAddress": "127.0.0.1",
        "secureClientPort": secure,
        "secureClientPortAddress": "127.0.0.1",
        "dataDir": directory / "data",
        "forceSync": "no",
        "maxClientCnxns": 0,
        "maxSessionTimeout": 600_000,
        "admin.enableServer": "false",
        "extendedTypesEnabled": "true",
        "enforceQuota": "true",
        "fips-mode": "false",
        "authProvider.1": "org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
        "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
        "ssl.keyStore.location": home / "self.pem",
        "ssl.trustStore.location": home / "self.pem",
    }
    config = directory / "zoo.cfg"
    config.write_text("".join(f"{key}={value}\n" for key, value in keys.items()))
    jaas = f"-Djava.security.auth.login.config={home / 'jaas.conf'}"
    if request.param == "apache":
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        command = [*JVM, jaas, "-cp", os.environ["APACHE_CLASSPATH"], main, config]
    else:
        command = [os.environ["ZOOLET_BIN"], jaas, "--config", config]
    with running(subprocess.Popen(command)):
        wait_until_serving(plain)
        yield Server(f"127.0.0.1:{plain}", f"127.0.0.1:{secure}")


@pytest.fixture
def zoolet():
    """The address of a fresh zoolet, whose control routes are open."""
    command = [os.environ["ZOOLET_BIN"], "--listen", "127.0.0.1:0", "--set", "tickTime=500"]
    with running(subprocess.Popen(command, stdout=subprocess.PIPE, text=True)) as process:
        yield process.stdout.readline().split()[-1]


def free_ports():
    """Apache cannot report the ports that it got."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def wait_until_serving(port):
    """Apache announces nothing, so this asks until it answers."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1) as probe:
            probe.sendall(b"srvr")
            if b"Mode:" in probe.makefile("rb").read():
                return
        time.sleep(0.05)
    pytest.fail("the server did not start")

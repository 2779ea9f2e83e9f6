"""Runs a compose service on buildah, in the caller's network namespace or on a `Network`."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

IMAGE = "localhost/zoolet"
PATIENCE_S = 60


def buildah(*args):
    return subprocess.check_output(["buildah", *args], text=True).strip()


def words(command):
    return shlex.split(command) if isinstance(command, str) else list(command)


def descendants(pid):
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


class Container:
    """`directory` is that of the compose file. `home` holds the volumes and the output."""

    def __init__(self, name, service, directory, home, network=None):
        self.service, self.directory, self.home = service, directory, home
        self.image = json.loads(buildah("inspect", "--type=image", IMAGE))["Docker"]["config"]
        hosts = {name, service.get("hostname", name), service.get("container_name", name)}
        self.id = buildah("from", *(f"--add-host={host}:127.0.0.1" for host in hosts), IMAGE)
        self.options = [*self.variables(), *self.volumes()]
        self.prefix = network.join(name, hosts) if network else []
        if network:
            self.options += ["--no-hosts", f"--volume={network.hosts_file}:/etc/hosts:ro"]
        if "user" in service:
            self.options.append(f"--user={service['user']}")
        self.options += [f"--cap-drop={name}" for name in service.get("cap_drop", [])]

        entrypoint = words(service.get("entrypoint", self.image["Entrypoint"]))
        default = [] if "entrypoint" in service else self.image["Cmd"]
        command = self.command(entrypoint + words(service.get("command", default)))
        self.stdout, self.stderr = home / f"{name}.stdout", home / f"{name}.stderr"
        with self.stdout.open("w") as stdout, self.stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )

    def variables(self):
        variables = self.service.get("environment", [])
        if isinstance(variables, dict):
            variables = [f"{name}={value}" for name, value in variables.items()]
        return [f"--env={variable}" for variable in variables]

    def volumes(self):
        for volume in self.service.get("volumes", []):
            source, target = volume.split(":", 1)
            # Whatever the file says, nothing outside `home` is mounted.
            path = self.home / "volumes" / source.replace("/", "_")
            if not path.exists():
                self.create_volume(source, target.split(":")[0], path)
            if target in self.image["Volumes"]:
                # Otherwise buildah 1.28 sometimes mounts the image's own volume in place of ours.
                buildah("config", f"--volume={target}-", self.id)
            yield f"--volume={path}:{target}"

    def create_volume(self, source, target, volume):
        """It begins as a copy: of what is beside the compose file, or of the image's directory."""
        original = None
        if source.startswith("./"):
            original = self.directory / source
        elif not source.startswith((".", "/", "~")):
            original = Path(buildah("mount", self.id) + target)
        volume.parent.mkdir(exist_ok=True)
        if original and original.exists():
            subprocess.run(["cp", "-aLT", original, volume], check=True)
        else:
            volume.mkdir()

    def command(self, argv):
        run = ["buildah", "run", "--terminal=false", *self.options, self.id]
        return [*self.prefix, *run, "--", *argv]

    def exec(self, *argv):
        return subprocess.run(
            self.command(argv),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        )

    def check_health(self, test):
        """Takes any form of a compose file's `healthcheck.test`."""
        if isinstance(test, str):
            test = ["CMD-SHELL", test]
        kind, *argv = [word.replace("$$", "$") for word in test]
        return self.exec(*(argv if kind == "CMD" else ["/bin/sh", "-c", *argv]))

    def wait_until_healthy(self):
        test = self.service.get("healthcheck", {}).get("test", self.image["Healthcheck"]["Test"])
        self.wait_for_output("ZooKeeper audit is disabled.")
        result = self.check_health(test)
        assert result.returncode == 0, result

    def wait_for_output(self, text):
        deadline = time.monotonic() + PATIENCE_S
        while text not in self.stdout.read_text():
            running = self.process.poll() is None
            assert running and time.monotonic() < deadline, self.stderr.read_text()
            time.sleep(0.05)

    def server_pid(self):
        names = {
            pid: Path(f"/proc/{pid}/comm").read_text() for pid in descendants(self.process.pid)
        }
        return next(pid for pid, name in names.items() if name == "zoolet\n")

    def server_uid(self):
        return Path(f"/proc/{self.server_pid()}").stat().st_uid

    def stop(self, how=signal.SIGTERM):
        os.kill(self.server_pid(), how)
        return self.process.wait(PATIENCE_S)

    def remove(self):
        """As `docker compose down`: the volumes that have no name go too."""
        if self.process.poll() is None:
            *_, innermost = descendants(self.process.pid)
            os.kill(innermost, signal.SIGKILL)
            self.process.wait(PATIENCE_S)
        buildah("rm", self.id)

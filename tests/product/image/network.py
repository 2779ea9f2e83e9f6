"""A compose network: a bridge in the caller's network namespace, and a namespace for each service."""

import subprocess


def run(command, prefix=()):
    subprocess.run([*prefix, *command.split()], check=True)


class Network:
    """As with Docker's DNS, a service's names resolve only while it runs."""

    def __init__(self, home):
        self.hosts_file = home / "hosts"
        self.namespaces, self.names = {}, {}
        run("ip link add name compose type bridge")
        run("ip address add 10.0.0.254/24 dev compose")
        run("ip link set compose up")

    def address(self, name):
        return f"10.0.0.{list(self.namespaces).index(name) + 1}"

    def join(self, name, hosts):
        """Returns what to put before a command, so that it runs in the service's namespace."""
        is_new = name not in self.namespaces
        if is_new:
            holder = ["unshare", "--net", "sh", "-c", "echo && exec cat"]
            pipe = subprocess.PIPE
            self.namespaces[name] = subprocess.Popen(holder, stdin=pipe, stdout=pipe)
            self.namespaces[name].stdout.readline()
        pid = self.namespaces[name].pid
        enter = ["nsenter", f"--target={pid}", "--net"]
        if is_new:
            run(f"ip link add name veth{pid} type veth peer name eth0 netns {pid}")
            run(f"ip link set veth{pid} master compose up")
            run(f"ip address add {self.address(name)}/24 dev eth0", enter)
            run("ip link set eth0 up", enter)
            run("ip link set lo up", enter)
        self.names[name] = hosts
        self.write_hosts()
        return enter

    def leave(self, name):
        self.names.pop(name, None)
        self.write_hosts()

    def write_hosts(self):
        lines = [f"{self.address(name)} {' '.join(hosts)}\n" for name, hosts in self.names.items()]
        self.hosts_file.write_text("127.0.0.1 localhost\n" + "".join(lines))

    def remove(self):
        for holder in self.namespaces.values():
            holder.communicate()
        run("ip link delete compose")

"""Hosts that are network namespaces: a bridge carries MPI, and a memif cables each to one switch."""

import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from conftest import BUILD, Program
from standalone_switch import running_switch, toml_table
from switchml_lab import own_network

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "100"]


class Launched(Program):
    """wiremul on several ranks. `arguments` follow each command line."""

    def __init__(self, ranks, launcher=(), arguments=("--encoding", "register")):
        super().__init__(BUILD / "wiremul")
        self.launcher = [*MPIRUN, *map(str, launcher), "-n", str(ranks)]
        self.arguments = arguments

    def command(self, *arguments):
        return [*self.launcher, *super().command(*arguments, *self.arguments)]


@dataclass
class Cluster:
    addresses: list[str]
    agent: Path  # In the place of ssh.
    config: Path

    def wiremul(self, ranks):
        launcher = ["--host", ",".join(self.addresses[:ranks]), "--mca", "plm_rsh_agent", self.agent]
        launcher += ["--mca", "plm_rsh_no_tree_spawn", 1, "--mca", "pml", "ob1", "--mca", "btl", "self,tcp"]
        return Launched(ranks, launcher, ["--config", self.config])


def shell(script, inside=()):
    subprocess.run([*inside, "sh", "-ec", script], check=True)


@contextmanager
def host(index, address):
    """Gives the command that enters it. It lasts until its input is closed."""
    keeper = ["unshare", "--net", "--uts", "sh", "-c", f"hostname host{index} && echo && exec cat"]
    with subprocess.Popen(keeper, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        enter = ["nsenter", "--target", str(process.pid), "--net", "--uts"]
        shell(f"ip link add host{index} up master lan type veth peer eth0 netns {process.pid}")
        shell(f"ip link set lo up; ip address add {address}/24 dev eth0; ip link set eth0 up", enter)
        yield enter


@contextmanager
def cluster(hosts, **faults):
    # Not pytest's folder, whose path may be too long for a socket.
    with own_network(), tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        shell("ip link add lan up type bridge; ip address add 10.0.0.254/24 dev lan")
        lab = Cluster(
            [f"10.0.0.{index + 1}" for index in range(hosts)], folder / "agent", folder / "lab.toml"
        )
        cases = ""
        switch = toml_table("[soft_switch]", {"profile": "p4"} | faults)
        config = toml_table("[pipeline]", {"encoding": "register"})
        config += toml_table("[[switch]]", {"name": "sw", "kind": "unmanaged"})
        for index, address in enumerate(lab.addresses):
            enter = stack.enter_context(host(index, address))
            cases += f'{address}) shift; exec {" ".join(enter)} sh -c "$*";;\n'
            vdev = f"net_memif{index},socket={folder}/{index},socket-abstract=no,role="
            switch += toml_table("[[port]]", {"name": f"p{index}", "vdev": vdev + "server"})
            config += toml_table("[[nic]]", {"name": f"nic{index}", "vdev": vdev + "client"})
            config += toml_table("[[cable]]", {"from": f"nic{index}", "to": f"sw:p{index}"})
        lab.agent.write_text(f'#!/bin/sh\ncase "$1" in\n{cases}esac\nexit 1\n')
        lab.agent.chmod(0o755)
        lab.config.write_text(config)
        (folder / "switch.toml").write_text(switch)
        with running_switch(folder / "switch.toml", "the switch", None):
            yield lab

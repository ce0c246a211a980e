"""Soft switches that run by themselves, which a host meets as it would a QFX5100: over SSH and cables.

with standalone_lab(tmp_path) as lab:
    wiremul.run("matmul", w, x, "--config", lab.config)
"""

import json
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from conftest import BUILD
from ncclient import manager

ONE_SWITCH = [("nic0", "sw1:et-0/0/96"), ("nic1", "sw1:et-0/0/97")]
# The paper's lab.
CHAIN_OF_TWO = [
    ("nic0", "sw1:et-0/0/96"),
    ("nic1", "sw2:et-0/0/96"),
    ("sw1:et-0/0/100", "sw2:et-0/0/100"),
    ("sw1:et-0/0/101", "sw2:et-0/0/101"),
]


def toml_table(header, keys):
    return (
        header + "\n" + "".join(f"{key} = {json.dumps(value, default=str)}\n" for key, value in keys.items())
    )


def write_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


@dataclass
class Switch:
    name: str
    process: subprocess.Popen
    known_host: str  # A line for known_hosts.
    key: Path  # The private key that it admits.

    @property
    def port(self):
        return int(self.known_host.split()[0].rpartition(":")[2])

    def connect(self, key=None):
        """An ncclient session, which is a context manager."""
        return manager.connect(
            host="127.0.0.1",
            port=self.port,
            username="tester",
            key_filename=str(key or self.key),
            hostkey_b64=self.known_host.split()[2],
            allow_agent=False,
            look_for_keys=False,
            device_params={"name": "junos"},
        )

    def committed(self):
        """Its configuration, as set commands."""
        with self.connect() as session:
            reply = session.rpc('<get-configuration database="committed" format="set"/>')
            return reply.findtext("configuration-set").strip().splitlines()


@contextmanager
def running_switch(config, name, key):
    command = [BUILD / "wiremul-switch", "--config", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            known_host = process.stdout.readline()
            assert known_host, f"{name} did not start"
            yield Switch(name, process, known_host, key)
        finally:
            process.terminate()
    assert process.returncode == 0, f"{name} ended with status {process.returncode}"


@contextmanager
def standalone_switch(folder, name, ports, key, soft_switch=None, configuration=()):
    """`ports` maps names to vdevs, `soft_switch` is that table, and `configuration` holds set commands."""
    commands = "".join(f"{command}\n" for command in configuration)
    (folder / f"{name}.set").write_text(commands, errors="surrogateescape")
    netconf = {"name": name, "authorized_keys": f"{key}.pub", "configuration": f"{name}.set"}
    config = folder / f"{name}.toml"
    config.write_text(
        toml_table("[netconf]", netconf)
        + toml_table("[soft_switch]", soft_switch or {})
        + "".join(toml_table("[[port]]", {"name": port, "vdev": vdev}) for port, vdev in ports.items())
    )
    with running_switch(config, name, key) as switch:
        yield switch


@dataclass
class Lab:
    config: Path  # For wiremul's --config.
    known_hosts: Path
    switches: dict[str, Switch]


@contextmanager
def standalone_lab(folder, cables=ONE_SWITCH, *, claimed_cables=None, soft_switch=None, configuration=None):
    """Lays `cables` as memif links, and tells the host `claimed_cables` if those are given.

    `soft_switch` and `configuration` are by switch name, as in {"sw1": {"drop": 0.001}}.
    """
    key = write_key(folder / "key")
    sockets = f"wiremul-test-{uuid.uuid4().hex[:12]}"
    nics, ports = {}, {}
    for index, ends in enumerate(cables):
        # A server must be there before its client, so it is on the switch that starts first.
        for role, end in zip(
            ["server", "client"], sorted(ends, key=lambda e: (":" not in e, e)), strict=True
        ):
            device, _, port = end.partition(":")
            vdev = f"net_memif{index},role={role},socket={sockets}-{index}"
            if port:
                ports.setdefault(device, {})[port] = vdev
            else:
                nics[device] = vdev

    with ExitStack() as stack:
        lab = Lab(folder / "lab.toml", folder / "known_hosts", {})
        for name in sorted(ports):
            settings = (soft_switch or {}).get(name), (configuration or {}).get(name, ())
            lab.switches[name] = stack.enter_context(
                standalone_switch(folder, name, ports[name], key, *settings)
            )
        lab.known_hosts.write_text("".join(switch.known_host for switch in lab.switches.values()))
        login = {"host": "127.0.0.1", "user": "tester", "identity_file": key, "known_hosts": lab.known_hosts}
        tables = [toml_table("[[nic]]", {"name": name, "vdev": vdev}) for name, vdev in nics.items()]
        tables += [
            toml_table("[[switch]]", {"name": s.name, "port": s.port} | login) for s in lab.switches.values()
        ]
        tables += [toml_table("[[cable]]", {"from": a, "to": b}) for a, b in claimed_cables or cables]
        lab.config.write_text("\n".join(tables))
        yield lab

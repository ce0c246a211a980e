"""A standalone SwitchML switch whose ports are taps, in a network namespace of its own."""

import ctypes
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from standalone_switch import running_switch, toml_table

SWITCH_MAC, SWITCH_IP = "06:00:00:00:00:01", "10.0.0.254"
MACS = [f"06:00:00:00:01:0{port}" for port in range(3)]
IPS = [f"10.0.0.{port + 1}" for port in range(3)]
TAPS = [f"tap{port}" for port in range(3)]
CLONE_NEWNET = 0x40000000


@contextmanager
def own_network():
    """This thread, and all that it starts meanwhile, sees no interface but a new loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        if libc.unshare(CLONE_NEWNET) != 0:
            pytest.skip(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            for no_ipv6 in Path("/proc/sys/net").glob("ipv6/conf/default/disable_ipv6"):
                no_ipv6.write_text("1")
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(home.fileno(), CLONE_NEWNET) == 0


@contextmanager
def switch_on_taps(folder, workers, rdma=lambda rank: {}, soft_switch=None):
    """It has three ports. Those past the workers' have plain hosts. Start it inside own_network()."""
    tables = [
        toml_table("[soft_switch]", soft_switch or {}),
        toml_table("[switchml]", {"mac": SWITCH_MAC, "ip": SWITCH_IP}),
    ]
    for port, tap in enumerate(TAPS):
        tables.append(toml_table("[[port]]", {"name": tap, "vdev": f"net_tap{port},iface={tap}"}))
        host = {"mac": MACS[port], "port": tap}
        if port < workers:
            tables.append(toml_table("[[switchml.worker]]", host | {"ip": IPS[port]} | rdma(port)))
        else:
            tables.append(toml_table("[[switchml.host]]", host))
    (folder / "switch.toml").write_text("".join(tables))
    with running_switch(folder / "switch.toml", "the switch", None):
        yield

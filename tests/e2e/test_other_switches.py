"""A Linux bridge and Open vSwitch, which we did not write, carry and count the frames of two taps."""

import json
import os
import re
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from conftest import Program
from standalone_switch import toml_table
from workloads import Product, needs_root, settings

pytestmark = needs_root
TAPS = ["tap0", "tap1"]


class Namespace(Program):
    """A network namespace that lives as long as `stack`. As a Program, it runs wiremul inside."""

    def __init__(self, wiremul, stack, folder):
        super().__init__(wiremul.path)
        self.stack, self.folder = stack, folder
        self.environment = os.environ | {
            f"OVS_{kind}DIR": str(folder) for kind in ["RUN", "LOG", "DB", "SYSCONF"]
        }
        holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        holder = stack.enter_context(subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline(), "cannot make a network namespace"
        self.enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        tables = [toml_table("[[switch]]", {"name": "sw", "kind": "unmanaged"})]
        for index, tap in enumerate(TAPS):
            self.tool(f"ip tuntap add {tap} mode tap multi_queue")
            self.tool(f"ip link set {tap} up")
            tables.append(toml_table("[[nic]]", {"name": tap, "vdev": f"net_tap{index},iface={tap}"}))
            tables.append(toml_table("[[cable]]", {"from": tap, "to": f"sw:{index}"}))
        (folder / "lab.toml").write_text("".join(tables))

    def command(self, *arguments):
        return self.enter + super().command(*arguments, "--config", self.folder / "lab.toml")

    def tool(self, line, text=None):
        command = self.enter + line.split()
        options = {"input": text, "text": True, "env": self.environment, "cwd": self.folder}
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60, **options).stdout

    def daemon(self, line):
        process = subprocess.Popen(self.enter + line.split(), env=self.environment, cwd=self.folder)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)


class LinuxBridge(Namespace):
    uncounted_bytes = 18  # nftables leaves out the Ethernet header and the tag.

    def start_switch(self):
        self.tool("ip link add bridge0 up type bridge")
        for tap in TAPS:
            self.tool(f"ip link set {tap} master bridge0")
            self.tool(f"bridge link set dev {tap} learning off")

    def count(self, macs):
        rules = "".join(f"ether daddr {mac} counter\n" for mac in macs)
        self.tool(
            "nft -f -",
            f"table bridge sums {{\nchain sums {{\ntype filter hook forward priority 0\n{rules}}}\n}}",
        )

    def counters(self):
        listed = json.loads(self.tool("nft --json list table bridge sums"))["nftables"]
        rules = [item["rule"]["expr"] for item in listed if "rule" in item]
        return {test["match"]["right"]: (n["counter"]["packets"], n["counter"]["bytes"]) for test, n in rules}


class OpenVSwitch(Namespace):
    uncounted_bytes = 0

    def start_switch(self):
        self.tool("ovsdb-tool create conf.db")
        self.daemon(f"ovsdb-server {self.folder}/conf.db --remote=punix:db.sock -vconsole:err")
        self.tool("ovs-vsctl --retry --no-wait init")
        self.daemon("ovs-vswitchd --pidfile --disable-system -vconsole:err")
        ports = "".join(f" -- add-port bridge0 {tap}" for tap in TAPS)
        self.tool(f"ovs-vsctl add-br bridge0 -- set bridge bridge0 datapath_type=netdev{ports}")
        # Its packet sockets queue only a few dozen long frames.
        with open(self.folder / "lab.toml", "a") as config:
            config.write(toml_table("[pipeline]", {"window": 48}))

    def count(self, macs):
        self.tool(
            "ovs-ofctl add-flows bridge0 -", "".join(f"dl_dst={mac},actions=output:tap1\n" for mac in macs)
        )

    def counters(self):
        for _ in range(2):  # The first round may have begun before the last frame.
            self.tool("ovs-appctl revalidator/wait")
        flows = re.findall(
            r"n_packets=(\d+), n_bytes=(\d+),.*dl_dst=(\S+)", self.tool("ovs-ofctl dump-flows bridge0")
        )
        return {mac: (int(frames), int(size)) for frames, size, mac in flows}


@pytest.fixture
def switch(request, wiremul, tmp_path_factory):
    with ExitStack() as stack:
        switch = request.param(wiremul, stack, tmp_path_factory.mktemp("net"))
        switch.start_switch()
        yield switch


def through(*kinds):
    return pytest.mark.parametrize("switch", kinds, indirect=True)


@through(LinuxBridge, OpenVSwitch)
def test_logits_are_the_same_bits_in_both_modes(logits, switch):
    for mode in ["processes", "threads"]:
        assert logits.check(*settings("pipeline", mode=mode, lanes=1), program=switch)["mode"] == mode


@through(LinuxBridge, OpenVSwitch)
@pytest.mark.parametrize(("encoding", "digits", "largest"), [("length", 3, 2000), ("count", 8, 4)])
def test_their_own_counters_hold_the_product(switch, tmp_path, encoding, digits, largest):
    drawn = Product.random(tmp_path, 6, 20, largest)
    drawn.w[0] = 0  # Probes go to the first output's counter too.
    product = Product(tmp_path, drawn.w, drawn.x)
    macs = [f"02:77:6d:00:00:{address:02x}" for address in range(6 * digits * 2)]
    switch.count(macs)
    assert product.check(switch, "--encoding", encoding, "--lanes", 1)["resends"] == 0

    counters = switch.counters()
    frames, size = np.array([counters[mac] for mac in macs]).T.reshape(2, 6, digits, 2)
    values = frames if encoding == "count" else size - frames * (63 - switch.uncounted_bytes)
    scales = (16 if encoding == "count" else 1024) ** np.arange(digits)
    assert (values @ [1, -1] @ scales)[1:].tolist() == product.expected[1:].tolist()


@through(OpenVSwitch)
def test_frames_may_come_back_without_their_tag(switch, tmp_path):
    switch.tool("ovs-ofctl add-flow bridge0 in_port=tap0,dl_vlan=3900,actions=strip_vlan,output:tap1")
    switch.tool("ovs-ofctl del-flows --strict bridge0 priority=0")
    Product.random(tmp_path, 40, 40, largest=50).check(switch)
    Product.random(tmp_path, 10, 10, largest=3).check(switch, "--encoding", "count")


@through(LinuxBridge)
def test_several_lanes_share_one_receiver(logits, switch):
    assert logits.check(*settings("pipeline", lanes=3, rx_counters=1), program=switch)["lanes"] == 3


@through(LinuxBridge)
def test_a_paced_nic_stays_under_max_mpps_and_its_frames_are_captured(switch, tmp_path):
    options = [
        "--pcap",
        tmp_path / "frames.pcap",
        "--pcap-frames",
        20_000,
        *settings("pipeline", max_mpps=0.02),
    ]
    report = Product.random(tmp_path, 100, 100).check(switch, *options)
    assert report["frames"] / report["seconds"] < 0.0202e6
    assert (tmp_path / "frames.pcap").stat().st_size == 24 + 16 * report["frames"] + report["bytes"]


@through(LinuxBridge)
def test_a_port_outside_the_bridge_is_named(switch, tmp_path):
    switch.tool("ip link set tap1 nomaster")
    message = switch.run(*Product(tmp_path, [[1]], [1]).command, status=1).stderr
    assert "no probe frame from tap0 arrives at tap1" in message

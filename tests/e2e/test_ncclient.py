"""ncclient, a NETCONF client that we did not write, configures and reads the standalone soft switch."""

import os
import subprocess
from pathlib import Path

import paramiko
import pytest
from ncclient import manager
from ncclient.operations import RPCError
from ncclient.transport import AuthenticationError

BUILD = Path(os.environ.get("WIREMUL_BUILD", Path(__file__).resolve().parents[2] / "build"))
PORT = "set interfaces et-0/0/96 unit 0 family ethernet-switching"
FILTER = "set firewall family ethernet-switching filter sums"
COMMANDS = [
    "set vlans blue vlan-id 200",
    "set vlans blue forwarding-options filter input sums",
    "set interfaces et-0/0/96 mtu 9216",
    f"{PORT} interface-mode trunk",
    f"{PORT} vlan members blue",
    f"{FILTER} term first from destination-mac-address 02:00:00:00:01:00/40",
    f"{FILTER} term first then count first",
    f"{FILTER} term first then accept",
    'set snmp location "rack <4> & 5"',
]


def write_key(path):
    key = paramiko.ECDSAKey.generate()
    key.write_private_key_file(str(path))
    return f"{key.get_name()} {key.get_base64()}\n"


@pytest.fixture
def known_host(tmp_path):
    """Runs a switch that admits the key in tmp_path, and gives the known_hosts line that it prints."""
    (tmp_path / "authorized_keys").write_text(write_key(tmp_path / "key"))
    config = tmp_path / "switch.toml"
    config.write_text(
        f'[netconf]\nname = "leaf"\nauthorized_keys = "{tmp_path / "authorized_keys"}"\n'
        '[[port]]\nname = "et-0/0/96"\nvdev = "net_ring0"\n'
    )
    command = [BUILD / "wiremul-switch", "--config", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as switch:
        yield switch.stdout.readline()
        switch.terminate()


@pytest.fixture
def connect(known_host, tmp_path):
    address, _, host_key = known_host.split()

    def connect(key="key"):
        return manager.connect(
            host="127.0.0.1",
            port=int(address.rpartition(":")[2]),
            username="ann",
            key_filename=str(tmp_path / key),
            hostkey_b64=host_key,
            allow_agent=False,
            look_for_keys=False,
            device_params={"name": "junos"},
        )

    return connect


def committed(switch):
    reply = switch.rpc('<get-configuration database="committed" format="set"/>')
    return reply.findtext("configuration-set").strip().splitlines()


def test_configures_and_reads(connect):
    with connect() as switch:
        assert switch.rpc("<get-software-information/>").findtext(".//host-name") == "leaf"
        with switch.locked("candidate"):
            switch.load_configuration(action="set", config=COMMANDS)
            assert "+       blue {" in switch.compare_configuration().findtext(".//configuration-output")
            switch.validate(source="candidate")
            switch.commit(comment="from ncclient")
        assert committed(switch) == COMMANDS
        assert switch.get_config("running").findtext(".//vlans/vlan[name='blue']/vlan-id") == "200"
        assert "mtu 9216;" in switch.get_configuration(format="text").findtext("configuration-text")
        assert switch.rpc("<get-commit-information/>").findtext(".//log") == "from ncclient"

        counters = switch.rpc("<get-firewall-information/>")
        assert counters.findtext(".//counter[counter-name='first']/packet-count") == "0"
        ports = switch.rpc("<get-interface-information/>")
        assert ports.findtext(".//physical-interface[name='et-0/0/96']/mtu") == "9216"


def test_rolls_back_a_confirmed_commit(connect):
    with connect() as switch:
        switch.load_configuration(action="set", config=COMMANDS)
        switch.commit(confirmed=True, timeout="300")
        history = switch.rpc("<get-commit-information/>")
        assert history.findtext(".//comment") == "commit confirmed, rollback in 5mins"
        switch.rollback(1)
        switch.commit()
        assert committed(switch) == []


def test_sees_errors_as_errors(connect):
    with connect() as first, connect() as second, first.locked("candidate"):
        with pytest.raises(RPCError, match="locked by"):
            second.lock("candidate")
        with pytest.raises(RPCError, match="syntax error"):
            first.load_configuration(action="set", config=["set vlans blue colour red"])
        first.load_configuration(action="set", config=[f"{PORT} vlan members missing"])
        with pytest.raises(RPCError, match="'missing' is not defined"):
            first.commit()
        assert committed(second) == []


def test_another_key_is_refused(connect, tmp_path):
    write_key(tmp_path / "other")
    with pytest.raises(AuthenticationError):
        connect("other")

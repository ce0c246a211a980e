"""ncclient, a NETCONF client that we did not write, configures and reads the standalone soft switch."""

import pytest
from ncclient.operations import RPCError
from ncclient.transport import AuthenticationError
from standalone_switch import standalone_switch, write_key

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


@pytest.fixture
def leaf(tmp_path):
    with standalone_switch(
        tmp_path, "leaf", {"et-0/0/96": "net_ring0"}, write_key(tmp_path / "key")
    ) as switch:
        yield switch


def test_configures_and_reads(leaf):
    with leaf.connect() as switch:
        assert switch.rpc("<get-software-information/>").findtext(".//host-name") == "leaf"
        with switch.locked("candidate"):
            switch.load_configuration(action="set", config=COMMANDS)
            assert "+       blue {" in switch.compare_configuration().findtext(".//configuration-output")
            switch.validate(source="candidate")
            switch.commit(comment="from ncclient")
        assert leaf.committed() == COMMANDS
        assert switch.get_config("running").findtext(".//vlans/vlan[name='blue']/vlan-id") == "200"
        assert "mtu 9216;" in switch.get_configuration(format="text").findtext("configuration-text")
        assert switch.rpc("<get-commit-information/>").findtext(".//log") == "from ncclient"

        counters = switch.rpc("<get-firewall-information/>")
        assert counters.findtext(".//counter[counter-name='first']/packet-count") == "0"
        ports = switch.rpc("<get-interface-information/>")
        assert ports.findtext(".//physical-interface[name='et-0/0/96']/mtu") == "9216"


def test_rolls_back_a_confirmed_commit(leaf):
    with leaf.connect() as switch:
        switch.load_configuration(action="set", config=COMMANDS)
        switch.commit(confirmed=True, timeout="300")
        history = switch.rpc("<get-commit-information/>")
        assert history.findtext(".//comment") == "commit confirmed, rollback in 5mins"
        switch.rollback(1)
        switch.commit()
        assert leaf.committed() == []


def test_sees_errors_as_errors(leaf):
    with leaf.connect() as first, leaf.connect() as second, first.locked("candidate"):
        with pytest.raises(RPCError, match="locked by"):
            second.lock("candidate")
        with pytest.raises(RPCError, match="syntax error"):
            first.load_configuration(action="set", config=["set vlans blue colour red"])
        first.load_configuration(action="set", config=[f"{PORT} vlan members missing"])
        with pytest.raises(RPCError, match="'missing' is not defined"):
            first.commit()
        assert leaf.committed() == []


def test_another_key_is_refused(leaf, tmp_path):
    with pytest.raises(AuthenticationError):
        leaf.connect(write_key(tmp_path / "other"))

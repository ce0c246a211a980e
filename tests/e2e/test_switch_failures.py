"""Whatever goes wrong in a lab, the run names the cause and leaves the switches as they were."""

import re
import select
import socket
import threading
from contextlib import contextmanager

import pytest
from standalone_switch import CHAIN_OF_TWO, ONE_SWITCH, standalone_lab, write_key


@pytest.fixture
def failure(wiremul, examples, tmp_path):
    """Runs a matmul that must fail, and gives its message."""

    def failure(lab, *options):
        before = [switch.committed() for switch in lab.switches.values()]
        result = tmp_path / "y.npy"
        operands = [examples / "paper_w.npy", examples / "paper_x.npy", "-o", result]
        options = [*options, "--mode", "threads"]  # Processes would wait 10 s for their first frame.
        done = wiremul.run(
            "matmul", *operands, "--config", lab.config, *options, status=1, start_new_session=True
        )
        assert [switch.committed() for switch in lab.switches.values()] == before
        assert not result.exists()
        return done.stderr

    return failure


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count > 0
    path.write_text(text)


@contextmanager
def relay_that_breaks(port, after_bytes):
    """Gives a port that passes one connection on, until the client has sent that much, and no other."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(60)

    def relay():
        with listener:
            client, _ = listener.accept()
        with client, socket.create_connection(("127.0.0.1", port)) as server:
            sent = 0
            while sent < after_bytes:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(4096)):
                    return
                (server if source is client else client).sendall(data)
                sent += len(data) if source is client else 0

    relay_port = listener.getsockname()[1]
    thread = threading.Thread(target=relay)
    thread.start()
    yield relay_port
    thread.join()


def test_a_wrong_host_key(failure, tmp_path):
    with standalone_lab(tmp_path) as lab:
        other = write_key(tmp_path / "other").with_suffix(".pub").read_text()
        lab.known_hosts.write_text(f"{lab.switches['sw1'].known_host.split()[0]} {other}")
        assert re.search("switch sw1: .*host key", failure(lab))


def test_a_refused_login(failure, tmp_path):
    with standalone_lab(tmp_path) as lab:
        edit(lab.config, "identity_file = .*", f'identity_file = "{write_key(tmp_path / "other")}"')
        assert "switch sw1: it refused the login" in failure(lab)


def test_a_lock_held_on_the_second_switch(failure, tmp_path):
    with standalone_lab(tmp_path, CHAIN_OF_TWO) as lab, lab.switches["sw2"].connect() as session:
        session.lock()
        assert "switch sw2: someone else holds its configuration lock" in failure(lab)


def test_a_failed_commit(failure, tmp_path):
    # Ours would be a third ingress mirror.
    owners = []
    for n in (1, 2):
        mirror = f"set forwarding-options port-mirroring instance m{n}"
        owners += [
            f"{mirror} family ethernet-switching output interface et-0/0/{n}",
            f"set firewall family ethernet-switching filter watch term t{n} then port-mirror-instance m{n}",
        ]
    with standalone_lab(tmp_path, configuration={"sw1": owners}) as lab:
        assert re.search("switch sw1: the commit failed .*mirror", failure(lab, "--readout", "mirror"))


@pytest.mark.parametrize("options", [["--readout", "forward"], ["--weights", "switch"]], ids=" ".join)
def test_a_full_tcam(failure, tmp_path, options):
    with standalone_lab(tmp_path, soft_switch={"sw1": {"tcam_terms_taken": 1536}}) as lab:
        assert "the TCAM is probably full" in failure(lab, *options)


def test_a_dropped_connection(failure, tmp_path):
    with standalone_lab(tmp_path) as lab:
        port = lab.switches["sw1"].port
        with relay_that_breaks(port, after_bytes=50_000) as relay:
            edit(lab.config, f"port = {port}", f"port = {relay}")
            edit(lab.known_hosts, f":{port} ", f":{relay} ")
            assert re.search("error: switch sw1: .*connection", failure(lab, "--readout", "counters"))


def test_a_miscabled_port(failure, tmp_path):
    swapped = [("nic0", "sw1:et-0/0/96"), ("nic1", "sw1:et-0/0/98")]
    with standalone_lab(tmp_path, swapped, claimed_cables=ONE_SWITCH) as lab:
        assert re.search("from sw1:et-0/0/97 arrives at nic1.*miscabled", failure(lab))


def test_crossed_trunks(failure, tmp_path):
    crossed = [*CHAIN_OF_TWO[:2], ("sw1:et-0/0/100", "sw2:et-0/0/101"), ("sw1:et-0/0/101", "sw2:et-0/0/100")]
    with standalone_lab(tmp_path, crossed, claimed_cables=CHAIN_OF_TWO) as lab:
        assert re.search("from sw1:et-0/0/100 arrives at sw2:et-0/0/100.*miscabled", failure(lab))


def test_too_small_an_mtu_in_the_configuration(failure, tmp_path):
    with standalone_lab(tmp_path, configuration={"sw1": ["set interfaces et-0/0/97 mtu 1000"]}) as lab:
        assert re.search("port et-0/0/97 .*MTU", failure(lab))


def test_too_small_an_mtu_that_only_probes_can_find(failure, tmp_path):
    owners = [
        "set vlans passing vlan-id 3900",
        "set vlans passing-too vlan-id 3901",
        "set interfaces et-0/0/100 mtu 1000",
    ]
    for port in ("et-0/0/96", "et-0/0/100"):
        unit = f"set interfaces {port} unit 0 family ethernet-switching"
        owners += [f"{unit} interface-mode trunk", f"{unit} vlan members all"]
    with standalone_lab(tmp_path, CHAIN_OF_TWO[:3], configuration={"sw2": owners}) as lab:
        edit(lab.config, r'name = "sw2"\n(.+\n)+', 'name = "sw2"\nkind = "unmanaged"\n')
        message = failure(lab, "--set", "network.vlans_per_switch=1")
        assert re.search("between sw1:et-0/0/100 and nic1.*MTU is too small", message)

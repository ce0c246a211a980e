"""The allreduce command, which checks every sum itself, and the library as it is installed."""

import json
import os
import subprocess

import pytest
from conftest import BUILD
from standalone_switch import running_switch
from switchml_lab import IPS, MACS, SWITCH_IP, TAPS, own_network, switch_on_taps

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--timeout", "100"]
FAULTS = {"drop": 0.01, "duplicate": 0.01, "delay": 0.01}


def mpirun(*arguments):
    return subprocess.run([*MPIRUN, *map(str, arguments)], capture_output=True, text=True)


def report_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def local_switch(examples, tmp_path):
    """The example's switch. Returns its shared memory."""
    cables = tmp_path / "cables"
    config = tmp_path / "switch.toml"
    config.write_text((examples / "switchml.toml").read_text().replace("/dev/shm/switchml", str(cables)))
    with running_switch(config, "the switch", None):
        yield cables
    assert not cables.exists()


def test_it_runs_by_itself_without_loading_mpi(wiremul):
    done = wiremul.run("allreduce", "--size", "4KB", "--json", env=os.environ | {"LD_DEBUG": "files"})
    report = json.loads(done.stdout)
    assert (report["ranks"], report["elements"], report["link"]) == (1, 1024, "shared memory")
    assert report["elements_per_second"] == pytest.approx(1024 / report["seconds"])
    assert "mpi_elements_per_second" not in report
    assert "libhwy" in done.stderr
    assert "libmpi" not in done.stderr


def test_under_mpirun_it_times_mpi_over_both_links(wiremul):
    report = report_of(mpirun("-n", 4, *wiremul.command("allreduce", "--size", 100_004, "--json")))
    assert (report["ranks"], report["dtype"], report["mode"]) == (4, "float32", "processes")
    assert (report["mpi_link"], report["mpi_shared_memory_link"]) == ("TCP", "shared memory")
    assert report["frames"] - report["retransmissions"] == 4 * 6 * 2 * 98
    for prefix in ["", "mpi_", "mpi_shared_memory_"]:
        assert report[f"{prefix}elements_per_second"] > 0


def test_the_hosted_switch_loses_frames_on_request_and_mpi_keeps_the_users_link(wiremul):
    command = wiremul.command("allreduce", "--size=1MB", "--type=int32", "--set=soft_switch.drop=0.01")
    report = report_of(mpirun("--mca", "btl", "self,vader", "-n", 2, *command, "--json"))
    assert report["retransmissions"] > 50
    assert "vader" in report["mpi_link"]


def test_the_link_going_down_fails_the_run(wiremul):
    done = wiremul.run("allreduce", "--set=soft_switch.drop=1", "--timeout=0.2", status=1)
    assert "gave no answer for 0.2 s" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--size", "6"], "multiple of 4 bytes"),
        (["--size", "0"], "--size"),
        (["--size", "5GB"], "--size"),
        (["--entries", "128"], "--entries"),
        (["--window", "300"], "256 or fewer"),
        (["--shared-memory", "absent"], "start the switch first"),
        (["--set", "soft_switch.profile=qfx5100"], "make it p4"),
    ],
)
def test_bad_usage(wiremul, arguments, reason):
    assert reason in wiremul.refusal("allreduce", *arguments)


def on_taps(wiremul, *arguments):
    """Two ranks, each on its own interface."""
    common = wiremul.command("allreduce", "--switch", SWITCH_IP, "--size=200KB", "--no-mpi", "--json")
    ranks = [["-n", 1, *common, *arguments, "--interface", tap] for tap in TAPS[:2]]
    return mpirun(*ranks[0], ":", *ranks[1])


def give_taps_addresses():
    for tap, mac, ip in zip(TAPS, MACS, IPS, strict=True):
        subprocess.run(["ip", "link", "set", tap, "address", mac], check=True)
        subprocess.run(["ip", "address", "add", f"{ip}/24", "dev", tap], check=True)
    subprocess.run(
        ["sysctl", "-q", *(f"net.ipv4.conf.{name}.rp_filter=0" for name in ["all", *TAPS])], check=True
    )


def test_over_udp_sockets_with_faults(wiremul, tmp_path):
    with own_network(), switch_on_taps(tmp_path, 2, soft_switch=FAULTS):
        give_taps_addresses()
        report = report_of(on_taps(wiremul, "--entries=64"))
        assert report["link"] == "UDP"
        assert report["retransmissions"] > 0
        alone = ["allreduce", "--switch", SWITCH_IP, "--interface"]
        assert "has this host as rank 1 of 2, not 0 of 1" in wiremul.refusal(*alone, TAPS[1])
        assert "has no worker with this host's" in wiremul.refusal(*alone, TAPS[2])


def test_a_plain_job_needs_nothing_but_switchml(wiremul, tmp_path):
    with own_network(), switch_on_taps(tmp_path, 2, soft_switch={"drop": 0.01}):
        give_taps_addresses()
        assert report_of(on_taps(wiremul, "--plain"))["verified"]


def test_the_example_builds_against_the_installed_library(examples, local_switch, tmp_path):
    root, program = tmp_path / "root", tmp_path / "average"
    subprocess.run(
        ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", root], check=True
    )
    [description] = root.rglob("wiremul-allreduce.pc")
    environment = os.environ | {
        "PKG_CONFIG_LIBDIR": str(description.parent),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "LD_LIBRARY_PATH": str(description.parents[1]),
    }
    query = ["pkg-config", "--cflags", "--libs", "wiremul-allreduce"]
    flags = subprocess.check_output(query, env=environment, text=True).split()
    strict = ["-std=c++20", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["c++", *strict, examples / "allreduce.cpp", *flags, "-o", program], check=True)

    for workers in [4, 2]:
        commands = [[program, local_switch, str(rank), str(workers)] for rank in range(workers)]
        ranks = [
            subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True) for line in commands
        ]
        for rank, process in enumerate(ranks):
            assert process.communicate()[0] == f"rank {rank}: the mean is {(workers - 1) / 2}\n"

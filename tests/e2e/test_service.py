"""The controller's side of the service, with the test in systemd's place."""

import contextlib
import os
import subprocess
import time

import pytest
from conftest import BUILD

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for hugepages and network namespaces")


@pytest.fixture
def start(tmp_path):
    """Starts a process that shares the service's runtime folder, and kills it after the test."""
    environment = os.environ | {
        "RUNTIME_DIRECTORY": str(tmp_path),
        "WIREMUL_WORKER_LIST": str(tmp_path / "workers"),
    }
    with contextlib.ExitStack() as running:

        def start(*command):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = running.enter_context(subprocess.Popen(command, env=environment, **pipes))
            running.callback(process.kill)
            return process

        yield start


def wanted_workers(controller, tmp_path):
    while not (tmp_path / "workers").exists():
        assert controller.poll() is None, controller.stderr.read()
        time.sleep(0.01)
    return (tmp_path / "workers").read_text().split()


def start_workers(start, units):
    return {unit: start(BUILD / unit.split("@")[0], "wiremul-service", unit.split("@")[1]) for unit in units}


def test_workers_that_others_start_give_the_same_text(wiremul, tiny_gpt2, start, tmp_path):
    command = ["generate", "-m", tiny_gpt2, "-p", "one", "-n", 3, "--lanes", 2, "--mode", "processes"]
    controller = start(*wiremul.command(*command))
    units = wanted_workers(controller, tmp_path)
    assert set(units) == {"wiremul-switch@0"} | {
        f"wiremul-{role}@{lane}" for role in ("planner", "tx", "rx") for lane in range(2)
    }
    assert "is under way" in start(*wiremul.command(*command)).communicate()[1]
    workers = start_workers(start, units)
    assert [worker.wait() for worker in workers.values()] == [0] * 7
    assert controller.communicate()[0] == wiremul.run(*command).stdout


def test_the_death_of_such_a_worker_is_named(wiremul, tiny_gpt2, start, tmp_path):
    slow = ["--lanes", 1, "--mode", "processes", "--set", "pipeline.max_mpps=0.5"]
    controller = start(*wiremul.command("generate", "-m", tiny_gpt2, "-p", "one", "-n", 120, *slow))
    planner = start_workers(start, wanted_workers(controller, tmp_path))["wiremul-planner@0"]
    controller.stdout.read(len("one") + 1)
    planner.kill()
    planner.wait()
    assert f"(wiremul-planner, pid {planner.pid}) has died" in controller.communicate()[1]
    assert controller.returncode == 1


def test_a_second_run_is_told_who_holds_the_ports(wiremul, examples, start, tmp_path):
    config = tmp_path / "taps.toml"
    config.write_text(
        '[pipeline]\nmode = "processes"\nlanes = 1\n[[switch]]\nname = "sw"\nkind = "unmanaged"\n'
        + "".join(
            f'[[nic]]\nname = "nic{n}"\nvdev = "net_tap{n},iface=lab{n}"\n'
            f'[[cable]]\nfrom = "nic{n}"\nto = "sw:p{n}"\n'
            for n in range(2)
        )
    )
    matmul = wiremul.command(
        "matmul", examples / "paper_w.npy", examples / "paper_x.npy", "-o", tmp_path / "y.npy"
    )
    holder = start("unshare", "--net", *matmul, "--config", config)
    wanted_workers(holder, tmp_path)
    beside = ["nsenter", "--net", f"--target={holder.pid}", *matmul]
    second = subprocess.run([*beside, "--config", config, "-v"], capture_output=True, text=True)
    assert second.returncode == 1
    assert f"another run of wiremul (pid {holder.pid}) holds nic nic0" in second.stderr
    assert "EAL" not in second.stderr
    holder.terminate()
    holder.wait()

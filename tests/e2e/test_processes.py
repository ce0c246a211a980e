"""The stages are processes of their own. The death of one ends the run, and nothing is left behind."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from workloads import Product, settings

STAGES = {
    "wiremul-planner": "planner 0",
    "wiremul-tx": "TX worker 0",
    "wiremul-rx": "RX counter 0",
    "wiremul-switch": "soft switch",
}


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def is_pinned(process):
    """Whether its busiest thread is."""
    switches = {task.id: psutil.Process(task.id).num_ctx_switches().voluntary for task in process.threads()}
    return len(os.sched_getaffinity(max(switches, key=switches.get))) == 1


def hugepage_mounts():
    return [
        Path(mount.mountpoint) for mount in psutil.disk_partitions(all=True) if mount.fstype == "hugetlbfs"
    ]


def hugepage_files(process):
    """Those that it maps."""
    lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
    return {line.split()[5] for line in lines if "map_" in line}


class SlowRun:
    """A product that is paced to take `seconds`, in a session of its own."""

    def __init__(self, wiremul, folder, seconds):
        self.product = Product.random(folder, 2000, 10 * seconds)
        options = settings("pipeline", mode="processes", lanes=1, max_mpps=0.02, part_frames=256)
        self.controller = wiremul.start(*self.product.command, *options, start_new_session=True)

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                if os.getsid(process.pid) == self.controller.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def stages(self):
        """By program, once all are at work."""
        controller = psutil.Process(self.controller.pid)
        wait_for(lambda: {child.name() for child in controller.children()} == STAGES.keys())
        stages = {child.name(): child for child in controller.children()}
        # The TX worker naps between paced bursts, a thousand times a second, and else hardly wakes.
        wait_for(lambda: stages["wiremul-tx"].num_ctx_switches().voluntary > 300)
        return stages

    def leftovers(self):
        folders = [*hugepage_mounts(), Path("/var/run/dpdk"), Path(f"/tmp/wiremul-{os.geteuid()}/dpdk")]
        return [path for folder in folders for path in folder.glob(f"wiremul-{self.controller.pid}-*")]


@pytest.fixture
def start(wiremul, tmp_path):
    runs = []

    def start(seconds=60):
        runs.append(SlowRun(wiremul, tmp_path, seconds))
        return runs[-1]

    yield start
    for run in runs:
        for process in run.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        run.controller.communicate()


def test_stages_are_pinned_processes_that_share_hugepages(start):
    run = start()
    stages = run.stages()
    shared = hugepage_files(run.controller)
    assert shared and all(Path(file).parent in hugepage_mounts() for file in shared)
    for stage in stages.values():
        assert hugepage_files(stage) == shared
        assert is_pinned(stage)


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGKILL, "killed by signal 9"), (signal.SIGSTOP, "stopped responding")]
)
@pytest.mark.parametrize("program", STAGES)
def test_a_dead_or_stopped_stage_fails_the_run_within_five_seconds(start, program, number, cause):
    run = start()
    run.stages()[program].send_signal(number)
    message = run.controller.communicate(timeout=5)[1]
    assert run.controller.returncode == 1
    assert STAGES[program] in message and cause in message
    assert not run.product.output.exists()
    assert run.processes() == run.leftovers() == []


MOMENTS = {
    "taking memory": lambda run: wait_for(lambda: hugepage_files(run.controller)),
    "starting stages": lambda run: wait_for(psutil.Process(run.controller.pid).children),
    "at work": SlowRun.stages,
}


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("ctrl_c", [True, False], ids=["Ctrl-C", "SIGKILL"])
def test_an_ended_controller_leaves_nothing_behind(wiremul, start, tmp_path, ctrl_c, moment):
    run = start()
    MOMENTS[moment](run)
    if ctrl_c:
        os.killpg(run.controller.pid, signal.SIGINT)
    else:
        run.controller.kill()
    assert run.controller.wait(timeout=5) != 0
    wait_for(lambda: not run.processes(), seconds=5)
    assert not run.product.output.exists()
    assert not (ctrl_c and run.leftovers())
    assert Product(tmp_path, [[2]], [3]).check(wiremul)["mode"] == "processes"
    assert not run.leftovers()


def test_an_idle_pipeline_sleeps_and_wakes(start):
    run = start(seconds=2)
    stages = run.stages().values()
    run.controller.send_signal(signal.SIGSTOP)
    time.sleep(0.3)

    def cpu_seconds():
        return sum(stage.cpu_times().user + stage.cpu_times().system for stage in stages)

    before = cpu_seconds()
    time.sleep(1)
    assert cpu_seconds() - before < 0.05
    run.controller.send_signal(signal.SIGCONT)
    assert run.controller.wait() == 0
    assert (np.load(run.product.output) == run.product.expected).all()

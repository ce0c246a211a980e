"""Placement, top and tune, on running pipelines."""

import contextlib
import os
import pty
import select
import signal
import tempfile
import time
import tomllib

import numpy as np
import psutil
import pytest

CPUS = sorted(os.sched_getaffinity(0))


@pytest.fixture(autouse=True)
def own_runs(monkeypatch):
    """So that top sees only this test's runs. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("RUNTIME_DIRECTORY", folder)
        yield


@pytest.fixture
def product(examples, tmp_path):
    return ["matmul", examples / "paper_w.npy", examples / "paper_x.npy", "-o", tmp_path / "y.npy"]


@pytest.fixture
def long_run(wiremul, tiny_gpt2):
    """Starts a generation that is paced to outlast the test, and waits until top finds it."""
    with contextlib.ExitStack() as stack:

        def start(*options):
            slowly = ["--set", "pipeline.max_mpps=0.05", "--lanes", 1]
            run = wiremul.start("generate", "-m", tiny_gpt2, "-p", "the " * 20, "-n", 40, *slowly, *options)
            stack.enter_context(run)
            stack.callback(run.terminate)
            wait_for(lambda: wiremul.run("top", run.pid, "--interval", 0.05, status=None).returncode == 0)
            return run

        yield start


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def reading_with(wiremul, wanted):
    return wait_for(lambda: wanted(reading := wiremul.json("top", "--interval", 0.2)) and reading)


@contextlib.contextmanager
def top_on_terminal(wiremul):
    """Gives top and its terminal, once it has drawn a reading."""
    ours, theirs = pty.openpty()
    with wiremul.start("top", stdin=theirs, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as top:
        try:
            drawn = b""
            while b"RX counter 0" not in drawn:
                assert select.select([ours], [], [], 30)[0]
                drawn += os.read(ours, 4096)
            yield top, ours
        finally:
            top.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("mode", ["threads", "auto"])
def test_top_shows_each_stage_at_work(wiremul, long_run, mode):
    run = long_run("--mode", mode)
    reading = reading_with(wiremul, lambda now: all(stage["mpps"] > 0 for stage in now["stages"]))
    assert reading["pid"] == run.pid
    assert reading["resends"] == 0
    names = [stage["name"] for stage in reading["stages"]]
    assert names == ["planner 0", "TX worker 0", "soft switch lane 0", "RX counter 0"]
    for stage in reading["stages"]:
        assert 0 < stage["busy"] <= 1 and 0 <= stage["ring_fill"] <= 1 and stage["drops"] == 0
    plain = wiremul.run("top", "--interval", 0.05).stdout
    assert "bottleneck: " in plain and "\x1b" not in plain and all(name in plain for name in names)


def test_top_shows_loss_and_foreign_frames(wiremul, long_run):
    long_run("--set", "soft_switch.drop=2e-3", "--set", "soft_switch.foreign=1e-3")
    reading = reading_with(
        wiremul, lambda now: now["bottleneck"] == "frame loss" and now["stages"][3]["drops"]
    )
    assert reading["stages"][1]["drops"] > 0 and reading["resends"] > 0


def test_top_lists_runs_and_forgets_killed_ones(wiremul, long_run):
    assert "no pipeline is running" in wiremul.refusal("top")
    first, second = long_run(), long_run()
    names = wiremul.json("top")["runs"]
    assert {wiremul.json("top", name, "--interval", 0.05)["pid"] for name in names} == {first.pid, second.pid}
    assert "no run has the name" in wiremul.refusal("top", "another")
    first.kill()
    first.wait()
    assert wiremul.json("top", "--interval", 0.05)["pid"] == second.pid


def test_a_run_outlives_top_and_top_ends_with_the_run(wiremul, long_run):
    run = long_run()
    with top_on_terminal(wiremul) as (top, terminal):
        os.write(terminal, b"q")
        assert top.wait(30) == 0
    with top_on_terminal(wiremul) as (top, _):
        top.kill()
    assert reading_with(wiremul, lambda now: now["mpps"] > 0)["resends"] == 0
    with top_on_terminal(wiremul) as (top, _):
        run.terminate()
        assert top.wait(30) == 0
        assert "ended" in top.stderr.read()


def test_a_path_too_long_for_telemetry_does_not_stop_a_run(wiremul, product, tmp_path, monkeypatch):
    folder = tmp_path / ("long" * 25)
    folder.mkdir()
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(folder))
    assert "top cannot watch" in wiremul.run(*product, "--mode", "threads").stderr


def test_stages_run_where_they_are_pinned(wiremul, long_run):
    one, other = CPUS[0], CPUS[-1]
    pins = {"planners": one, "tx_workers": other, "soft_switch": one, "rx_counters": other, "controller": one}
    run = long_run("--mode", "threads", *(f"--set=placement.{role}=[{cpu}]" for role, cpu in pins.items()))
    assert [stage["cpu"] for stage in wiremul.json("top", "--interval", 0.05)["stages"]] == [one, other] * 2
    assert os.sched_getaffinity(run.pid) == {one}
    affinities = [os.sched_getaffinity(thread.id) for thread in psutil.Process(run.pid).threads()]
    assert affinities.count({one}) >= 3 and affinities.count({other}) >= 2


def test_a_taskset_bounds_placement(wiremul, product):
    confined = {"preexec_fn": lambda: os.sched_setaffinity(0, CPUS[-1:])}
    assert wiremul.json(*product, **confined)["lanes"] == 1
    outside = CPUS[0] if len(CPUS) > 1 else 1023
    message = wiremul.refusal(*product, "--set", f"placement.planners=[{outside}]", **confined)
    assert f"placement.planners names CPU {outside}, but this process may use only {CPUS[-1]};" in message


def test_tune_prints_a_configuration_that_runs(wiremul, product, tmp_path):
    done = wiremul.run("tune", "--seconds", 3, "--set", "pipeline.burst=64")
    tuned = tomllib.loads(done.stdout)["pipeline"]
    assert tuned["burst"] == 64 and "max_mpps" not in tuned
    (tmp_path / "tuned.toml").write_text(done.stdout)
    assert wiremul.json(*product, "--config", tmp_path / "tuned.toml")["lanes"] == tuned["lanes"]
    assert np.array_equal(np.load(product[-1]), np.load(product[1]) @ np.load(product[2]))


def test_tune_offers_nothing_for_a_link_that_always_loses(wiremul):
    done = wiremul.run("tune", "--seconds", 1, "--set", "soft_switch.drop=1e-4", status=1)
    assert done.stdout == "" and "lost frames" in done.stderr and "no setting held" in done.stderr


def test_tune_refuses_what_it_cannot_try(wiremul):
    assert "--readout forward" in wiremul.refusal("tune", "--readout", "counters")
    assert "CPU 1023" in wiremul.refusal("tune", "--set", "pipeline.cpus=[1023]")


def test_an_interrupted_tune_leaves_no_trial_running(wiremul):
    with wiremul.start("tune", "--seconds", 400, "--set", "pipeline.max_mpps=1") as tune:
        try:
            trials = wait_for(psutil.Process(tune.pid).children)
        finally:
            tune.send_signal(signal.SIGINT)
        assert tune.wait(30) == 1
    assert not any(trial.is_running() for trial in trials)

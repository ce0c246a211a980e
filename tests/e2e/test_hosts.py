"""Several ranks under mpirun, whose terms one switch adds."""

import json
import os
import shutil
import subprocess

import psutil
import pytest
from cluster import Launched, cluster
from judges.tiny_models import write_tiny_model
from safetensors.numpy import load_file, save_file
from workloads import Product, settings

FAULTS = {"drop": 0.003, "duplicate": 0.003, "reorder": 0.003, "delay": 0.001}


@pytest.fixture
def generate(tiny_gpt2):
    return ["generate", "--model", tiny_gpt2, "--prompt", "In the rain", "-n", 4]


def two_ranks(first, second):
    """The message with which ranks that have these command lines are refused."""
    one = Launched(1)
    second_rank = one.command(*second)[len(one.launcher) - 2 :]
    done = subprocess.run([*one.command(*first), ":", *second_rank], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("faults", [{}, FAULTS], ids=["sound", "lossy"])
def test_hosts_give_the_bits_of_one(wiremul, logits, generate, ranks, faults):
    with cluster(ranks, **faults) as lab:
        scored = logits.check(program=lab.wiremul(ranks))
        # Without a seed, the ranks must agree on one.
        sampled = lab.wiremul(ranks).json(*generate, "--temperature", 2)
    assert scored["ranks"] == sampled["ranks"] == ranks
    assert (scored["resends"] > 0) == bool(faults)
    alone = wiremul.json(*generate, "--temperature", 2, "--seed", sampled["seed"], "--encoding", "register")
    assert (sampled["tokens"], sampled["text"]) == (alone["tokens"], alone["text"])


def test_one_machine_needs_no_configuration_and_prints_once(reference, generate):
    done = Launched(3).run(*generate, "--verify")
    assert done.stdout == reference.run(*generate).stdout
    assert done.stderr.count("equals the host reference") == 1


def test_quantised_blocks_and_experts_are_shared_unevenly(reference, tmp_path):
    model = write_tiny_model("gpt-oss-mxfp4", tmp_path / "model")
    (tmp_path / "text").write_text("Frames add up.")
    command = ["perplexity", "--model", model, "--file", tmp_path / "text", "--logits"]
    reference.run(*command, tmp_path / "expected.npy")
    Launched(3).run(*command, tmp_path / "logits.npy")
    assert (tmp_path / "logits.npy").read_bytes() == (tmp_path / "expected.npy").read_bytes()


def test_a_long_row_is_cut_within_each_share_and_no_term_is_sent_twice(wiremul, tmp_path):
    product = Product.random(tmp_path, 8, 30_000)
    small_parts = settings("pipeline", part_frames=16)
    alone = product.check(wiremul, "--encoding", "register", *small_parts)
    together = product.check(Launched(3), *small_parts)
    # A frame holds 64 columns of a row. Each rank adds its own reads and padding.
    assert alone["frames"] <= together["frames"] < 2.5 * alone["frames"]


def test_ranks_that_differ_are_refused(generate, tiny_gpt2, tmp_path):
    assert "differ in their prompt" in two_ranks(generate, [*generate, "--prompt", "In the sun"])
    assert "differ in their precision" in two_ranks(generate, [*generate, "--precision", "fine"])
    assert "number of tokens" in two_ranks(generate, [*generate, "-n", 5])

    other = shutil.copytree(tiny_gpt2, tmp_path / "other")
    config = other / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"layer_norm_epsilon": 0.01}))
    assert "differ in the inputs of" in two_ranks(generate, [*generate, "--model", other])
    weights = other / "model.safetensors"
    save_file({name: values * 2 for name, values in load_file(weights).items()}, weights)
    assert "differ in their model" in two_ranks(generate, [*generate, "--model", other])


def test_a_failure_on_one_rank_ends_all(generate, tmp_path):
    message = two_ranks(generate, [*generate, "--model", tmp_path / "missing"])
    assert any("rank 1: error" in line and "missing" in line for line in message.splitlines())


def test_what_ranks_cannot_share_is_refused(generate):
    assert "add --encoding register" in Launched(2, arguments=()).refusal(*generate)
    faulty_port = ["--set", "soft_switch.faulty_port=soft:et-0/0/96"]
    assert "remove soft_switch.faulty_port" in Launched(2).refusal(*generate, *faulty_port)
    with cluster(2) as lab:
        assert "several machines" in lab.wiremul(2).refusal(*generate, "--soft")


def test_a_dead_rank_ends_all_and_leaves_nothing(generate):
    slow = settings("pipeline", max_mpps=0.005)
    with Launched(2).start(*generate, "-n", 100, *slow, text=False) as mpirun:
        assert mpirun.stdout.read(1)
        started = psutil.Process(mpirun.pid).children(recursive=True)
        ranks = psutil.Process(mpirun.pid).children()
        next(rank for rank in ranks if rank.environ()["PMIX_RANK"] == "1").kill()
        message = mpirun.communicate()[1].decode()
    assert mpirun.returncode != 0
    assert "rank 1" in message and "signal 9" in message
    _, alive = psutil.wait_procs(started, timeout=3)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_one_host_loads_no_mpi(wiremul, generate):
    done = wiremul.run(*generate, "--encoding", "register", env=os.environ | {"LD_DEBUG": "files"})
    assert "librte_eal" in done.stderr and "libmpi" not in done.stderr

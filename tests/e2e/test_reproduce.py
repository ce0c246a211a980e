"""scripts/reproduce, without its installing and building, and the page that it writes into."""

import json
import os
import re
import shlex
import shutil
import sys

import pytest
from conftest import REPOSITORY, Program
from judges.synthetic_gpt_oss import write_synthetic_gpt_oss
from measuring.manual import replace_block
from measuring.program import Wiremul
from paper.experiments import block, gpt_oss, sockets
from paper.lab import Lab
from paper.projections import TokenCost
from paper.results import Results
from paper.trial import Measured, NotRun, Outcome, Trial
from standalone_switch import standalone_lab
from workloads import needs_root

PAGE = REPOSITORY / "docs/paper.md"


@pytest.fixture(scope="module")
def threaded(wiremul, tmp_path_factory):
    """wiremul as threads, which start in a third of the time: these tests make dozens of short runs."""
    path = tmp_path_factory.mktemp("threaded") / "wiremul"
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(str(wiremul.path))} "$@" --mode threads\n')
    path.chmod(0o755)
    return Program(path)


@pytest.fixture
def reproduce(threaded):
    def reproduce(*arguments, status=0):
        environment = os.environ | {"PYTHONPATH": str(REPOSITORY / "scripts")}
        command = ["-m", "paper", "--wiremul", threaded.path, "--json", *arguments]
        done = Program(sys.executable).run(*command, status=status, env=environment)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return reproduce


def figures_of(report, experiment):
    return [row["figures"] for row in report["results"] if row["experiment"] == experiment]


def statuses_of(report):
    return [row["status"] for row in report["results"]]


def test_the_small_experiments_give_the_papers_outcomes(reproduce):
    report = reproduce("4x4", "operations", "block", "layers", "tcam")
    assert report["switch"] == "the soft switch"
    assert figures_of(report, "4x4")[0] == {"y": [7, 7, 5, 5], "frames": 24}
    operations = figures_of(report, "operations")
    assert [one["outputs"] for one in operations] == [224, 64, 1, 5, 400, 192, 8]
    assert operations[-1]["residual_frames"] > operations[-1]["residual_reads"] == 0
    by_operation, against_floats = figures_of(report, "block")
    assert all(by_operation["frames"][name] > 0 for name in ("norm moments", "rope", "attention values"))
    assert against_floats["correlation"] > 0.999
    burst, snake = figures_of(report, "layers")
    assert (burst["switches"], burst["rounds"], snake["vlans"]) == (["sw1", "sw2"], 1, 8)
    assert [(one["terms"], one["reads"]) for one in figures_of(report, "tcam")] == [
        (10, 0),
        (90, 34),
        (1280, 3),
    ]


def test_tokens_are_projected_from_their_own_traffic(reproduce, threaded, tiny_gpt2):
    report = reproduce("tokens", "--model", tiny_gpt2)
    direct = threaded.json("generate", "-m", tiny_gpt2, "-p", "The", "-n", 3)
    assert figures_of(report, "tokens")[1]["tokens"] == direct["tokens"]
    standard, fast, register = report["projections"]
    assert standard["frames"] == direct["frames_per_token"] > fast["frames"] > register["frames"]
    bits = 8 * (direct["bytes_per_token"] + 24 * direct["frames_per_token"])
    assert standard["projected_100gbe_seconds"] == pytest.approx(bits / 100e9)
    assert standard["bits_per_second_needed"] == pytest.approx([50 * bits, 100 * bits])
    # Short frames meet the NIC's frame rate first, and long ones its link.
    assert standard["projected_nic_seconds"] == pytest.approx(standard["frames"] / 14.2e6)
    assert register["projected_nic_seconds"] == register["projected_40gbe_seconds"]


def test_one_layer_scales_to_the_whole_model(threaded, tmp_path):
    lab = Lab(Wiremul(threaded.path, tmp_path))
    shapes = block.SHAPES | {"num_hidden_layers": 3, "vocab_size": 320 * gpt_oss.HEAD_SLICES}
    whole, sample = (
        gpt_oss.run_one_token(lab, write_synthetic_gpt_oss(tmp_path / "model.gguf", config), "length")
        for config in (shapes, gpt_oss.sample_of(shapes))
    )
    for figure in ("frames", "bytes"):
        assert gpt_oss.scaled_to(shapes, sample, figure) == pytest.approx(whole.result[figure], rel=0.02)


def test_a_configured_switch_runs_what_it_can(reproduce, tmp_path):
    with standalone_lab(tmp_path) as lab:
        report = reproduce("encodings", "--config", lab.config)
        assert any("wiremul-audit" in line for line in lab.switches["sw1"].committed())
    assert report["switch"] == "the switches of lab.toml"
    assert statuses_of(report) == ["measured", "not run"]
    assert "can only count frames and bytes" in report["results"][1]["reason"]


@needs_root
def test_every_frame_of_the_socket_arrives(monkeypatch):
    figures = sockets.raw_socket().figures
    assert figures["arrived"] == figures["sent"] > 0
    monkeypatch.setenv("PATH", "")
    with pytest.raises(NotRun, match="no unshare"):
        sockets.raw_socket()


def test_a_wrong_sum_fails_and_gives_no_figure(reproduce, tmp_path):
    lossy = tmp_path / "lossy.toml"
    lossy.write_text("[pipeline]\nintegrity = false\n[soft_switch]\ndrop = 0.01\n")
    report = reproduce("encodings", "--config", lossy, status=1)
    assert statuses_of(report) == ["failed", "failed"]
    assert "differs from numpy's" in report["results"][0]["reason"]
    assert not any("figures" in row for row in report["results"])


def test_bad_usage_is_refused(reproduce, tmp_path):
    assert "no experiment 5x5" in reproduce("5x5", status=2)
    assert "the default run" in reproduce("4x4", "--write", status=2)
    assert "missing.toml" in reproduce("--config", tmp_path / "missing.toml", status=2)


def test_writing_changes_only_the_blocks_and_links_to_other_pages_figures(tmp_path):
    page = shutil.copy(PAGE, tmp_path / "paper.md")
    measured = Measured("12.3 s", "numpy", cost=TokenCost("A model", "a method", 14.2e6, 1e9))
    trial = Trial("A token", "297 s", lambda: measured, home="[elsewhere](lab.md)")
    Results("a switch", "a CPU", [Outcome("tokens", trial, "measured", measured)]).write_into(page)
    text = page.read_text()
    assert "| A token | 297 s | In [elsewhere](lab.md) | numpy |" in text
    assert "| A model, a method | 14.2 M | 1 GB | 1 s | 268 ms | 107 ms |" in text
    blocks = re.compile(r"<!-- (\w+) -->.*<!-- /\1 -->", re.DOTALL)
    assert blocks.sub("", text) == blocks.sub("", PAGE.read_text())


@pytest.mark.parametrize("text", ["", "<!-- /a --><!-- a -->", "<!-- a --><!-- /a --><!-- a --><!-- /a -->"])
def test_a_page_without_one_pair_of_markers_is_left_alone(tmp_path, text):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(ValueError, match="<!-- a -->"):
        replace_block(page, "a", "new")
    assert page.read_text() == text


def test_the_tests_that_the_page_names_exist():
    known = set()
    for file in (REPOSITORY / "tests/unit").rglob("*_test.cpp"):
        known |= {".".join(names) for names in re.findall(r"TEST\w*\((\w+),\s+(\w+)\)", file.read_text())}
    for file in (REPOSITORY / "tests/e2e").glob("test_*.py"):
        source = file.read_text()
        known |= set(re.findall(r"^def (test_\w+)", source, re.MULTILINE))
        for name, body in re.findall(r"^class (Test\w+):\n((?: .*\n|\n)*)", source, re.MULTILINE):
            known |= {f"{name}::{method}" for method in re.findall(r"def (test_\w+)", body)}
    rows = (
        PAGE.read_text()
        .partition("| Technique | Command | Test |\n")[2]
        .partition("\n\n")[0]
        .splitlines()[1:]
    )
    assert rows
    for row in rows:
        named = re.findall(r"`(.+?)`", row.split("|")[-2])
        assert named and set(named) <= known, row

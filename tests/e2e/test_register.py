"""The register encoding, on the soft switch and on DPDK's own P4-style pipeline."""

import struct
import subprocess
import uuid

import numpy as np
import pytest
from conftest import BUILD
from standalone_switch import toml_table
from workloads import Product, settings

REGISTER = ["--encoding", "register"]


@pytest.fixture
def swx_lab(tmp_path):
    link = f"net_memif0,socket=wiremul-test-{uuid.uuid4().hex[:12]}"
    config = tmp_path / "lab.toml"
    config.write_text(
        toml_table("[[nic]]", {"name": "nic0", "vdev": f"{link},role=client"})
        + toml_table("[[switch]]", {"name": "swx", "kind": "unmanaged"})
        + toml_table("[[cable]]", {"from": "nic0", "to": "swx:port0"})
    )
    command = [BUILD / "tests/tools/swx_switch", f"{link},role=server"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as switch:
        try:
            assert switch.stdout.readline() == "ready\n"
            yield config
        finally:
            switch.terminate()


@pytest.mark.parametrize("options", [[], ["--lanes", 1], ["--lanes", 3, "--mode", "threads"]])
def test_logits_have_the_bits_of_every_other_encoding(logits, options):
    assert logits.check(*REGISTER, *options)["resends"] == 0


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (7, 65), (9000, 17), (3, 70001), (515, 777)])
def test_int16_products_of_any_shape_are_exact(wiremul, tmp_path, rows, columns):
    Product.random(tmp_path, rows, columns, largest=32767).check(wiremul, *REGISTER)


def test_terms_at_the_edges_of_a_digit_are_exact(wiremul, tmp_path):
    edges = np.array([2**15 - 1, 2**15, 2**16 - 1, 2**16, 2**31 - 2**15, 2**31 - 1])
    Product(tmp_path, np.concatenate([edges, -edges])[:, None], [1]).check(wiremul, *REGISTER)
    Product(tmp_path, [[2**40 + 5, -(2**33)]], [2**20 + 1, 77]).check(wiremul, *REGISTER)


def test_a_frame_carries_hundreds_of_terms(wiremul, tmp_path):
    report = Product.random(tmp_path, 512, 1024).check(wiremul, *REGISTER)
    assert 512 * 1024 / report["frames"] > 490


@pytest.mark.parametrize("fault", ["drop", "duplicate", "reorder", "delay", "foreign"])
def test_faults_do_not_change_the_bits(wiremul, tmp_path, fault):
    product = Product.random(tmp_path, 600, 900, largest=1000)
    report = product.check(wiremul, *REGISTER, *settings("soft_switch", **{fault: 0.01}))
    assert report["resends"] > 0 or fault in ("reorder", "foreign")


def test_a_row_too_long_to_arrive_whole_is_sent_in_shares(wiremul, tmp_path):
    product = Product.random(tmp_path, 2, 4000, largest=1000)
    assert product.check(wiremul, *REGISTER, *settings("soft_switch", drop=0.05))["resends"] > 0


def test_the_frames_hold_single_terms(wiremul, tmp_path):
    capture = tmp_path / "frames.pcap"
    Product(tmp_path, [[5, -5], [2, 3]], [1, 1]).check(wiremul, *REGISTER, "--pcap", capture)
    frame = capture.read_bytes()[40:]
    assert (frame[32], frame[33], frame[34]) == (1, 8, 0)
    runs = np.array(struct.unpack(">512h", frame[64:1088])).reshape(-1, 8)
    assert [sorted(terms[terms != 0]) for terms in runs.T] == [[-5, 5], [2, 3], [], [], [], [], [], []]


def test_a_dead_link_fails_the_run(wiremul, tmp_path):
    product = Product.random(tmp_path, 100, 100)
    done = wiremul.run(*product.command, *REGISTER, *settings("soft_switch", link_down_after=3), status=1)
    assert "the link is down" in done.stderr
    assert not product.output.exists()


def test_switches_without_registers_and_other_readouts_are_refused(wiremul, examples, tmp_path):
    command = [*Product.random(tmp_path, 2, 2).command, *REGISTER]
    assert "can only count" in wiremul.refusal(*command, *settings("soft_switch", profile="qfx5100"))
    assert "can only count" in wiremul.refusal(
        *command, "--config", examples / "one-switch.toml", "--dry-run"
    )
    assert "--readout forward" in wiremul.refusal(*command, "--readout", "counters")


def test_the_papers_example_is_explained(wiremul, examples):
    command = ["matmul", examples / "paper_w.npy", examples / "paper_x.npy", *REGISTER]
    text = wiremul.run(*command, "--explain").stdout
    assert "register 02:77:6d:30:00:08 holds 7" in text
    assert "[7, 7, 5, 5]" in text


def test_a_dry_run_estimates_the_frames(wiremul, tmp_path):
    product = Product.random(tmp_path, 1000, 1000)
    estimate, counted = (
        wiremul.json(*product.command, *REGISTER, "--dry-run"),
        product.check(wiremul, *REGISTER),
    )
    assert estimate["frames"] == pytest.approx(counted["frames"], rel=0.05)
    assert estimate["bytes"] == pytest.approx(counted["bytes"], rel=0.05)


def test_dpdks_pipeline_gives_the_same_sums(wiremul, logits, swx_lab, tmp_path):
    assert logits.check(*REGISTER, "--config", swx_lab)["resends"] == 0
    Product.random(tmp_path, 300, 200, largest=32767).check(wiremul, *REGISTER, "--config", swx_lab)

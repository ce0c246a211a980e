"""The pipeline gives the same bits however it runs and whatever the wire does, or fails and says why."""

import os
import re
import shutil
import struct
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, Program
from workloads import Logits, Product, needs_root, settings

NOBODY = 65534


@pytest.mark.parametrize("encoding", ["length", "count"])
@pytest.mark.parametrize(
    ("mode", "lanes"), [("processes", 1), ("processes", 3), ("threads", 1), ("threads", 2)]
)
def test_modes_lanes_and_encodings_give_the_same_bits(logits, mode, lanes, encoding):
    report = logits.check(*settings("pipeline", mode=mode, lanes=lanes, encoding=encoding))
    assert (report["mode"], report["lanes"], report["resends"]) == (mode, lanes, 0)


@pytest.mark.parametrize(
    "keys",
    [
        {"lanes": 3, "rx_counters": 1},
        {"lanes": 3, "rx_counters": 2},
        {"lanes": 16, "mode": "threads"},
        {"burst": 1},
        {"burst": 7, "window": 33},
        {"burst": 512, "window": 8192},
        {"part_frames": 100},
    ],
    ids=str,
)
def test_queues_and_sizes_change_no_bit(logits, keys):
    assert logits.check(*settings("pipeline", **keys))["resends"] == 0


@needs_root
def test_a_user_without_root_gets_the_same_bits_from_threads(reference):
    # Not under tmp_path, whose parents only we may enter.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        logits = Logits(Program(shutil.copy(BUILD / "wiremul", folder)), reference, folder)
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
        nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": folder}
        nobody["env"] = {"HOME": name, "RUNTIME_DIRECTORY": name}
        assert logits.check(**nobody)["mode"] == "threads"
        assert "as threads, because" in logits.wiremul.run(*logits.command, **nobody).stderr


@pytest.mark.parametrize("fault", ["drop", "duplicate"])
def test_one_frame_in_a_million_is_noticed_and_made_good(wiremul, tmp_path, fault):
    product = Product.random(tmp_path, 2880, 2880)
    assert product.check(wiremul, *settings("soft_switch", **{fault: 1e-6}))["resends"] > 0


@pytest.mark.parametrize(
    ("faults", "resent"),
    [
        ({"drop": 0.002}, True),
        ({"duplicate": 0.002}, True),
        ({"drop": 0.001, "duplicate": 0.001}, True),
        ({"delay": 0.001, "delay_ms": 3}, None),
        ({"reorder": 0.05}, None),
        ({"foreign": 0.2}, False),
        ({"drop": 5e-4, "duplicate": 5e-4, "reorder": 0.01, "delay": 5e-4, "foreign": 0.01}, True),
    ],
    ids=str,
)
def test_heavy_faults_change_no_bit(logits, faults, resent):
    report = logits.check(*settings("soft_switch", **faults), "--lanes", 2)
    assert resent is None or (report["resends"] > 0) == resent


@pytest.mark.parametrize(
    "options", [["--encoding", "count"], ["--readout", "mirror"], ["--readout", "counters"]]
)
def test_loss_is_made_good_with_other_encodings_and_readouts(wiremul, tmp_path, options):
    product = Product.random(tmp_path, 40, 200, largest=3)
    assert (
        product.check(wiremul, *options, *settings("soft_switch", drop_frame=100), "--lanes", 1)["resends"]
        > 0
    )


def test_hopeless_loss_fails_and_says_where(wiremul, tmp_path):
    product = Product.random(tmp_path, 4, 8000)
    message = wiremul.run(*product.command, *settings("soft_switch", drop=0.1), status=1).stderr
    assert "a part failed" in message
    assert re.search(r"lost \d+ of \d+ between nic0 and soft:et-0/0/96", message)
    assert not product.output.exists()


@pytest.mark.parametrize("mode", ["processes", "threads"])
def test_a_link_that_goes_down_fails_the_run(wiremul, tmp_path, mode):
    product = Product.random(tmp_path, 300, 300)
    options = settings("soft_switch", link_down_after=1000) + settings("pipeline", mode=mode)
    message = wiremul.run(*product.command, *options, status=1).stderr
    waited = re.search(r"the link is down: no frame came back for ([\d.]+) s", message)
    assert waited and float(waited[1]) < 5, message
    assert "between nic0 and soft:et-0/0/96" in message
    assert not product.output.exists()


def test_a_faulty_port_must_have_a_cable(wiremul, tmp_path):
    product = Product(tmp_path, [[1]], [1])
    message = wiremul.refusal(*product.command, *settings("soft_switch", faulty_port="soft:et-0/0/98"))
    assert "no cabled switch port" in message and "soft:et-0/0/97" in message
    # No frame enters at this one.
    product.check(wiremul, *settings("soft_switch", faulty_port="soft:ET-0/0/97", drop=1))


@pytest.mark.parametrize("lanes", [1, 2])
def test_max_mpps_is_an_upper_bound(wiremul, tmp_path, lanes):
    report = Product.random(tmp_path, 200, 200).check(
        wiremul, *settings("pipeline", max_mpps=0.1, lanes=lanes)
    )
    assert report["frames"] / report["seconds"] < 0.101e6


def test_two_runs_at_once_do_not_disturb_each_other(wiremul, tmp_path_factory):
    products = [Product.random(tmp_path_factory.mktemp("run"), 300, 300, seed=seed) for seed in (1, 2)]
    paced = settings("pipeline", max_mpps=0.1, lanes=1, mode="processes")
    runs = [wiremul.start(*product.command, *paced) for product in products]
    time.sleep(0.5)
    assert [run.poll() for run in runs] == [None, None]
    for run, product in zip(runs, products, strict=True):
        assert " 0 resends" in run.communicate()[1]
        assert (np.load(product.output) == product.expected).all()


def read_pcap(path):
    data = path.read_bytes()
    magic, *_, link_type = struct.unpack_from("<IHHiIII", data)
    assert (magic, link_type) == (0xA1B23C4D, 1)
    at = 24
    while at < len(data):
        captured, length = struct.unpack_from("<II", data, at + 8)
        assert captured == length
        at += 16 + length
        yield data[at - length : at]


def captured_terms(path, counters_per_output):
    """Each frame's output, sign and length. The work must fit the first part, and need no second digit."""
    for frame in read_pcap(path):
        assert frame[:3] == b"\x02\x77\x6d" and frame[12:18] == struct.pack(">HHH", 0x8100, 3900, 0x88B5)
        assert not any(frame[32:])
        output, counter = divmod(int.from_bytes(frame[3:6], "big"), counters_per_output)
        yield output, [1, -1][counter], len(frame)


@pytest.fixture
def capture(wiremul, tmp_path):
    def run(product, *options):
        product.check(wiremul, "--lanes", 1, "--pcap", tmp_path / "frames.pcap", *options)
        return tmp_path / "frames.pcap"

    return run


@pytest.mark.parametrize("mode", ["processes", "threads"])
def test_captured_frames_are_exactly_the_individual_terms(capture, tmp_path, mode):
    product = Product.random(tmp_path, 12, 50)
    frames = captured_terms(capture(product, *settings("pipeline", mode=mode)), 6)
    terms = [(row, term) for row, line in enumerate(product.w * product.x) for term in line]
    assert Counter((output, sign * (length - 63)) for output, sign, length in frames) == Counter(terms)


def test_terms_that_cancel_are_both_sent(capture, tmp_path):
    product = Product(tmp_path, [[5, -5]], [1, 1])
    assert sorted(captured_terms(capture(product), 6)) == [(0, -1, 68), (0, 1, 68)]
    assert Counter(captured_terms(capture(product, "--encoding", "count"), 16)) == {
        (0, 1, 60): 5,
        (0, -1, 60): 5,
    }


def test_a_capture_stops_at_its_limit(capture, tmp_path):
    assert len(list(read_pcap(capture(Product.random(tmp_path, 12, 50), "--pcap-frames", 7)))) == 7


@pytest.mark.parametrize("lost", [0, 313, 599])
def test_without_the_check_a_lost_frame_takes_its_term_from_one_output(wiremul, capture, tmp_path, lost):
    product = Product.random(tmp_path, 12, 50)
    output, sign, length = list(captured_terms(capture(product), 6))[lost]
    product.expected[output] -= sign * (length - 63)
    options = settings("pipeline", integrity="false", lanes=1) + settings("soft_switch", drop_frame=lost)
    product.check(wiremul, *options)
